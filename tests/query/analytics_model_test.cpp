// Seeded questions, put to mirrors and to a gateway over a split of the same rows, and answered by
// brute force.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "query/sales.hpp"
#include "rangeline/gateway/gateway.hpp"
#include "rangeline/rows/lanes.hpp"
#include "support/sorting.hpp"

namespace rangeline::testing::sales::analytics_model_test {
namespace {

using Row = Entry<int, Sale>;
using Group = std::pair<int, std::int64_t>;

constexpr int kKeys = 4;
constexpr std::int64_t kLastTime = 900;

/// Carries each request and answer as bytes.
struct RemoteReplica final : Replica {
  explicit RemoteReplica(const Sales& sales) : local(localReplica(sales)) {}

  ReplicaStatus status() const override { return local->status(); }
  absl::StatusOr<PartialResult> execute(const PortionRequest& request) override {
    RANGELINE_DETAIL_ASSIGN(const std::string sent, request.encode());

    RANGELINE_DETAIL_ASSIGN(const PortionRequest received, PortionRequest::decode(sent));
    return PartialResult::decode(PartialResult::encode(local->execute(received)));
  }

  std::shared_ptr<Replica> local;
};

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}
  std::int64_t in(std::int64_t least, std::int64_t greatest) {
    return least +
           static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(greatest - least + 1));
  }
  bool oneIn(std::int64_t n) { return in(1, n) == 1; }

 private:
  std::mt19937_64 random_;
};

/// Key 0 has only clean prices, and the others also unset ones, NaN, and ones that are no decimals.
std::vector<Row> makeRows(Dice& dice) {
  std::vector<Row> rows;
  for (std::int64_t now = -100; now < kLastTime; now += dice.in(0, 1)) {
    const int key = static_cast<int>(dice.oneIn(2) ? 0 : dice.in(1, kKeys - 1));
    Sale sale{{dice.oneIn(30) ? now - dice.in(0, 300) : now},
              static_cast<double>(now + dice.in(-40, 40)) / 4,
              dice.in(-3, now < 400 ? 9 : 70'000)};
    if (key > 0 && dice.oneIn(9)) sale.price = dice.oneIn(2) ? std::nullopt : std::optional(kNan);
    if (key == 3 && dice.oneIn(3)) sale.price = 1.0 / static_cast<double>(dice.in(3, 7));
    sale.venue = std::string(1, static_cast<char>('W' + dice.in(0, 3)));
    sale.at = absl::FromUnixMillis(sale.time * 300);
    rows.push_back({key, sale});
  }
  return rows;
}

/// A field filter, and the same test as a callable.
struct Test {
  FieldFilter<Sale> filter;
  std::function<bool(const Sale&)> holds;
};

Test makeTest(Dice& dice, int depth) {
  const auto price = static_cast<double>(dice.in(-30, 230));
  const std::int64_t size = dice.in(-3, 12);
  const std::int64_t choice = dice.in(0, depth > 0 ? 7 : 4);
  if (choice == 0)
    return {field(&Sale::price) > price,
            [=](const Sale& s) { return s.price && *s.price > price; }};
  if (choice == 1)
    return {field(&Sale::price) <= price,
            [=](const Sale& s) { return s.price && *s.price <= price; }};
  if (choice == 2)
    return {field(&Sale::size) != size, [=](const Sale& s) { return s.size != size; }};
  if (choice == 3) return {field(&Sale::size) < size, [=](const Sale& s) { return s.size < size; }};
  if (choice == 4)
    return {field(&Sale::venue).in({"X", "Z"}),
            [](const Sale& s) { return s.venue == "X" || s.venue == "Z"; }};
  const Test a = makeTest(dice, depth - 1);
  if (choice == 5) return {!a.filter, [=](const Sale& s) { return !a.holds(s); }};
  const Test b = makeTest(dice, depth - 1);
  if (choice == 6)
    return {a.filter && b.filter, [=](const Sale& s) { return a.holds(s) && b.holds(s); }};
  return {a.filter || b.filter, [=](const Sale& s) { return a.holds(s) || b.holds(s); }};
}

struct Question {
  Query query = history();
  std::int64_t from = 0;
  std::int64_t to = 0;
  std::int64_t width = 1;
  std::int64_t origin = 0;
  bool keepsEmpty = false;
  bool hasCallable = false;
  detail::Order order;
  std::size_t limit = detail::kUnlimited;
  std::function<bool(const Sale&)> holds = [](const Sale&) { return true; };

  explicit Question(Dice& dice)
      : from(dice.oneIn(2) ? -500 : dice.in(-100, 500)),
        to(dice.oneIn(2) ? kLastTime : from + dice.in(0, 600)),
        width(dice.oneIn(2) ? dice.in(3, 30) : dice.in(100, 2000)),
        origin(dice.in(-5, 5)),
        keepsEmpty(dice.oneIn(3)),
        hasCallable(dice.oneIn(4)),
        order{dice.oneIn(3), dice.oneIn(3), dice.oneIn(3)} {
    query = query.over(kByTime, from, to);
    if (!dice.oneIn(3)) {
      const Test test = makeTest(dice, 2);
      query = query.where(test.filter);
      holds = test.holds;
    }
    if (hasCallable) {
      query = query.where([](const int&, const Sale& s) { return s.time % 50 > 4; });
      holds = [first = holds](const Sale& s) { return first(s) && s.time % 50 > 4; };
    }
    if (order.descendingKeys) query = query.withDescendingKeys();
    if (order.descendingRange) query = query.withDescendingRange();
    if (order.byRange) query = query.orderedByRange();
    if (dice.oneIn(4)) query = query.withLimit(limit = static_cast<std::size_t>(dice.in(0, 400)));
  }

  Buckets buckets() const {
    const Buckets even = Buckets::every(width, origin);
    return keepsEmpty ? even.withEmpty() : even;
  }
  std::int64_t startOf(std::int64_t time) const {
    return time - ((time - origin) % width + width) % width;
  }

  /// What orders a result.
  std::pair<std::int64_t, std::int64_t> rankOf(const Group& group) const {
    const std::int64_t key = order.descendingKeys ? -group.first : group.first;
    const std::int64_t time = order.descendingRange ? -group.second : group.second;
    return order.byRange ? std::pair(time, key) : std::pair(key, time);
  }

  template <class T>
  void sort(std::vector<T>& items, const auto& groupOf) const {
    sortStably(items, [&](const T& item) { return rankOf(groupOf(item)); });
  }

  /// The rows that the query returns, of `rows` in their order of arrival.
  std::vector<const Row*> select(const std::vector<Row>& rows) const {
    std::vector<const Row*> chosen;
    for (const Row& row : rows) {
      if (row.value.time >= from && row.value.time <= to && holds(row.value))
        chosen.push_back(&row);
    }
    if (order.descendingRange) std::reverse(chosen.begin(), chosen.end());
    sort(chosen, [](const Row* row) { return Group(row->key, row->value.time); });
    chosen.resize(std::min(chosen.size(), limit));
    return chosen;
  }
};

auto everything() {
  return columns(&Sale::price, &Sale::size, stats::min(&Sale::price), stats::mean(&Sale::size),
                 stats::variance(&Sale::price), stats::quantile(&Sale::price, 0.25),
                 stats::weightedMean(&Sale::price, &Sale::size));
}
using Totals = detail::TotalOf<decltype(everything()), Sale>;
using Numbers = std::vector<std::optional<double>>;

Numbers numbersOf(const Totals& totals) {
  const auto& [price, size, min, mean, variance, quantile, weighted] = totals;
  return {price.count(), price.sum(), price.max(), price.first(), price.last(),
          size.count(),  size.sum(),  size.min(),  size.last(),   min,
          mean,          variance,    quantile,    weighted};
}

/// As `numbersOf`, by brute force.
Numbers expectedOf(std::vector<const Row*> rows) {
  std::sort(rows.begin(), rows.end(), [](const Row* a, const Row* b) {
    return std::tie(a->value.time, a->key, a) < std::tie(b->value.time, b->key, b);
  });
  std::vector<double> prices;
  std::vector<double> sizes;
  double weights = 0;
  double products = 0;
  for (const Row* row : rows) {
    sizes.push_back(static_cast<double>(row->value.size));
    if (std::isnan(row->value.price.value_or(kNan))) continue;
    prices.push_back(*row->value.price);
    weights += sizes.back();
    products += sizes.back() * prices.back();
  }
  const auto n = static_cast<double>(prices.size());
  const double sum = std::accumulate(prices.begin(), prices.end(), 0.0);
  const double sizeSum = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  Numbers numbers{n, sum, {}, {}, {}, sizes.size(), sizeSum, {}, {}, {}, {}, {}, {}, {}};
  if (!sizes.empty()) {
    numbers[7] = std::ranges::min(sizes);
    numbers[8] = sizes.back();
    numbers[10] = sizeSum / static_cast<double>(sizes.size());
  }
  if (prices.empty()) return numbers;
  numbers[3] = prices.front();
  numbers[4] = prices.back();
  std::sort(prices.begin(), prices.end());
  numbers[2] = prices.back();
  numbers[9] = prices.front();
  double squares = 0;
  for (const double price : prices) squares += (price - sum / n) * (price - sum / n);
  if (n > 1) numbers[11] = squares / (n - 1);
  const std::size_t below = (prices.size() - 1) / 4;
  const double past = (n - 1) / 4 - static_cast<double>(below);
  numbers[12] =
      past == 0 ? prices[below] : prices[below] + past * (prices[below + 1] - prices[below]);
  if (weights != 0) numbers[13] = products / weights;
  return numbers;
}

void requireClose(const Numbers& found, const Numbers& expected) {
  for (std::size_t n = 0; n < expected.size(); ++n) {
    const double wanted = expected[n].value_or(0);
    if (found[n].has_value() != expected[n].has_value() ||
        !(std::abs(found[n].value_or(0) - wanted) <= 1e-9 * (1 + std::abs(wanted))))
      FAIL("number ", n, " is ", detail::show(found[n]), ", and should be ",
           detail::show(expected[n]));
  }
}

using Answer = std::vector<std::pair<Group, Numbers>>;

/// The groups of a question. Those that are not by key have the key 0.
Answer expectedGroups(const Question& question, const std::vector<const Row*>& chosen, bool byKey) {
  std::map<Group, std::vector<const Row*>> groups;
  std::set<int> keys;
  if (!byKey) keys.insert(0);
  for (const Row* row : chosen)
    groups[{*keys.insert(byKey ? row->key : 0).first, question.startOf(row->value.time)}].push_back(
        row);
  for (const int key : question.keepsEmpty ? keys : std::set<int>()) {
    for (std::int64_t start = question.startOf(question.from); start <= question.to;
         start += question.width)
      groups[{key, start}];
  }
  Answer answer;
  for (const auto& [group, rows] : groups) answer.emplace_back(group, expectedOf(rows));
  question.sort(answer, [](const auto& entry) { return entry.first; });
  // A limit leaves the groups after its last row unread.
  while (chosen.size() == question.limit && !answer.empty() && groups[answer.back().first].empty())
    answer.pop_back();
  return answer;
}

template <class Name>
Answer answerOf(const absl::StatusOr<std::vector<Entry<Name, Totals>>>& groups) {
  REQUIRE_OK(groups);
  Answer answer;
  for (const auto& [name, totals] : *groups) {
    if constexpr (std::same_as<Name, Group>) {
      answer.emplace_back(name, numbersOf(totals));
    } else {
      answer.emplace_back(Group(0, name), numbersOf(totals));
    }
  }
  return answer;
}

void requireClose(const Answer& found, const Answer& expected) {
  REQUIRE(found.size() == expected.size());
  for (std::size_t n = 0; n < found.size(); ++n) {
    if (found[n].first != expected[n].first)
      FAIL("group ", n, " is ", detail::show(found[n].first));
    requireClose(found[n].second, expected[n].second);
  }
}

/// Each sample's group, and the time and size of its row.
using Samples = std::vector<std::tuple<Group, std::int64_t, std::int64_t>>;

Samples expectedSamples(const Question& question, const std::vector<Row>& rows) {
  std::map<Group, const Sale*> latest;
  for (const Row& row : rows) latest[{row.key, row.value.time}] = &row.value;
  Samples samples;
  for (int key = 0; key < kKeys; ++key) {
    for (std::int64_t start = question.startOf(question.from + question.width - 1);
         start <= question.to; start += question.width) {
      auto found = latest.upper_bound({key, start});
      if (found == latest.begin()) continue;
      --found;
      if (found->first.first == key && question.holds(*found->second))
        samples.emplace_back(Group(key, start), found->second->time, found->second->size);
    }
  }
  question.sort(samples, [](const auto& sample) { return std::get<0>(sample); });
  samples.resize(std::min(samples.size(), question.limit));
  return samples;
}

Samples samplesOf(const std::vector<Entry<Group, Sale>>& entries) {
  Samples samples;
  for (const auto& [group, sale] : entries) samples.emplace_back(group, sale.time, sale.size);
  return samples;
}

void requireRows(Cursor<int, Sale> found, const std::vector<const Row*>& expected) {
  REQUIRE(std::ranges::equal(valueOf(found.toVector()), expected, [](const Row& a, const Row* b) {
    return a.key == b->key && a.value.time == b->value.time && a.value.size == b->value.size &&
           a.value.venue == b->value.venue;
  }));
}

/// Applies the rows that `keep` accepts. The last fifth of them stays in the tail.
void fill(const Sales& sales, const std::vector<Row>& rows,
          const std::function<bool(const Row&)>& keep) {
  std::vector<Record<int, Sale>> records;
  for (std::size_t n = 0; n < rows.size(); ++n) {
    if (keep(rows[n])) records.push_back({rows[n].key, rows[n].value});
    if (n != rows.size() * 4 / 5) continue;
    REQUIRE_OK(sales.apply(std::exchange(records, {})));
    REQUIRE_OK(sales.compact());
  }
  REQUIRE_OK(sales.apply(records));
}

TEST_CASE("a mirror's filters, totals and samples are those of brute force") {
  OnLevelDb disk;
  for (const std::uint64_t seed : {1U, 2U}) {
    Dice dice(seed);
    const std::vector<Row> rows = makeRows(dice);
    const Sales sales = seed == 1 ? openSales(disk.store(), {.chunkRows = 40})
                                  : openSales(InMemoryStore::create(), {.chunkRows = 600});
    fill(sales, rows, [](const Row&) { return true; });
    for (int asked = 0; asked < 60; ++asked) {
      const Question question(dice);
      const Query& query = question.query;
      INFO(fmt::format("seed {}: {}, width {}", seed, query, question.width));
      const std::vector<const Row*> chosen = question.select(rows);
      requireRows(sales.query(query), chosen);
      REQUIRE(valueOf(sales.count(query)) == chosen.size());
      requireClose(numbersOf(valueOf(sales.aggregate(query, everything()))), expectedOf(chosen));
      requireClose(
          answerOf(sales.aggregateByBucket(query, everything(), kByTime, question.buckets())),
          expectedGroups(question, chosen, false));
      const auto byKeyAndBucket = [&] {
        return answerOf(
            sales.aggregateByKeyAndBucket(query, everything(), kByTime, question.buckets()));
      };
      const Answer found = byKeyAndBucket();
      requireClose(found, expectedGroups(question, chosen, true));
      const bool usedAvx2 = std::exchange(detail::usesAvx2(), false);
      const Answer withoutAvx2 = byKeyAndBucket();
      detail::usesAvx2() = usedAvx2;
      REQUIRE((found == withoutAvx2));
      REQUIRE((samplesOf(valueOf(sales.sample(query, kByTime, question.buckets()))) ==
               expectedSamples(question, rows)));
    }
  }
}

TEST_CASE("buckets of times that cut seconds hold the same rows as those of numbers") {
  Dice dice(3);
  const Sales sales = openSales(InMemoryStore::create());
  fill(sales, makeRows(dice), [](const Row&) { return true; });
  for (const int width : {1, 7, 10, 333}) {
    const auto times = valueOf(sales.aggregateByBucket(
        Query::withNoBounds(), &Sale::price, kByInstant, absl::Milliseconds(300 * width)));
    const auto numbers = valueOf(sales.aggregateByBucket(history(), &Sale::price, kByTime, width));
    CHECK(std::ranges::equal(times, numbers, [](const auto& a, const auto& b) {
      return a.key == absl::FromUnixMillis(300 * b.key) && a.value.count() == b.value.count() &&
             a.value.last() == b.value.last();
    }));
  }
}

TEST_CASE("a gateway over remote replicas answers as one mirror would") {
  constexpr std::int64_t kBoundary = 333;
  Dice dice(4);
  const std::vector<Row> rows = makeRows(dice);
  const auto gateway = valueOf(Gateway<int, Sale>::create(
      "sales", Partitioner<int>(2, [](const int& key) { return key % 2; })));
  std::shared_ptr<RemoteReplica> replica;
  for (const int part : {0, 1, 2, 3}) {
    const Sales sales = openSales(InMemoryStore::create());
    const bool isEarly = part < 2;
    fill(sales, rows, [&](const Row& row) {
      return row.key % 2 == part % 2 && (row.value.time < kBoundary) == isEarly;
    });
    const Purview partition = Purview().withPartition(part % 2);
    replica = std::make_shared<RemoteReplica>(sales);
    REQUIRE_OK(gateway.attach(fmt::to_string(part),
                              isEarly ? partition.over(kByTime, {}, exclusive(kBoundary))
                                      : partition.over(kByTime, kBoundary, {}),
                              replica));
  }
  for (int asked = 0; asked < 40; ++asked) {
    const Question question(dice);
    const Query& query = question.query;
    if (question.hasCallable) continue;
    INFO(fmt::format("{}, width {}", query, question.width));
    const std::vector<const Row*> chosen = question.select(rows);
    requireRows(gateway.query(query), chosen);
    REQUIRE(valueOf(gateway.count(query).result) == chosen.size());
    requireClose(
        answerOf(
            gateway.aggregateByBucket(query, everything(), kByTime, question.buckets()).result),
        expectedGroups(question, chosen, false));
    requireClose(
        answerOf(gateway.aggregateByKeyAndBucket(query, everything(), kByTime, question.buckets())
                     .result),
        expectedGroups(question, chosen, true));
    REQUIRE((samplesOf(valueOf(gateway.sample(query, kByTime, question.buckets()).result)) ==
             expectedSamples(question, rows)));
  }
}

TEST_CASE("a time zone reaches a remote replica by its name") {
  const Sales sales = openSales(InMemoryStore::create());
  REQUIRE_OK(sales.put(1, {.price = 1, .at = absl::UnixEpoch()}));
  const auto gateway =
      valueOf(Gateway<int, Sale>::create("sales", GatewayOptions{.memoryBytes = 1 << 20}));
  REQUIRE_OK(gateway.attach("only", {}, std::make_shared<RemoteReplica>(sales)));
  const auto days = [&](const char* name, const Query& query = Query::withNoBounds()) {
    absl::TimeZone zone;
    REQUIRE(absl::LoadTimeZone(name, &zone));
    return gateway
        .aggregateByBucket(query, &Sale::price, kByInstant, Buckets::days(zone).withEmpty())
        .result;
  };
  CHECK(valueOf(days("Asia/Tokyo")).at(0).key == absl::UnixEpoch() - absl::Hours(9));
  CHECK_ERROR(days("Asia/../Asia/Tokyo"), kFailedPrecondition, "has no time zone");
  const absl::Time late = absl::UnixEpoch() + absl::Hours(24 * 10'000);
  CHECK_ERROR(days("UTC", Query::withNoBounds().over(kByInstant, {}, late)), kResourceExhausted,
              "memory cap");
}

}  // namespace
}  // namespace rangeline::testing::sales::analytics_model_test
