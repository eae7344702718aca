// error: write join(left, query, right, on(projection))
#include "rangeline/rangeline.hpp"

void enrich(const rangeline::Mirror<int, int>& orders,
            const rangeline::Mirror<std::string, int>& rates) {
  rangeline::join(orders, rangeline::RangeQuery<int, int>::withNoBounds(), rates,
                  rangeline::on([](int n) { return n; }));
}
