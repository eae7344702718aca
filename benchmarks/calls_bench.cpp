// A mirror's other reads: by a secondary index, counts, as-of, and by time across keys.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "engines/mirror_by_time.hpp"
#include "harness/meters.hpp"
#include "harness/scratch_folder.hpp"
#include "harness/suite.hpp"
#include "keys/key_types.hpp"
#include "rangeline/store/leveldb_store.hpp"
#include "workload/workload.hpp"

namespace bench::calls_bench {
namespace {

using Quotes = rangeline::Mirror<Key, Quote>;
using Query = rangeline::RangeQuery<Key, Quote>;
using Row = rangeline::Entry<Key, Quote>;
using Rows = std::vector<Row>;

const Shape kShape = {.name = "calls", .keys = 50'000, .rowsPerKey = 20};

/// Apart from the feed's.
constexpr unsigned kPlaceStream = 500;

/// A query, and the rows that it must give. Building the query is timed.
struct Question {
  std::function<Query()> query;
  Rows rows;
};

Rows filtered(std::span<const Row> rows, const std::function<bool(const Quote&)>& keeps) {
  Rows kept;
  for (const Row& row : rows) {
    if (keeps(row.value)) kept.push_back(row);
  }
  return kept;
}

/// Rows that tie go by key and then time.
Rows sortedBy(Rows rows, std::int64_t (*rankOf)(const Row&)) {
  std::ranges::sort(
      rows, {}, [&](const Row& row) { return std::tuple(rankOf(row), row.key, row.value.time); });
  return rows;
}

std::int64_t timeOf(const Row& row) { return row.value.time; }

/// A mirror with a range index and a secondary one, straight after ingest, and the same rows in
/// arrays. Each kind of question is asked at the place that `seed` draws.
class Market {
 public:
  explicit Market(const Shape& shape) : shape_(shape), current_(shape.keys) {
    Feed feed(shape);
    for (std::size_t n = 0; n < shape.records(); ++n) {
      history_.push_back({feed.key(n), feed.quote(n)});
      current_[feed.key(n)] = history_.back();
    }
    history_ = sortedBy(std::move(history_), [](const Row& row) { return row.key; });
    for (std::size_t first = 0; first < shape.records(); first += shape.batchRows) {
      const Batch batch = feed.batch(first, std::min(shape.batchRows, shape.records() - first));
      check(quotes_.apply(std::get<Records<Quote>>(batch)));
    }
  }

  const Quotes& quotes() const { return quotes_; }

  /// Two of the 1,000 sizes have about 100 keys.
  Question bySize(std::size_t seed) const {
    const std::int32_t from = current_[draw(seed, kPlaceStream, current_.size())].value.size;
    const auto isWanted = [=](const Quote& quote) {
      return quote.size == from || quote.size == from + 1;
    };
    return {[=, this] { return Query::withNoBounds().by(bySize_, from, from + 1); },
            sortedBy(filtered(current_, isWanted),
                     [](const Row& row) -> std::int64_t { return row.value.size; })};
  }

  Question allKeys(std::size_t /*seed*/) const { return {Query::withNoBounds, current_}; }

  Question asOf(std::size_t seed) const {
    const std::span<const Row> histories = historiesOf100(seed);
    const Time at = anyTime(seed);
    Rows inForce;
    for (const Row& row : filtered(histories, [=](const Quote& q) { return q.time <= at; })) {
      if (!inForce.empty() && inForce.back().key == row.key) inForce.pop_back();
      inForce.push_back(row);
    }
    return {[=, this] { return keysOf(histories).asOf(byTime_, at); }, inForce};
  }

  Question orderedByTime(std::size_t seed) const {
    const std::span<const Row> histories = historiesOf100(seed);
    return {[=, this] { return keysOf(histories).over(byTime_).orderedByRange(); },
            sortedBy({histories.begin(), histories.end()}, timeOf)};
  }

  /// A millisecond has about 100 rows.
  Question shortSpan(std::size_t seed) const {
    const Time at = anyTime(seed);
    return {[=, this] { return Query::withNoBounds().over(byTime_, at, at); },
            filtered(history_, [=](const Quote& quote) { return quote.time == at; })};
  }

  Question newest10(std::size_t /*seed*/) const {
    Rows newest(10);
    const auto newestFirst = [](const Row& row) { return std::pair(-row.value.time, row.key); };
    std::ranges::partial_sort_copy(history_, newest, {}, newestFirst, newestFirst);
    const auto query = [this] {
      return Query::withNoBounds().over(byTime_).orderedByRange().withDescendingRange().withLimit(
          10);
    };
    return {query, newest};
  }

 private:
  static Query keysOf(std::span<const Row> rows) {
    return Query::withRange(rows.front().key, rows.back().key);
  }

  std::span<const Row> historiesOf100(std::size_t seed) const {
    const std::size_t count = std::min<std::size_t>(100, shape_.keys);
    const std::size_t first = draw(seed, kPlaceStream, shape_.keys - count + 1);
    return std::span(history_).subspan(first * shape_.rowsPerKey, count * shape_.rowsPerKey);
  }

  Time anyTime(std::size_t seed) const {
    return history_[draw(seed, kPlaceStream + 1, history_.size())].value.time;
  }

  Shape shape_;
  Rows current_;  ///< by key
  Rows history_;  ///< by key and then time
  ScratchFolder folder_;
  rangeline::RangeIndexProcessor<Quote, Time> byTime_{"by_time", &Quote::time};
  rangeline::SecondaryIndexProcessor<Quote, std::int32_t> bySize_{"by_size", &Quote::size};
  Quotes quotes_ = Quotes::open(rangeline::LevelDbStore::open(folder_.path()).value(), "quotes",
                                byTime_, bySize_)
                       .value();
};

struct Call {
  const char* name;
  const char* title;
  Question (Market::*prepare)(std::size_t seed) const;
  std::size_t questions;
  bool counts = false;  ///< whether it asks only how many rows there are
};

const std::vector<Call> kCalls = {
    {"secondary", "A secondary lookup of about 100 rows", &Market::bySize, 500},
    {"secondary_count", "Its count", &Market::bySize, 500, true},
    {"count", "The count of all keys", &Market::allKeys, 1, true},
    {"as_of", "asOf over 100 keys", &Market::asOf, 500},
    {"ordered", "Their histories, orderedByRange", &Market::orderedByTime, 200},
    {"span", "A millisecond of all keys", &Market::shortSpan, 20},
    {"newest10", "The ten newest rows of all keys", &Market::newest10, 1},
};

/// Items are queries. An untimed round comes first, to warm the caches.
Measurement measure(const Market& market, const Call& call, const Settings& settings) {
  using Answer = std::pair<std::uint64_t, Digest>;  // of which a call gives one
  std::vector<std::function<Query()>> queries;
  std::vector<Answer> expected;
  std::size_t rowsInRound = 0;
  for (std::size_t seed = 0; seed < settings.scaled(call.questions); ++seed) {
    const auto [query, rows] = (market.*call.prepare)(seed);
    queries.push_back(query);
    expected.push_back(call.counts ? Answer(rows.size(), {}) : Answer(0, keys::digestOf(rows)));
    rowsInRound += rows.size();
  }

  const auto ask = [&](const std::function<Query()>& query) {
    return call.counts ? Answer(market.quotes().count(query()).value(), {})
                       : Answer(0, keys::digestOf(market.quotes().query(query())));
  };
  const auto askAll = [&](std::size_t /*round*/) {
    std::vector<Answer> answers(queries.size());
    const double seconds =
        secondsFor([&] { std::ranges::transform(queries, answers.begin(), ask); });
    expect(answers == expected);
    return Measurement{seconds, queries.size()};
  };
  askAll(0);
  Measurement total = inRounds(settings, askAll);
  const double seconds = total.seconds / static_cast<double>(total.items);
  const double rows = static_cast<double>(rowsInRound) / static_cast<double>(queries.size());
  total.counters = {{"query_us", seconds * 1e6}, {"rows", rows}, {"row_ns", seconds / rows * 1e9}};
  return total;
}

void define(Suite& suite) {
  const auto market = std::make_shared<std::optional<Market>>();
  suite.finish = [market] { market->reset(); };
  Table table{"calls: other reads, on 50,000 keys × 20 rows"};
  for (const Call& call : kCalls) {
    const std::string name = kShape.name + "/" + call.name;
    suite.once.push_back({name, [market, &call, settings = suite.settings] {
                            if (!*market) market->emplace(scaled(kShape, settings));
                            return measure(**market, call, settings);
                          }});
    table.cells.insert(table.cells.end(),
                       {{call.title, "A query", measured(name, "query_us"), {}, " µs"},
                        {call.title, "Its rows", measured(name, "rows"), {}, ""},
                        {call.title, "A row", measured(name, "row_ns"), {}, " ns"}});
  }
  suite.tables.push_back(table);
}

const bool kAdded = addSuite(7, define);

}  // namespace
}  // namespace bench::calls_bench
