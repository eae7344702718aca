// Unusual writes: rows at random times, very long values, and the largest batch.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstring>
#include <future>
#include <limits>
#include <rangeline/store/leveldb_store.hpp>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "engines/mirror_by_time.hpp"
#include "harness/meters.hpp"
#include "harness/scratch_folder.hpp"
#include "harness/suite.hpp"
#include "workload/feed.hpp"

namespace bench::writes_bench {
namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;
constexpr unsigned kNoiseStream = 300;

std::size_t noiseAt(std::size_t index) {
  return draw(index, kNoiseStream, std::numeric_limits<std::size_t>::max());
}

/// A mirror in a folder of its own, which must hold the rows that it was given, by key and time.
template <class V>
class Subject {
 public:
  using Rows = std::vector<rangeline::Record<Key, V>>;

  void write(Records<V> records) const { check(rows_.mirror.apply(records)); }

  void expect(const Rows& sorted) const {
    Digest expected;
    for (const auto& row : sorted) expected.add(row.key, *row.value);
    if (rows_.digest(MirrorByTime<V>::Query::withNoBounds().over(rows_.byTime)) != expected)
      throw std::runtime_error("the mirror has wrong rows");
  }

 private:
  ScratchFolder folder_;
  MirrorByTime<V> rows_{rangeline::LevelDbStore::open(folder_.path()).value()};
};

Measurement backfill(std::size_t count, std::size_t batchRows) {
  const Feed feed({.keys = 1, .rowsPerKey = count});
  Subject<Quote>::Rows rows(count);
  for (std::size_t n = 0; n < count; ++n) {
    rows[n].value = feed.quote(n);
    rows[n].value->time = static_cast<Time>(noiseAt(n) >> 8);
  }
  const Subject<Quote> subject;
  const double seconds = secondsFor([&] {
    for (std::size_t first = 0; first < count; first += batchRows)
      subject.write({&rows[first], std::min(batchRows, count - first)});
  });
  std::sort(rows.begin(), rows.end(),
            [](const auto& a, const auto& b) { return a.value->time < b.value->time; });
  subject.expect(rows);
  return {seconds, count};
}

/// Values of 1 MiB that do not compress, under ascending keys.
Subject<Trade>::Rows longValues(std::size_t count) {
  Subject<Trade>::Rows rows;
  for (std::size_t n = 0; n < count; ++n) {
    std::string noise(kMiB, '\0');
    for (std::size_t at = 0; at < kMiB; at += sizeof(std::size_t)) {
      const std::size_t word = noiseAt(n * kMiB + at);
      std::memcpy(&noise[at], &word, sizeof word);
    }
    rows.push_back({static_cast<Key>(n), Trade{.orderId = std::move(noise)}});
  }
  return rows;
}

Measurement longPuts(std::size_t count) {
  const Subject<Trade>::Rows rows = longValues(count);
  const Subject<Trade> subject;
  Measurement total{.items = count, .counters = {{"slowest_ms", 0}}};
  for (const auto& row : rows) {
    const double seconds = secondsFor([&] { subject.write({&row, 1}); });
    total.seconds += seconds;
    total.counters["slowest_ms"] = std::max(total.counters["slowest_ms"], seconds * 1000);
  }
  subject.expect(rows);
  return total;
}

/// A second thread samples the heap, which is measured from when the host has its records.
Measurement largestBatch(std::size_t count) {
  const Subject<Trade>::Rows rows = longValues(count);
  const Subject<Trade> subject;
  const double before = heapBytes().value_or(0);
  std::future<double> writing =
      std::async(std::launch::async, [&] { return secondsFor([&] { subject.write(rows); }); });
  double peak = before;
  while (writing.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready)
    peak = std::max(peak, heapBytes().value_or(0));
  Measurement measurement{writing.get(), count};
  subject.expect(rows);
  if (heapBytes())
    measurement.counters["heap_per_byte"] = (peak - before) / static_cast<double>(count * kMiB);
  return measurement;
}

void define(Suite& suite) {
  const auto add = [&](const std::string& name, std::size_t count,
                       Measurement (*run)(std::size_t)) {
    suite.once.push_back(
        {"writes/" + name, [=, scaled = suite.settings.scaled(count)] { return run(scaled); }});
    return "writes/" + name;
  };
  const auto inBatches = [](std::size_t count) { return backfill(count, 1000); };
  const auto singly = [](std::size_t count) { return backfill(count, 1); };
  const std::string fewInBatches = add("backfill/small", 50'000, inBatches);
  const std::string manyInBatches = add("backfill/large", 500'000, inBatches);
  const std::string fewSingly = add("backfill_singly/small", 50'000, singly);
  const std::string manySingly = add("backfill_singly/large", 500'000, singly);
  const std::string fewPuts = add("long_puts/small", 28, longPuts);
  const std::string manyPuts = add("long_puts/large", 280, longPuts);
  const std::string batch = add("largest_batch", 255, largestBatch);

  const char* growth = "At ten times the size";
  suite.tables.push_back(
      {"writes: unusual writes",
       {{"A row at a random time, in batches of 1,000", growth,
         ratio(measured(fewInBatches), measured(manyInBatches)), atMost(2)},
        {"The same, one at a time", growth, ratio(measured(fewSingly), measured(manySingly)),
         atMost(2)},
        {"The slowest put of 1 MiB", growth,
         ratio(measured(manyPuts, "slowest_ms"), measured(fewPuts, "slowest_ms"))},
        {"A batch of 255 MiB", "Heap ÷ batch", measured(batch, "heap_per_byte"), atMost(4)}}});
}

const bool kAdded = addSuite(25, define);

}  // namespace
}  // namespace bench::writes_bench
