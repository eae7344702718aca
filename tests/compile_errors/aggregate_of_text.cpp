// error: or a callable, that gives a number
#include "rangeline/mirror/reader.hpp"

struct User {
  std::string name;
};

void ask(const rangeline::Reader<int, User>& users) {
  users.aggregate(rangeline::RangeQuery<int, User>::withKey(1), &User::name).value().sum();
}
