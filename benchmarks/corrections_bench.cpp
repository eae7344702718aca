// Work whose cost could outgrow its size: one batch of corrections, an erasure, and a join in SQL.

#include <sqlite3.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <rangeline/rangeline.hpp>
#include <rangeline/sql/sql_tables.hpp>
#include <rangeline/store/leveldb_store.hpp>
#include <string>
#include <tuple>
#include <vector>

#include "engines/mirror_by_time.hpp"
#include "harness/meters.hpp"
#include "harness/scratch_folder.hpp"
#include "harness/suite.hpp"

namespace bench::corrections_bench {

struct Event {
  std::int64_t time = 0;
  std::int64_t kind = 0;
  absl::Time at = {};
};
RANGELINE_FIELDS(Event, time, kind, at);

namespace {

namespace rl = rangeline;
using Events = rl::Mirror<std::int64_t, Event>;
using Query = rl::RangeQuery<std::int64_t, Event>;
using Window = std::tuple<std::int64_t, std::int64_t, std::int64_t>;
using Counts = rl::Mirror<Window, std::int64_t>;

const rl::RangeIndexProcessor kByTime("by_time", &Event::time);
const rl::RangeIndexProcessor kByKind("by_kind", &Event::kind);
const rl::SecondaryIndexProcessor kOfKind("of_kind", &Event::kind);

struct Subject {
  template <class... Parts>
  Events open(const Parts&... parts) const {
    return Events::open(store, "events", parts...).value();
  }

  rl::FoldProcessor<Event> count(const rl::Windows& windows) const {
    return rl::foldInto(
        counts, kByTime, windows, [](std::int64_t& total, const Event& /*event*/) { ++total; },
        [](std::int64_t& total, const std::int64_t& later) { total += later; });
  }

  std::int64_t counted() const {
    return counts.aggregate(rl::RangeQuery<Window, std::int64_t>::withNoBounds()).value().sum();
  }

  ScratchFolder folder;
  std::shared_ptr<rl::Store> store = rl::LevelDbStore::open(folder.path()).value();
  Counts counts = Counts::open(store, "counts").value();
};

Event eventAt(std::int64_t time) { return {time, time % 2, absl::FromUnixSeconds(time)}; }

enum class Verb : bool { kPut, kRetract };

/// Times one batch over the rows of one key, newest first.
Measurement newestFirst(const Events& events, std::int64_t rows, Verb verb) {
  rl::Batch batch;
  for (std::int64_t time = rows; time-- > 0;)
    verb == Verb::kPut ? batch.put(events, 1, eventAt(time))
                       : batch.retract(events, 1, eventAt(time), kByTime);
  return {secondsFor([&] { check(batch.commit()); }), static_cast<std::size_t>(rows)};
}

/// Writes and seals the events up to `rows`, under one key or each under its own.
void load(const Events& events, std::int64_t rows, bool hasOneKey) {
  std::vector<rl::Record<std::int64_t, Event>> records;
  records.reserve(rows);
  for (std::int64_t time = 0; time < rows; ++time)
    records.push_back({hasOneKey ? 1 : time, eventAt(time)});
  check(events.apply(records));
  check(events.compact());
}

Measurement versions(std::int64_t rows) {
  const Subject subject;
  const Events events =
      subject.open(kByTime.versioned(), subject.count(rl::Windows::tumbling(rows)));
  const Measurement measured = newestFirst(events, rows, Verb::kPut);
  expect(subject.counted() == rows);
  return measured;
}

template <Verb kVerb>
Measurement ofSession(std::int64_t rows) {
  const Subject subject;
  const Events events =
      subject.open(kByTime.versioned(), subject.count(rl::Windows::sessions(5).withGrace(rows)));
  load(events, rows, /*hasOneKey=*/true);
  const Measurement measured = newestFirst(events, rows, kVerb);
  expect(subject.counted() == (kVerb == Verb::kPut ? rows : 0));
  return measured;
}

Measurement besideTwoValues(std::int64_t rows) {
  const Subject subject;
  const Events events = subject.open(kByTime, kByKind);
  load(events, rows, /*hasOneKey=*/true);
  const Measurement measured = newestFirst(events, rows, Verb::kRetract);
  expect(events.count(Query::withNoBounds().over(kByKind)).value() == 0);
  return measured;
}

/// Takes the head of each of 100 queues in turn, until they are empty.
Measurement queues(std::int64_t rows) {
  constexpr std::int64_t kQueues = 100;
  const Subject subject;
  const Events events = subject.open(kOfKind);
  for (std::int64_t key = 0; key < rows; ++key) check(events.put(key, {key, key % kQueues}));
  check(events.compact());
  const double seconds = secondsFor([&] {
    for (std::int64_t key = 0; key < rows; ++key) {
      expect(events.query(Query::withNoBounds().by(kOfKind, key % kQueues).withLimit(1))
                 .begin()
                 ->key == key);
      check(events.erase(key));
    }
  });
  return {seconds, static_cast<std::size_t>(rows)};
}

Measurement eraseAmongMany(std::int64_t rows) {
  const Subject subject;
  const Events events = subject.open(kOfKind);
  load(events, 1'500'000, /*hasOneKey=*/false);
  const double seconds = secondsFor([&] {
    expect(events.eraseAll(Query::withUpperBound(rl::exclusive(rows))).value() ==
           static_cast<std::uint64_t>(rows));
  });
  return {seconds, static_cast<std::size_t>(rows)};
}

/// Each row would join 10,000 windows, for which the batch would need gigabytes.
Measurement fanOut(std::int64_t rows) {
  const Subject subject;
  const Events events = subject.open(kByTime, subject.count(rl::Windows::hopping(10'000, 1)));
  rl::Batch batch;
  for (std::int64_t key = 0; key < rows; ++key) batch.put(events, key, eventAt(0));
  return {secondsFor([&] { expect(absl::IsInvalidArgument(batch.commit())); }), 1};
}

/// Clears keys of 1,000 bytes that have 280 windows each.
Measurement clearWindows(std::int64_t keys) {
  using Named = std::tuple<std::string, std::int64_t, std::int64_t>;
  const Subject subject;
  const auto counts = rl::Mirror<Named, std::int64_t>::open(subject.store, "named").value();
  const auto fold = rl::foldInto(counts, kByTime, rl::Windows::hopping(280, 1),
                                 [](std::int64_t& total, const Event& /*event*/) { ++total; });
  const auto events =
      rl::Mirror<std::string, Event>::open(subject.store, "events", kByTime, fold).value();
  for (std::int64_t key = 0; key < keys; ++key)
    check(events.put(fmt::format("{:x<1000}", key), eventAt(0)));
  const double seconds = secondsFor([&] { check(events.clear()); });
  expect(counts.stats().value().keys == 0);
  return {seconds, static_cast<std::size_t>(keys)};
}

Measurement join(std::int64_t rows, const std::string& condition) {
  const Subject subject;
  const Events events = subject.open();
  load(events, rows, /*hasOneKey=*/false);
  sqlite3* opened = nullptr;
  expect(sqlite3_open(":memory:", &opened) == SQLITE_OK);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> db(opened, sqlite3_close);
  check(rl::addSqlTables(db.get(), events));
  const std::string sql =
      "SELECT count(*) FROM events o JOIN events p ON p.key = o.key" + condition;
  std::string count;
  const auto keep = [](void* kept, int /*columns*/, char** row, char** /*names*/) {
    *static_cast<std::string*>(kept) = row[0];
    return 0;
  };
  const double seconds =
      secondsFor([&] { sqlite3_exec(db.get(), sql.c_str(), keep, &count, nullptr); });
  expect(count == std::to_string(rows));
  return {seconds, static_cast<std::size_t>(rows)};
}

void define(Suite& suite) {
  const auto add = [&](const std::string& name, std::size_t rows, auto run) {
    suite.once.push_back(
        {"corrections/" + name, [=] { return run(static_cast<std::int64_t>(rows)); }});
    return measured("corrections/" + name);
  };
  const auto growth = [&](const std::string& name, std::size_t rows, auto run) {
    const auto small = add(name + "/small", rows, run);
    return ratio(small, add(name + "/large", 10 * rows, run));
  };
  const auto joinOn = [&](const std::string& name, const char* condition) {
    return add(name, 100'000, [=](std::int64_t rows) { return join(rows, condition); });
  };
  const char* cost = "Cost of a row";
  suite.tables.push_back(
      {"corrections: ten times the work, where n² would give 10×",
       {{"A batch of versions, newest first, with a fold", cost,
         growth("versions", 10'000, versions), atMost(2)},
        {"A batch that delivers a session again", cost,
         growth("again", 10'000, ofSession<Verb::kPut>), atMost(2)},
        {"A batch that retracts a session, newest first", cost,
         growth("retract", 10'000, ofSession<Verb::kRetract>), atMost(2)},
        {"Retractions beside an index of two values", cost,
         growth("two_values", 10'000, besideTwoValues), atMost(2)},
        {"100 queues in a secondary index", cost, growth("queues", 50'000, queues), atMost(2)},
        {"`eraseAll` among 1,500,000 keys with a secondary index", cost,
         growth("erase", 4'000, eraseAmongMany), atMost(2)},
        {"`clear` of long keys with 280 windows each", cost, growth("clear", 100, clearWindows),
         atMost(2)},
        {"A batch that is refused for its hopping windows", "Cost of the batch",
         growth("fan_out", 2'000, fanOut), atMost(2)},
        {"A join in SQL on the key, with a condition on times ÷ without", cost,
         ratio(joinOn("join/key", ""), joinOn("join/time", " AND p.at >= o.at"))}}});
}

const bool kAdded = addSuite(26, define);

}  // namespace
}  // namespace bench::corrections_bench
