// What readers cost each other, what a writer costs them, and what a limit saves them.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "engines/engine.hpp"
#include "engines/mirror_by_time.hpp"
#include "harness/meters.hpp"
#include "harness/scratch_folder.hpp"
#include "harness/suite.hpp"
#include "rangeline/store/leveldb_store.hpp"
#include "workload/shapes.hpp"
#include "workload/sorted_array.hpp"
#include "workload/workload.hpp"

namespace bench::readers_bench {
namespace {

using Query = rangeline::RangeQuery<Key, Quote>;

constexpr std::size_t kNewestRows = 10;

void require(bool isRight) {
  if (!isRight) throw std::runtime_error("wrong answer");
}

/// Calls `write` with all the feed's records, a batch at a time.
template <class Write>
void forEachBatch(Feed& feed, const Write& write) {
  const Shape& shape = feed.shape();
  for (std::size_t first = 0; first < shape.records(); first += shape.batchRows)
    write(feed.batch(first, std::min(shape.batchRows, shape.records() - first)));
}

/// A mirror on LevelDB that holds `main`, for one thread or two to read.
class TwoReaders {
 public:
  explicit TwoReaders(const Settings& settings) : feed_(scaled(kMainShape, settings)) {
    forEachBatch(feed_, [&](const Batch& batch) { engine_->write(batch); });
  }

  /// The sorted array shares nothing between threads, so it shows what the machine allows.
  Measurement measure(Read read, std::size_t count) const {
    std::vector<Digest> answers;
    answers.reserve(2 * count);
    for (std::size_t n = 0; n < 2 * count; ++n) answers.push_back(ask(sorted_, read, n));
    const auto speedUpOf = [&](auto& asked) {
      return speedUp([&](std::size_t thread) {
        for (std::size_t n = thread * count; n < (thread + 1) * count; ++n)
          require(ask(asked, read, n) == answers[n]);
      });
    };
    Measurement result;
    result.seconds = secondsFor([&] {
      result.counters = {{"speed_up", speedUpOf(*engine_)}, {"array_speed_up", speedUpOf(sorted_)}};
    });
    return result;
  }

 private:
  template <class Asked>
  Digest ask(Asked& asked, Read read, std::size_t n) const {
    const auto key = static_cast<Key>(draw(n, 200, feed_.shape().keys));
    if (read == Read::kGet) return asked.get(key);
    if (read == Read::kLatest10) return asked.latest(key, kNewestRows);
    const Time from = start_ + 1000 * static_cast<Time>(draw(n, 201, 100));
    return asked.range(key, from, from + 99'999);
  }

  /// How much faster two threads do both halves of some work than one does. It is the median of
  /// several turns, since the speed of a shared machine drifts.
  static double speedUp(const std::function<void(std::size_t half)>& work) {
    std::array<double, 7> turns{};
    for (double& turn : turns) {
      const double alone = secondsFor([&] {
        work(0);
        work(1);
      });
      turn = alone / secondsFor([&] {
               std::future<void> other = std::async(std::launch::async, work, 1);
               work(0);
               other.get();
             });
    }
    std::ranges::sort(turns);
    return turns[turns.size() / 2];
  }

  Feed feed_;
  SortedArray sorted_{feed_};
  Time start_ = sorted_.history(0).front().time;
  ScratchFolder folder_;
  std::unique_ptr<Engine> engine_ =
      findEngine("rangeline")->open(ValueType::kQuote, folder_.path());
};

/// The slowest get, and the slowest opening of a query, while three large batches are written.
Measurement readBesideBatches(std::size_t keys, std::size_t batchRows) {
  constexpr std::size_t kBatches = 3;
  Feed feed({.keys = keys, .rowsPerKey = kBatches * batchRows / keys, .batchRows = batchRows});
  // A key's current value is the last that some batch gave it, or 0 before the first.
  std::vector<std::array<Time, kBatches + 1>> lastTimes(keys);
  for (std::size_t n = 0; n < feed.shape().records(); ++n)
    lastTimes[feed.key(n)][1 + n / batchRows] = feed.time(n);

  const ScratchFolder folder;
  const MirrorByTime<Quote> rows(rangeline::LevelDbStore::open(folder.path()).value());
  std::future<void> writer = std::async(std::launch::async, [&] {
    forEachBatch(feed, [&](const Batch& batch) {
      check(rows.mirror.apply(std::get<Records<Quote>>(batch)));
    });
  });
  double slowestGet = 0;
  double slowestOpen = 0;
  Measurement result;
  result.seconds = secondsFor([&] {
    do {
      const auto key = static_cast<Key>(draw(result.items++, 202, keys));
      Time time = 0;
      const auto get = [&] { time = rows.mirror.get(key).value().value_or(Quote()).time; };
      slowestGet = std::max(slowestGet, secondsFor(get));
      require(std::ranges::count(lastTimes[key], time) > 0);
      const auto open = [&] {
        check(rows.mirror.query(Query::withKey(key).over(rows.byTime)).status());
      };
      slowestOpen = std::max(slowestOpen, secondsFor(open));
    } while (writer.wait_for(std::chrono::microseconds(100)) != std::future_status::ready);
  });
  writer.get();
  result.counters = {{"slowest_get_ms", slowestGet * 1000},
                     {"slowest_open_ms", slowestOpen * 1000}};
  return result;
}

/// The heap that a cursor over the newest rows of all keys holds, once the cache is warm.
Measurement readNewestRows(std::size_t keys) {
  Feed feed({.keys = keys, .rowsPerKey = 1});
  const MirrorByTime<Quote> rows(rangeline::InMemoryStore::create());
  forEachBatch(
      feed, [&](const Batch& batch) { check(rows.mirror.apply(std::get<Records<Quote>>(batch))); });
  std::vector<std::size_t> newest(keys);
  for (std::size_t n = 0; n < keys; ++n) newest[n] = n;
  const auto end = newest.begin() + static_cast<std::ptrdiff_t>(std::min(kNewestRows, keys));
  std::ranges::partial_sort(newest, end, {},
                            [&](std::size_t n) { return std::pair(-feed.time(n), feed.key(n)); });
  Digest answer;
  std::for_each(newest.begin(), end, [&](std::size_t n) { feed.addTo(answer, n); });

  const Query query = Query::withNoBounds()
                          .over(rows.byTime)
                          .orderedByRange()
                          .withDescendingRange()
                          .withLimit(kNewestRows);
  require(rows.digest(query) == answer);
  Measurement result{secondsFor([&] { require(rows.digest(query) == answer); }), keys};
  if (const std::optional<double> before = heapBytes()) {
    auto cursor = rows.mirror.query(query);
    check(cursor.next().status());
    result.counters["cursor_kib"] = (*heapBytes() - *before) / 1024;
  }
  return result;
}

void defineTwoReaders(Suite& suite) {
  struct Row {
    Read read;
    std::string title;
    std::size_t count;
  };
  const auto readers = std::make_shared<std::unique_ptr<TwoReaders>>();
  suite.finish = [readers] { readers->reset(); };
  Table table{"readers: two threads ÷ one"};
  for (const Row& row :
       {Row{Read::kGet, "Point get", 200'000}, Row{Read::kLatest10, "Latest 10", 30'000},
        Row{Read::kRange100, "Range of 100 rows", 12'000}}) {
    const std::string name = std::string("readers/two_threads/") + nameOf(row.read);
    suite.once.push_back({name, [readers, row, settings = suite.settings] {
                            if (!*readers) *readers = std::make_unique<TwoReaders>(settings);
                            return (*readers)->measure(row.read, settings.scaled(row.count));
                          }});
    table.cells.push_back({row.title, "rangeline", measured(name, "speed_up"), atLeast(1.8)});
    table.cells.push_back({row.title, "A sorted array", measured(name, "array_speed_up")});
  }
  suite.tables.push_back(table);
}

void defineBesideBatches(Suite& suite) {
  Table table{"readers: the slowest, beside batches of 1,000,000 records"};
  const auto add = [&](const std::string& title, std::size_t keys, std::size_t rowsPerKey) {
    const std::string name = "readers/beside_batches/keys:" + std::to_string(keys);
    suite.once.push_back({name, [rowsPerKey, keys = suite.settings.scaled(keys)] {
                            return readBesideBatches(keys, keys * rowsPerKey);
                          }});
    table.cells.push_back({title, "Get", measured(name, "slowest_get_ms"), atMost(5), " ms"});
    table.cells.push_back(
        {title, "Opening a query", measured(name, "slowest_open_ms"), atMost(5), " ms"});
  };
  add("10,000 keys", 10'000, 100);
  add("1,000,000 keys", 1'000'000, 1);
  suite.tables.push_back(table);
}

void defineNewestRows(Suite& suite) {
  const auto add = [&](std::size_t keys) {
    const std::string name = "readers/newest_rows/keys:" + std::to_string(keys);
    suite.once.push_back(
        {name, [keys = suite.settings.scaled(keys)] { return readNewestRows(keys); }});
    return measured(name, "cursor_kib");
  };
  const Figure few = add(100'000);
  const Figure many = add(1'000'000);
  suite.tables.push_back(
      {"readers: the ten newest rows of all keys",
       {{"The cursor's heap", "1,000,000 keys", many, {}, " KiB"},
        {"The cursor's heap", "÷ 100,000 keys", ratio(many, few), atMost(1.5)}}});
}

void define(Suite& suite) {
  defineTwoReaders(suite);
  defineBesideBatches(suite);
  defineNewestRows(suite);
}

const bool kAdded = addSuite(30, define);

}  // namespace
}  // namespace bench::readers_bench
