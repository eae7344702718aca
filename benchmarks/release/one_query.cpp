// A file that only queries, given a reader. compare.sh times its compilation.

#include <cstdint>
#include <optional>
#include <rangeline/rangeline.hpp>

struct Price {
  std::int64_t timestamp;
  double amount;
};
RANGELINE_FIELDS(Price, timestamp, amount);

double total(const rangeline::Reader<int, Price>& prices) {
  double sum = 0;
  for (const auto& [id, price] :
       prices.query(rangeline::RangeQuery<int, Price>::withRange(100, std::nullopt)))
    sum += price.amount;
  return sum;
}
