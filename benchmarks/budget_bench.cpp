// One busy mirror among 50 in a `MemoryBudget`, against the same mirror alone.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "engines/mirror_by_time.hpp"
#include "harness/meters.hpp"
#include "harness/scratch_folder.hpp"
#include "harness/suite.hpp"
#include "rangeline/store/leveldb_store.hpp"
#include "workload/feed.hpp"

namespace bench::budget_bench {
namespace {

using Quotes = rangeline::Mirror<Key, Quote>;
using Query = rangeline::RangeQuery<Key, Quote>;

constexpr std::size_t kMebibyte = std::size_t{1} << 20;
constexpr std::size_t kBudgetMib = 256;
constexpr std::size_t kMirrors = 50;
constexpr std::size_t kKeys = 10'000;
constexpr std::size_t kIdleRowsPerKey = 10;
constexpr std::size_t kBusyRowsPerKey = 500;

/// Mirrors in one store and one budget, and the most heap that they have taken.
class Host {
 public:
  double peakHeapMib() const { return peakHeap_ / kMebibyte; }

  /// Opens a mirror, fills it and reads it all. Returns the time that filling took.
  double addMirror(std::size_t rowsPerKey) {
    const Quotes& mirror = mirrors_.emplace_back(
        Quotes::open(store_, std::to_string(mirrors_.size()), byTime_, budget_).value());
    Feed feed({.keys = kKeys, .rowsPerKey = rowsPerKey});
    const std::size_t batchRows = feed.shape().batchRows;
    double seconds = 0;
    Time sumOfTimes = 0;
    for (std::size_t first = 0; first < feed.shape().records(); first += batchRows) {
      const auto records = std::get<Records<Quote>>(feed.batch(first, batchRows));
      seconds += secondsFor([&] { check(mirror.apply(records)); });
      for (const auto& record : records) sumOfTimes += record.value->time;
      if (first % (100 * batchRows) == 0) noteHeap();
    }
    read(mirror, feed, sumOfTimes);
    noteHeap();
    return seconds;
  }

 private:
  void read(const Quotes& mirror, const Feed& feed, Time sumOfTimes) const {
    const std::size_t records = feed.shape().records();
    std::size_t rows = 0;
    for (const auto& [key, quote] : mirror.query(Query::withNoBounds().over(byTime_))) {
      sumOfTimes -= quote.time;
      ++rows;
    }
    bool isRight = rows == records && sumOfTimes == 0;
    for (std::size_t index = records - kKeys; index < records; ++index)
      isRight &= mirror.get(feed.key(index)).value().value().time == feed.time(index);
    if (!isRight) throw std::runtime_error("wrong answer");
  }

  void noteHeap() { peakHeap_ = std::max(peakHeap_, heapBytes().value_or(0) - heapBefore_); }

  double heapBefore_ = heapBytes().value_or(0);
  double peakHeap_ = 0;
  ScratchFolder folder_;
  std::shared_ptr<rangeline::Store> store_ = rangeline::LevelDbStore::open(folder_.path()).value();
  rangeline::MemoryBudget budget_ = rangeline::MemoryBudget::create(kBudgetMib * kMebibyte);
  rangeline::RangeIndexProcessor<Quote, Time> byTime_{"by_time", &Quote::time};
  std::vector<Quotes> mirrors_;
};

Measurement ingestAmong(const Settings& settings, std::size_t idleMirrors) {
  Host host;
  for (std::size_t n = 0; n < idleMirrors; ++n) host.addMirror(settings.scaled(kIdleRowsPerKey));
  const std::size_t rowsPerKey = settings.scaled(kBusyRowsPerKey);
  Measurement result{host.addMirror(rowsPerKey), kKeys * rowsPerKey};
  if (heapBytes()) result.counters["peak_heap_mib"] = host.peakHeapMib();
  return result;
}

void define(Suite& suite) {
  const Settings settings = suite.settings;
  suite.once.push_back({"budget/alone", [=] { return ingestAmong(settings, 0); }});
  suite.once.push_back({"budget/shared", [=] { return ingestAmong(settings, kMirrors - 1); }});
  const char* column = "On LevelDB";
  suite.tables.push_back(
      {"budget: 50 mirrors in 256 MiB, one of them busy",
       {{"Peak heap", column, measured("budget/shared", "peak_heap_mib"), atMost(1.1 * kBudgetMib),
         " MiB"},
        {"The busy one's ingest ÷ alone", column,
         ratio(measured("budget/shared"), measured("budget/alone")), atLeast(0.7)}}});
}

const bool kAdded = addSuite(22, define);

}  // namespace
}  // namespace bench::budget_bench
