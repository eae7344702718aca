// Final windows and expiry: what a row costs beside many windows and partitions, and what is held.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <rangeline/rangeline.hpp>
#include <rangeline/store/leveldb_store.hpp>
#include <stop_token>
#include <string>
#include <system_error>
#include <thread>
#include <tuple>
#include <vector>

#include "engines/mirror_by_time.hpp"
#include "harness/meters.hpp"
#include "harness/scratch_folder.hpp"
#include "harness/suite.hpp"

namespace bench::event_time_bench {

struct Reading {
  std::int64_t time = 0;
  std::int64_t level = 0;
};
RANGELINE_FIELDS(Reading, time, level);

namespace {

namespace rl = rangeline;
using Readings = rl::Mirror<std::int64_t, Reading>;
using Window = std::tuple<std::int64_t, std::int64_t, std::int64_t>;
using Counts = rl::Mirror<Window, std::int64_t>;

constexpr std::size_t kBatch = 1000;
constexpr std::size_t kBudgetBytes = std::size_t{64} << 20;

/// Readings and their windows on LevelDB, within one budget.
class Fleet {
 public:
  explicit Fleet(const rl::Windows& windows)
      : readings_(Readings::open(store_, "readings", budget_, byTime_,
                                 rl::foldInto(counts_, byTime_, windows,
                                              [](std::int64_t& count, const Reading&) { ++count; }))
                      .value()) {}

  void add(std::int64_t key, std::int64_t time, std::int64_t partition = 0) {
    batch_.push_back({key, Reading{time, key},
                      rl::Origin{"readings", static_cast<std::int32_t>(partition), offset_++}});
    if (batch_.size() < kBatch) return;
    check(readings_.apply(batch_));
    batch_.clear();
  }

  void advance(std::int64_t time) const { check(readings_.advanceTime(byTime_, time)); }
  void expire(std::int64_t time) const { check(readings_.expire(byTime_, time).status()); }
  const Counts& counts() const { return counts_; }

  /// Closes every window, and checks that they hold every row.
  void finish() const {
    advance(std::int64_t{1} << 40);
    expect(counts_.aggregate(rl::RangeQuery<Window, std::int64_t>::withNoBounds()).value().sum() ==
           offset_);
  }

  double diskBytes() const {
    double bytes = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder_.path())) {
      std::error_code isGone;
      const auto size = file.file_size(isGone);
      if (!isGone) bytes += static_cast<double>(size);
    }
    return bytes;
  }

 private:
  rl::RangeIndexProcessor<Reading, std::int64_t> byTime_{"by_time", &Reading::time};
  ScratchFolder folder_;
  rl::MemoryBudget budget_ = rl::MemoryBudget::create(kBudgetBytes);
  std::shared_ptr<rl::Store> store_ = rl::LevelDbStore::open(folder_.path()).value();
  Counts counts_ = Counts::open(store_, "counts", budget_).value();
  Readings readings_;
  std::vector<rl::Record<std::int64_t, Reading>> batch_;
  std::int64_t offset_ = 0;
};

struct Shape {
  std::int64_t keys = 10'000;
  std::int64_t partitions = 1;
  std::int64_t idleKeys = 0;  ///< each has a window that stays open
  bool isWhenClosed = true;
};

/// Each key gets a row at each time in turn, and 20 to a window.
Measurement ingest(const Shape& shape) {
  constexpr std::int64_t kRows = 1'000'000;
  const rl::Windows windows = rl::Windows::tumbling(20).withGrace(5);
  Fleet fleet(shape.isWhenClosed ? windows.whenClosed() : windows);
  for (std::int64_t key = 1; key <= shape.idleKeys; ++key)
    fleet.add(-key, 1'000'000, shape.partitions);
  const double seconds = secondsFor([&] {
    for (std::int64_t row = 0; row < kRows; ++row)
      fleet.add(row % shape.keys, row / shape.keys, row % shape.keys % shape.partitions);
  });
  fleet.finish();
  return {seconds, kRows};
}

Measurement closeAtOnce() {
  constexpr std::int64_t kWindows = 1'000'000;
  PeakHeap heap;
  Fleet fleet(rl::Windows::tumbling(20).withGrace(0).whenClosed());
  for (std::int64_t key = 0; key < kWindows; ++key) fleet.add(key, 1);
  std::jthread sampler([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(2)))
      heap.sample();
  });
  const double seconds = secondsFor([&] { fleet.advance(20); });
  sampler = {};
  fleet.finish();
  return heap.addedTo({seconds, kWindows});
}

/// In each period 20,000 keys are born, get 10 rows each and fall silent. The host keeps the
/// windows of the last few periods.
Measurement dyingKeys() {
  constexpr std::int64_t kPeriods = 120;
  constexpr std::int64_t kKeys = 20'000;
  const double heapBefore = heapBytes().value_or(0);
  Fleet fleet(rl::Windows::tumbling(10).withGrace(0).whenClosed());
  Measurement measured;
  for (std::int64_t period = 0; period < kPeriods; ++period) {
    for (std::int64_t row = 0; row < 10 * kKeys; ++row)
      fleet.add(period * kKeys + row % kKeys, 10 * period + row / kKeys);
    measured.seconds += secondsFor([&] { fleet.expire(10 * (period - 3)); });
    check(fleet.counts()
              .eraseAll(rl::RangeQuery<Window, std::int64_t>::withUpperBound((period - 3) * kKeys))
              .status());
    const std::string third = std::to_string(1 + 3 * period / kPeriods);
    double& disk = measured.counters["disk_mib_" + third];
    double& heap = measured.counters["heap_mib_" + third];
    disk = std::max(disk, fleet.diskBytes() / (1 << 20));
    heap = std::max(heap, (heapBytes().value_or(0) - heapBefore) / (1 << 20));
  }
  measured.items = (kPeriods - 4) * kKeys;
  return measured;
}

void define(Suite& suite) {
  const auto add = [&](const std::string& name, const Shape& shape) {
    suite.once.push_back({"event_time/" + name, [=] { return ingest(shape); }});
    return measured("event_time/" + name);
  };
  const auto usual = add("final", {});
  const auto plain = add("plain", {.isWhenClosed = false});
  const auto fewOpen = add("open/100000", {.idleKeys = 100'000});
  const auto manyOpen = add("open/1000000", {.idleKeys = 1'000'000});
  const auto fewPartitions = add("partitions/30", {.partitions = 30});
  const auto manyPartitions = add("partitions/300", {.partitions = 300});
  const auto hot = add("hot/final", {.keys = 100});
  const auto hotPlain = add("hot/plain", {.keys = 100, .isWhenClosed = false});
  suite.once.push_back({"event_time/close", closeAtOnce});
  suite.once.push_back({"event_time/dying", dyingKeys});
  const auto growthOf = [](const std::string& what) {
    return ratio(measured("event_time/dying", what + "_mib_3"),
                 measured("event_time/dying", what + "_mib_2"));
  };
  const char* figure = "Figure";
  suite.tables.push_back(
      {"event time",
       {{"A row's cost beside ten times the open windows", figure, ratio(fewOpen, manyOpen),
         atMost(1.5)},
        {"A row's cost with ten times the partitions", figure, ratio(fewPartitions, manyPartitions),
         atMost(1.5)},
        {"Ingest under `whenClosed` ÷ a plain fold, 10,000 keys", figure, ratio(usual, plain)},
        {"The same, 100 keys", figure, ratio(hot, hotPlain)},
        {"Disk under `expire`, last third ÷ second", figure, growthOf("disk"), atMost(1.25)},
        {"Heap under `expire`, last third ÷ second", figure, growthOf("heap"), atMost(1.25)}}});
}

const bool kAdded = addSuite(27, define);

}  // namespace
}  // namespace bench::event_time_bench
