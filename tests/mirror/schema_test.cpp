#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mirror/ticks.hpp"
#include "store/contents.hpp"
#include "support/failing_store.hpp"

namespace rangeline::testing::schema_test {
namespace {

/// `Tick` reordered, and with two fields more.
struct Wider {
  std::string venue = "unknown";
  std::optional<std::int64_t> volume;
  double price = 0;
  std::string name;
  std::int64_t time = 0;
  int lot = 100;
};
RANGELINE_FIELDS(Wider, venue, volume, price, name, time, lot);

/// `Tick` without `price` and `volume`, and with `time` called `at`.
struct Renamed {
  std::int64_t at = 0;
  std::string name;
};
RANGELINE_FIELDS(Renamed, at, name);

/// `Tick` with `time` called `at` among other new fields, and a member that is not stored.
struct Partial {
  bool isFirm = false;
  std::int64_t at = 0;
  std::string venue;
  std::string cached;
};
RANGELINE_SOME_FIELDS(Partial, isFirm, at, venue);

/// `Tick` with `volume` alone.
struct Narrower {
  std::optional<std::int64_t> volume;
};
RANGELINE_FIELDS(Narrower, volume);

struct Retyped {
  std::int32_t time = 0;
};
RANGELINE_FIELDS(Retyped, time);

template <class V, class K = std::string, class... Parts>
absl::StatusOr<Mirror<K, V>> openAs(const MirrorFixture& fixture, const Parts&... parts) {
  return Mirror<K, V>::open(fixture.store(), "ticks", fixture.options(), parts...);
}

template <class V>
std::string entriesOf(Cursor<std::string, V>&& cursor) {
  return joined(cursor, [](const std::string& key, const V& value) {
    return textOf(Entry<std::string, V>{key, value});
  });
}

/// Leaves a closed mirror with `kByTime`, in which B is deleted.
void storeTicks(MirrorFixture& fixture) {
  REQUIRE_OK(openTicks(fixture, kByTime)
                 .apply({{"A", Tick{1, "x", 9, 7}},
                         {"A", Tick{2, "y", 8}},
                         {"B", Tick{3, "z", 5}},
                         {"B", std::nullopt}}));
  fixture.reopen();
}

MIRROR_TEST_CASE("an undeclared change is refused, and no data changes") {
  storeTicks(fixture);
  const Contents before = valueOf(contentsOf(*fixture.store()));
  const auto refuses = [](const auto& opened, const std::string& cause) {
    CHECK_ERROR(opened, kFailedPrecondition, "cannot open mirror \"ticks\"");
    CHECK_ERROR(opened, kFailedPrecondition, cause);
  };
  refuses(openAs<Tick, int>(fixture, kByTime), "keys are stored as string, not int32");
  refuses(openAs<std::string>(fixture), "values are stored as a struct, not string");
  refuses(openAs<Retyped>(fixture), "field \"time\" is stored as int64, not int32");
  refuses(openAs<Renamed>(fixture), "field \"time\" is gone and \"at\" is new");
  refuses(openAs<Partial>(fixture), R"(renameField("time", "at"))");
  refuses(openAs<Partial>(fixture, Migration().removeField("time").removeField("name")),
          R"(no new field has its type, float64; pass Migration().removeField("price"))");
  CHECK_ERROR(openAs<Partial>(fixture, SecondaryIndexProcessor("by_cached", &Partial::cached)),
              kInvalidArgument, "index \"by_cached\" is over a member that is not stored");
  refuses(openAs<Narrower>(fixture, Migration().renameField("time", "volume").dropIndex("by_time")),
          "field \"time\" cannot be renamed to \"volume\"");
  refuses(openAs<Tick>(fixture), "index \"by_time\" was left out");
  refuses(openAs<Tick>(fixture, kByTime.withReplacement()), "with replacement");
  refuses(openAs<Tick>(fixture, kByTime.withPurgeOnDelete()), "with purge on delete");
  refuses(openAs<Tick>(fixture, kByTime.withVersion(2)), "version 2");
  refuses(openAs<Tick>(fixture, RangeIndexProcessor("by_time", &Tick::volume)), "field \"volume\"");
  refuses(openAs<Tick>(
              fixture, kByTime,
              PointIndexProcessor<Tick>().withLatestBy([](const Tick& tick) { return tick.time; })),
          "its point index keeps the last to arrive");
  refuses(openAs<Tick>(fixture, kByTime, kByName), "fillFromLatest(\"by_name\")");
  refuses(openAs<Tick>(fixture, kByTime, RangeIndexProcessor("new", &Tick::time),
                       Migration().fillFromHistory("new", "old")),
          "\"old\", which is no stored range index");
  CHECK_ERROR(openAs<Tick>(fixture, kByTime, kByTime), kInvalidArgument, "two indexes are named");

  const Ticks ticks = openTicks(fixture, kByTime);
  refuses(openAs<Tick>(fixture, kByTime), "already open");
  CHECK(valueOf(contentsOf(*fixture.store())) == before);
  CHECK(rowsOf(ticks.query(everyRow())) == "A@1 A@2 B@3");
}

MIRROR_TEST_CASE("fields are added and reordered by name") {
  using Query = RangeQuery<std::string, Wider>;
  storeTicks(fixture);
  const RangeIndexProcessor byTime("by_time", &Wider::time);
  {
    const auto wider = valueOf(openAs<Wider>(fixture, byTime));
    CHECK(valueOf(wider.get("A"))->venue == "unknown");
    REQUIRE_OK(wider.put("A", {"Oslo", 1, 2, "late", 0, 5}));
    REQUIRE_OK(wider.compact());
    CHECK(entriesOf(wider.query(Query::withKey("A").over(byTime, 0, 1))) ==
          R"("A": {venue: "Oslo", volume: 1, price: 2, name: "late", time: 0, lot: 5} )"
          R"("A": {venue: "unknown", volume: 7, price: 9, name: "x", time: 1, lot: 100})");
    const Query history = Query::withNoBounds().over(byTime);
    CHECK(valueOf(wider.aggregate(history, &Wider::price)).sum() == 24);
    CHECK(valueOf(wider.aggregate(history, &Wider::lot)).sum() == 305);
  }
  CHECK(namesOf(openTicks(fixture, kByTime).query(everyRow())) == "late x y z");
}

MIRROR_TEST_CASE("a field removed while another is added must be declared") {
  using Query = RangeQuery<std::string, Renamed>;
  storeTicks(fixture);
  const RangeIndexProcessor byTime("by_time", &Renamed::at);
  SUBCASE("as a rename, which its index follows") {
    for (int opening = 0; opening < 2; ++opening) {
      const auto renamed =
          valueOf(openAs<Renamed>(fixture, byTime, Migration().renameField("time", "at")));
      CHECK(entriesOf(renamed.query(Query::withKey("A").over(byTime, 2, {}))) ==
            R"("A": {at: 2, name: "y"})");
    }
  }
  SUBCASE("as a removal") {
    const Migration partly = Migration().dropIndex("by_time").removeField("time");
    CHECK_ERROR(openAs<Renamed>(fixture, partly), kFailedPrecondition, "\"price\" is gone");
    const auto renamed =
        valueOf(openAs<Renamed>(fixture, partly.removeField("price").removeField("volume")));
    CHECK(entriesOf(renamed.query(Query::withNoBounds())) == R"("A": {at: 0, name: "y"})");
  }
}

MIRROR_TEST_CASE("a new index needs a fill only while some row is left") {
  storeTicks(fixture);
  REQUIRE_OK(openTicks(fixture, kByTime).apply({{"A", std::nullopt}, {"B", std::nullopt}}));
  CHECK_ERROR(openAs<Tick>(fixture, kByTime, kByName), kFailedPrecondition, "has data");
  REQUIRE_OK(openTicks(fixture, kByTime).clear());

  const RangeIndexProcessor byPrice("by_price", &Tick::price);
  REQUIRE_OK(openTicks(fixture, kByTime, kByName, byPrice).put("A", {9, "new"}));
  const Ticks ticks = openTicks(fixture, kByTime, kByName, byPrice);
  CHECK(rowsOf(ticks.query(everyKey().over(byPrice))) == "A@9");
  CHECK(rowsOf(ticks.query(everyKey().by(kByName))) == "A@9");
  REQUIRE_OK(ticks.verify());
}

MIRROR_TEST_CASE("a new index is filled from a history or from the latest values") {
  storeTicks(fixture);
  const RangeIndexProcessor byPrice("by_price", &Tick::price);
  const RangeIndexProcessor fromNow("from_now", &Tick::time);
  std::vector<std::string> finished;
  const Migration migration =
      Migration()
          .fillFromHistory("by_price", "by_time")
          .fillFromLatest("from_now")
          .fillFromLatest("by_name")
          .dropIndex("by_time")
          .withProgress([&](const ProgressReport& report) {
            if (report.done == report.total)
              finished.push_back(fmt::format("{} {}", report.subject, report.total));
          });
  for (int opening = 0; opening < 2; ++opening) {
    const Ticks ticks = openTicks(fixture, byPrice, fromNow, kByName, migration);
    CHECK(finished == std::vector<std::string>{"by_price 3", "from_now 1", "by_name 1"});
    CHECK(namesOf(ticks.query(everyKey().over(byPrice))) == "y x z");
    CHECK(namesOf(ticks.query(everyKey().over(fromNow))) == "y");
    CHECK(namesOf(ticks.query(everyKey().by(kByName))) == "y");
    CHECK_ERROR(ticks.count(everyRow()), kInvalidArgument, "no range index named \"by_time\"");
  }
  const Ticks ticks = openTicks(fixture, byPrice, fromNow, kByName);
  REQUIRE_OK(ticks.put("A", {4, "w", 8}));
  CHECK(namesOf(ticks.query(everyKey().over(byPrice))) == "y w x z");
  CHECK(namesOf(ticks.query(everyKey().by(kByName))) == "w");
}

MIRROR_TEST_CASE("an index is rebuilt from itself with other options") {
  putAt(openTicks(fixture, kByTime), "A", {1, 2, 1, 1});
  const Migration rebuild = Migration().dropIndex("by_time").fillFromHistory("by_time", "by_time");
  CHECK(rowsOf(openTicks(fixture, kByTime.withReplacement(), rebuild).query(everyRow())) ==
        "A@1 A@2");
}

MIRROR_TEST_CASE("a value that the new index refuses leaves the mirror as it was") {
  storeTicks(fixture);
  REQUIRE_OK(openTicks(fixture, kByTime).put("C", {4, "", std::nan("")}));
  CHECK_ERROR(openAs<Tick>(fixture, RangeIndexProcessor("by_price", &Tick::price),
                           Migration().fillFromHistory("by_price", "by_time").dropIndex("by_time")),
              kInvalidArgument, "filling index \"by_price\": NaN");
  CHECK(rowsOf(openTicks(fixture, kByTime).query(everyRow())) == "A@1 A@2 B@3 C@4");
}

MIRROR_TEST_CASE("a migration that fails at any write is whole or absent, and can be repeated") {
  const RangeIndexProcessor byPrice("by_price", &Tick::price);
  const Migration migration =
      Migration().fillFromHistory("by_price", "by_time").dropIndex("by_time");
  int undone = 0;
  for (std::uint64_t nth = 1;; ++nth) {
    CAPTURE(nth);
    storeTicks(fixture);
    const auto failing = std::make_shared<FailingStore>(fixture.store());
    failing->failWrite(nth);
    const absl::Status status =
        Ticks::open(failing, "ticks", fixture.options(), byPrice, migration).status();
    if (!failing->hasFailed()) break;
    CHECK_ERROR(status, kResourceExhausted, "disk is full");
    if (const auto old = openAs<Tick>(fixture, kByTime); old.ok()) {
      CHECK(namesOf(old->query(everyRow())) == "x y z");
      ++undone;
    }
    CHECK(namesOf(openTicks(fixture, byPrice, migration).query(everyKey().over(byPrice))) ==
          "y x z");
    REQUIRE_OK(dropMirror(fixture.store(), "ticks"));
  }
  CHECK(undone >= 3);
}

MIRROR_TEST_CASE("a dropped mirror frees its name for any type") {
  storeTicks(fixture);
  const Ticks other = valueOf(Ticks::open(fixture.store(), "other"));
  putAt(other, "A", {1});
  CHECK_ERROR(dropMirror(fixture.store(), "other"), kFailedPrecondition,
              "it is open; destroy every");
  CHECK_ERROR(dropMirror(fixture.store(), "tick"), kNotFound, "\"tick\"");
  SUBCASE("at once") { REQUIRE_OK(dropMirror(fixture.store(), "ticks")); }
  SUBCASE("after a failure midway") {
    const auto failing = std::make_shared<FailingStore>(fixture.store());
    failing->failWrite(2);
    CHECK_ERROR(dropMirror(failing, "ticks"), kResourceExhausted, "disk is full");
  }
  const auto names = valueOf(openAs<std::string>(fixture));
  CHECK(valueOf(names.get("A")) == std::nullopt);
  CHECK(names.position() == Position());
  CHECK(rowsOf(other.query(everyKey())) == "A@1");
  for (const auto& [key, value] : valueOf(contentsOf(*fixture.store())))
    CHECK(value.find("by_time") == std::string::npos);
}

}  // namespace
}  // namespace rangeline::testing::schema_test
