#include <rangeline/rangeline.hpp>

#include <cstdint>
#include <iostream>
#include <memory>
#include <optional>
#include <string>

namespace rl = rangeline;

struct Price {
  std::int64_t timestamp;
  double amount;
  std::string name;
};
RANGELINE_FIELDS(Price, timestamp, amount, name);

int main() {
  using Query = rl::RangeQuery<int, Price>;

  const std::shared_ptr<rl::Store> store = rl::InMemoryStore::create();
  const rl::RangeIndexProcessor byTime("by_time", &Price::timestamp);
  auto prices = rl::Mirror<int, Price>::open(store, "prices", byTime).value();

  absl::Status status = prices.put(7, {1, 4.5, "Socks"});
  status.Update(prices.put(123, {2, 19.99, "T-Shirt"}));
  status.Update(prices.put(123, {9, 14.99, "T-Shirt"}));
  if (!status.ok()) {
    std::cerr << status << '\n';
    return 1;
  }

  for (const auto& [id, price] : prices.query(Query::withRange(100, std::nullopt))) {
    std::cout << "latest " << id << ' ' << price.amount << '\n';
  }
  const auto history = Query::withKey(123).over(byTime, 2, rl::exclusive(9));
  for (const auto& [id, price] : prices.query(history)) {
    std::cout << "history " << id << ' ' << price.amount << '\n';
  }
}
