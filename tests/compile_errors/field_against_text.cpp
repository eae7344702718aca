// error: constant of its kind
#include "rangeline/codec/fields.hpp"
#include "rangeline/query/range_query.hpp"

struct User {
  int age;
};
RANGELINE_FIELDS(User, age);

auto adults() { return rangeline::field(&User::age) >= "18"; }
