// error: write groupInto(target, groupOf, add, subtract)
#include "rangeline/derive/group_into.hpp"

void group(const rangeline::Mirror<int, int>& sums) {
  rangeline::groupInto(
      sums, [](const int& n) { return n % 10; }, [](int& sum, int n) { sum += n; });
}
