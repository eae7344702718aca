// error: write transact(change, mirrors...)
#include "rangeline/rangeline.hpp"

absl::Status sell(const rangeline::Mirror<int, int>& stock) {
  return rangeline::transact([&](rangeline::Transaction& t) { t.put(stock, 1, 2); }, stock);
}
