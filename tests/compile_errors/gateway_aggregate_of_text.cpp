// error: or a callable, that gives a number
#include "rangeline/codec/fields.hpp"
#include "rangeline/gateway/gateway.hpp"

struct User {
  std::string name;
};
RANGELINE_FIELDS(User, name);

void ask(const rangeline::Gateway<int, User>& users) {
  users.aggregate(rangeline::RangeQuery<int, User>::withKey(1), &User::name);
}
