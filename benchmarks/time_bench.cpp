// Versions, windows and retention, each against the same work without them.

#include <fmt/format.h>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <variant>

#include "engines/mirror_by_time.hpp"
#include "harness/meters.hpp"
#include "harness/scratch_folder.hpp"
#include "harness/suite.hpp"
#include "rangeline/store/leveldb_store.hpp"
#include "workload/feed.hpp"
#include "workload/shapes.hpp"
#include "workload/workload.hpp"

namespace bench::time_bench {
namespace {

namespace rl = rangeline;
using Quotes = rl::Mirror<Key, Quote>;
using Query = rl::RangeQuery<Key, Quote>;
using Window = std::tuple<Key, Time, Time>;

const rl::RangeIndexProcessor kByTime("by_time", &Quote::time);

/// A feed, and a new store to write it to.
struct Load {
  Load(const Shape& shape, const Settings& settings) : feed(scaled(shape, settings)) {}

  template <class... Parts>
  Quotes open(const Parts&... parts) const {
    return Quotes::open(store, "quotes", parts...).value();
  }

  /// Writes the records from `first` to `end`, and times only the writes.
  Measurement write(const Quotes& quotes, std::size_t first, std::size_t end) {
    Measurement measured{0, end - first};
    for (const std::size_t rows = feed.shape().batchRows; first < end; first += rows) {
      const auto batch = std::get<Records<Quote>>(feed.batch(first, std::min(rows, end - first)));
      measured.seconds += secondsFor([&] { check(quotes.apply(batch)); });
    }
    return measured;
  }

  std::size_t records() const { return feed.shape().records(); }

  /// The time that the feed has reached at a record, which a late one does not show.
  Time timeAt(std::size_t index) const {
    return std::max({feed.time(index), feed.time(index + 1), feed.time(index + 2)});
  }

  Feed feed;
  ScratchFolder folder;
  std::shared_ptr<rl::Store> store = rl::LevelDbStore::open(folder.path()).value();
};

/// Items are records, and the counter `as_of_per_second` is of reads of one key.
Measurement ingestAndRead(const Settings& settings, bool isVersioned) {
  Load load(kMainShape, settings);
  const Quotes quotes = load.open(isVersioned ? kByTime.versioned() : kByTime);
  Measurement measured = load.write(quotes, 0, load.records());
  const std::size_t reads = settings.scaled(300'000);
  const auto readAll = [&] {
    for (std::size_t n = 0; n < reads; ++n) {
      const std::size_t index = draw(n, 1, load.records());
      const Time time = load.feed.time(index);
      auto rows = quotes.query(Query::withKey(load.feed.key(index)).asOf(kByTime, time));
      const auto* row = rows.next().value();
      expect(row != nullptr && row->value.time == time);
    }
  };
  measured.counters["as_of_per_second"] = static_cast<double>(reads) / bestSecondsFor(readAll, 3);
  return measured;
}

/// Each window has about 20 of a key's rows.
Measurement ingestFolded(const Settings& settings, const Shape& shape, bool folds) {
  Load load(shape, settings);
  const auto volumes = rl::Mirror<Window, std::int64_t>::open(load.store, "volumes").value();
  const Time size = (load.timeAt(load.records() - 3) - load.timeAt(0)) * 20 /
                    static_cast<Time>(load.feed.shape().rowsPerKey);
  const auto add = [](std::int64_t& volume, const Quote& quote) { volume += quote.size; };
  const Quotes quotes =
      folds ? load.open(kByTime, rl::foldInto(volumes, kByTime, rl::Windows::tumbling(size), add))
            : load.open(kByTime);
  const Measurement measured = load.write(quotes, 0, load.records());
  expect(!folds ||
         volumes.aggregate(rl::RangeQuery<Window, std::int64_t>::withNoBounds()).value().sum() ==
             quotes.aggregate(Query::withNoBounds().over(kByTime), &Quote::size).value().sum());
  return measured;
}

/// Drops the older half of the rows, and then writes a tenth more, which frees trimmed rows as it
/// goes. The counter `later_per_second` is of those writes.
Measurement dropHalf(const Settings& settings, bool trims) {
  Load load({.keys = 10'000, .rowsPerKey = 2200}, settings);
  const std::size_t records = load.records() / 11 * 10;
  const Quotes quotes = load.open(kByTime);
  load.write(quotes, 0, records);
  const Time cutoff = load.timeAt(records / 2);
  const Query all = Query::withNoBounds().over(kByTime);
  const std::uint64_t kept = quotes.count(all.over(kByTime, cutoff, std::nullopt)).value();
  Measurement measured{.items = records - kept};
  measured.seconds = secondsFor([&] {
    check(trims ? quotes.trim(kByTime, cutoff)
                : quotes.eraseAll(all.over(kByTime, std::nullopt, rl::exclusive(cutoff))).status());
  });
  expect(quotes.count(all).value() == kept);
  const Measurement later = load.write(quotes, records, load.records());
  measured.counters["later_per_second"] = static_cast<double>(later.items) / later.seconds;
  return measured;
}

/// Ten periods of 1,000 keys, trimmed ten times in each. The counters are the most that was
/// seen in periods 4 to 6, and in 8 to 10.
Measurement retain(const Settings& settings, std::size_t periodRecords) {
  constexpr std::size_t kStepsInPeriod = 10;
  constexpr std::size_t kSteps = 10 * kStepsInPeriod;
  const double heapBefore = heapBytes().value_or(0);
  Load load({.keys = 1000, .rowsPerKey = 10 * periodRecords / 1000}, settings);
  const Quotes quotes = load.open(kByTime);
  const std::size_t step = load.records() / kSteps;
  Measurement measured{.items = kSteps * step};
  const auto note = [&](const std::string& counter, double value) {
    measured.counters[counter] = std::max(measured.counters[counter], value);
  };
  for (std::size_t done = 1; done <= kSteps; ++done) {
    measured.seconds += load.write(quotes, (done - 1) * step, done * step).seconds;
    if (done > kStepsInPeriod)
      check(quotes.trim(kByTime, load.timeAt((done - kStepsInPeriod) * step)));
    const std::size_t period = (done - 1) / kStepsInPeriod + 1;
    if (period < 4 || period == 7) continue;
    const std::string stage = period < 7 ? "middle_" : "late_";
    note(stage + "disk", static_cast<double>(load.folder.fileBytes()));
    note(stage + "heap", heapBytes().value_or(0) - heapBefore);
  }
  check(quotes.compact());
  note("compacted", static_cast<double>(load.folder.fileBytes()));
  return measured;
}

void define(Suite& suite) {
  const Settings settings = suite.settings;
  Table table{"time: each feature ÷ the same work without it"};
  const auto add = [&](const std::string& name, const auto& run) {
    suite.once.push_back({"time/" + name + "/without", [=] { return run(false); }});
    suite.once.push_back({"time/" + name + "/with", [=] { return run(true); }});
  };
  const auto show = [&](const char* row, const std::string& name, const char* counter,
                        std::optional<Target> target) {
    table.cells.push_back({row, "On LevelDB",
                           ratio(measured("time/" + name + "/with", counter),
                                 measured("time/" + name + "/without", counter)),
                           target});
  };
  add("versioned", [=](bool with) { return ingestAndRead(settings, with); });
  show("Versioned index: ingest", "versioned", kRate, atLeast(0.8));
  show("Versioned index: as-of", "versioned", "as_of_per_second", atLeast(0.8));
  add("fold", [=](bool with) { return ingestFolded(settings, kMainShape, with); });
  show("Tumbling fold: ingest, no key twice in a batch", "fold", kRate, atLeast(0.6));
  const Shape fewKeys{.keys = 100, .rowsPerKey = 20'000};
  add("fold_few", [=](bool with) { return ingestFolded(settings, fewKeys, with); });
  show("Tumbling fold: ingest, each key ten times in a batch", "fold_few", kRate, atLeast(0.6));
  add("trim", [=](bool with) { return dropHalf(settings, with); });
  show("`trim` of half of 20M rows ÷ `eraseAll`", "trim", kRate, atLeast(20));
  show("Ingest after that `trim` ÷ after `eraseAll`", "trim", "later_per_second", {});
  suite.tables.push_back(table);

  Table retention{"time: ten retention periods, at their most in the last three"};
  for (const std::size_t millions : {2, 20}) {
    if (millions > 2 && !settings.huge) continue;
    const std::string name = fmt::format("time/retention_{}m", millions);
    const std::string row = fmt::format("{}M rows in a period", millions);
    suite.once.push_back({name, [=] { return retain(settings, millions * 1'000'000); }});
    const auto share = [&](const char* column, const char* part, const char* whole, double most) {
      retention.cells.push_back(
          {row, column, ratio(measured(name, part), measured(name, whole)), atMost(most)});
    };
    share("Disk ÷ periods 4 to 6", "late_disk", "middle_disk", 1.2);
    share("Heap ÷ periods 4 to 6", "late_heap", "middle_heap", 1.2);
    retention.cells.push_back({row, "Disk ÷ the live rows, compacted",
                               ratio(measured(name, "late_disk"), measured(name, "compacted"))});
  }
  suite.tables.push_back(retention);
}

const bool kAdded = addSuite(45, define);

}  // namespace
}  // namespace bench::time_bench
