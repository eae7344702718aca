// error: add takes (A&, const V&)
#include "rangeline/derive/fold_into.hpp"

namespace rl = rangeline;

void fold(const rl::Mirror<std::tuple<int, int, int>, int>& sums,
          const rl::RangeIndexRef<int, int>& index) {
  rl::foldInto(sums, index, rl::Windows::tumbling(10), [](int sum, int n) { return sum + n; });
}
