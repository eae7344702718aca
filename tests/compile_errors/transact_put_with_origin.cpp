// error: call admit(origin) first
#include "rangeline/rangeline.hpp"

void sell(rangeline::Transaction& t, const rangeline::Mirror<int, int>& stock) {
  t.put(stock, 1, 2, rangeline::Origin{"orders", 0, 7});
}
