#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "mirror/ticks.hpp"
#include "store/contents.hpp"
#include "support/failing_store.hpp"
#include "support/traces.hpp"

namespace rangeline::testing::erase_test {
namespace {

using std::nullopt;

const RangeIndexProcessor kArchive("archive", &Tick::time);

/// Letters that do not compress, so that a search of the files would find them.
std::string noise(std::size_t letters, std::uint32_t seed) {
  std::mt19937 random(seed);
  std::string text(letters, ' ');
  for (char& letter : text) letter = static_cast<char>('a' + random() % 26);
  return text;
}

std::uint64_t bytesTaken(const MirrorFixture& fixture) {
  if (!fixture.folder()) return valueOf(fixture.store()->approximateBytes("", "\xff"));
  std::uint64_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(*fixture.folder()))
    bytes += file.file_size();
  return bytes;
}

/// A@1 A@2 A@5, B@1 B@3.
Ticks openTwoHistories(const MirrorFixture& fixture) {
  Ticks ticks = openTicks(fixture, kByTime, kArchive, kByName);
  putAt(ticks, "A", {1, 2, 5});
  putAt(ticks, "B", {1, 3});
  return ticks;
}

MIRROR_TEST_CASE("eraseAll with over removes history from that index alone") {
  std::string left;
  {
    const Ticks ticks = openTwoHistories(fixture);
    const TickQuery old = everyKey().over(kByTime, nullopt, 3);
    SUBCASE("all of it") {
      CHECK(valueOf(ticks.eraseAll(old)) == 4);
      left = "A@5";
    }
    SUBCASE("sparing each key's last row") {
      CHECK(valueOf(ticks.eraseAll(old, Spare::kLastRow)) == 3);
      left = "A@5 B@3";
    }
    SUBCASE("sparing each key's last row in the range") {
      CHECK(valueOf(ticks.eraseAll(old, Spare::kLastRowInRange)) == 2);
      left = "A@2 A@5 B@3";
    }
    SUBCASE("by filter, order and limit") {
      const auto isOdd = [](const std::string&, const Tick& tick) { return tick.time % 2 == 1; };
      CHECK(valueOf(ticks.eraseAll(
                everyRow().where(isOdd).orderedByRange().withDescendingRange().withLimit(3))) == 3);
      left = "A@2 B@1";
    }
    CHECK(rowsOf(ticks.query(everyRow())) == left);
  }
  fixture.reopen();
  const Ticks ticks = openTicks(fixture, kByTime, kArchive, kByName);
  CHECK(rowsOf(ticks.query(everyRow())) == left);
  CHECK(rowsOf(ticks.query(everyKey().over(kArchive))) == "A@1 A@2 A@5 B@1 B@3");
  CHECK(rowsOf(ticks.query(everyKey())) == "A@5 B@3");
}

MIRROR_TEST_CASE("eraseAll without over deletes keys as erase does") {
  const Ticks ticks = openTwoHistories(fixture);
  REQUIRE_OK(ticks.put("C", {7, "x"}));
  CHECK(valueOf(ticks.eraseAll(TickQuery::withUpperBound("A"))) == 1);
  CHECK(valueOf(ticks.eraseAll(TickQuery::withKeys({"A", "Z"}))) == 0);
  CHECK(valueOf(ticks.eraseAll(everyKey().by(kByName, "x", "x"))) == 1);
  CHECK(keysOf(ticks.query(everyKey())) == "B");
  CHECK(keysOf(ticks.query(everyKey().by(kByName))) == "B");
  CHECK(valueOf(ticks.count(everyRow())) == 6);
}

MIRROR_TEST_CASE("eraseAll leaves what is written while it runs") {
  const Ticks ticks = openTwoHistories(fixture);
  bool hasWritten = false;
  const auto writeOnce = [&](const std::string&, const Tick&) {
    if (!std::exchange(hasWritten, true)) putAt(ticks, "A", {2});
    return true;
  };
  SUBCASE("of a history") {
    CHECK(valueOf(ticks.eraseAll(everyRow().where(writeOnce))) == 5);
    CHECK(rowsOf(ticks.query(everyRow())) == "A@2");
  }
  SUBCASE("of the keys") {
    CHECK(valueOf(ticks.eraseAll(everyKey().where(writeOnce))) == 1);
    CHECK(rowsOf(ticks.query(everyKey())) == "A@2");
  }
}

MIRROR_TEST_CASE("a null cutoff cannot wipe a table") {
  const Ticks ticks = openTwoHistories(fixture);
  const Contents before = valueOf(contentsOf(*fixture.store()));
  const std::optional<std::int64_t> cutoff;
  for (const TickQuery& query : std::vector<TickQuery>{
           everyKey(), TickQuery::withUpperBound(nullptr), TickQuery::withPrefix(""),
           everyKey().withLimit(9), everyKey().by(kByName), everyKey().asOf(kByTime, cutoff),
           everyKey().over(kByTime, nullopt, exclusive(cutoff))}) {
    CAPTURE(textOf(query));
    CHECK_ERROR(ticks.eraseAll(query), kInvalidArgument, "call clear()");
  }
  CHECK_ERROR(ticks.eraseAll(TickQuery::withKey("A"), Spare::kLastRow), kInvalidArgument,
              "add over");
  const Position ahead = Position().withOffset("t", 0, 1);
  const TickQuery early = TickQuery::withKey("A").withPositionBound(ahead);
  CHECK_ERROR(ticks.eraseAll(early), kUnavailable, "\"t\"/0: 1");
  CHECK_ERROR(ticks.eraseAll(early.over(kByTime)), kUnavailable, "\"t\"/0: 1");
  CHECK(valueOf(contentsOf(*fixture.store())) == before);
}

TEST_CASE_TEMPLATE("eraseAll works in steps, and can be repeated after a failure", Fixture,
                   RANGELINE_STORES) {
  constexpr std::uint64_t kKeys = 4200;
  Fixture fixture;
  // Raising the format would otherwise be the first write.
  REQUIRE_OK(valueOf(Ticks::open(fixture.store(), "other", kByName)).put("a", {}));
  TickQuery doomed = TickQuery::withLowerBound("1");
  SUBCASE("keys") {}
  SUBCASE("history") { doomed = doomed.over(kByTime); }
  {
    const auto failing = std::make_shared<FailingStore>(fixture.store());
    const Ticks ticks = valueOf(Ticks::open(failing, "ticks", kByTime));
    std::vector<TickRecord> records;
    for (std::uint64_t key = 0; key <= kKeys; ++key) records.push_back({textOf(key), Tick{}});
    REQUIRE_OK(ticks.apply(records));
    failing->failWrite(2);
    CHECK_ERROR(ticks.eraseAll(doomed), kResourceExhausted, "disk is full");
  }
  fixture.reopen();
  const Ticks ticks = valueOf(Ticks::open(fixture.store(), "ticks", kByTime));
  const std::uint64_t left = valueOf(ticks.count(doomed));
  CHECK((left > 0 && left < kKeys));
  CHECK(valueOf(ticks.eraseAll(doomed)) == left);
  CHECK(valueOf(ticks.count(doomed)) == 0);
  CHECK(rowsOf(ticks.query(TickQuery::withKey("0").over(kByTime))) == "0@0");
}

MIRROR_TEST_CASE("clear empties every index, and leaves the position and other mirrors") {
  const Ticks other = valueOf(Ticks::open(fixture.store(), "other", fixture.options()));
  putAt(other, "A", {1});
  {
    const Ticks ticks = openTwoHistories(fixture);
    REQUIRE_OK(ticks.apply({{"B", nullopt, Origin{"t", 0, 4}}}));
    REQUIRE_OK(ticks.clear());
    putAt(ticks, "A", {9});
  }
  const Ticks ticks = openTicks(fixture, kByTime, kArchive, kByName);
  for (const TickQuery& query : std::vector<TickQuery>{
           everyKey(), everyRow(), everyKey().over(kArchive), everyKey().by(kByName)})
    CHECK(rowsOf(ticks.query(query)) == "A@9");
  CHECK(ticks.position().offset("t", 0) == 4);
  CHECK(rowsOf(other.query(everyKey())) == "A@1");
}

MIRROR_TEST_CASE("after purge and compact, a key's bytes are in no file") {
  const std::string name = noise(40, 1);
  const std::string key = noise(40, 2);
  std::optional<Ticks> ticks = openTwoHistories(fixture);
  const auto reopen = [&] {
    ticks.reset();
    fixture.reopen();
    ticks = openTicks(fixture, kByTime, kArchive, kByName);
  };
  const auto putSecret = [&] {
    REQUIRE_OK(ticks->apply({{key, Tick{1, name}}, {key, Tick{2, name}}}));
  };
  SUBCASE("just written") { putSecret(); }
  SUBCASE("compacted") {
    REQUIRE_OK(ticks->compact());
    putSecret();
    REQUIRE_OK(ticks->compact());
  }
  SUBCASE("erased, and reopened") {
    reopen();
    putSecret();
    REQUIRE_OK(ticks->erase(key));
    reopen();
  }
  REQUIRE(!tracesOf(fixture, key).empty());
  REQUIRE(!tracesOf(fixture, name).empty());

  REQUIRE_OK(ticks->purge({key}));
  CHECK(rowsOf(ticks->query(everyRow())) == "A@1 A@2 A@5 B@1 B@3");
  CHECK(keysOf(ticks->query(everyKey().by(kByName))) == "A B");
  REQUIRE_OK(ticks->compact());
  CHECK(tracesOf(fixture, key).empty());
  CHECK(tracesOf(fixture, name).empty());
}

MIRROR_TEST_CASE("space comes back") {
  constexpr std::size_t kRows = 100;
  constexpr std::size_t kRowBytes = 10'000;
  std::optional<Ticks> ticks = openTicks(fixture, kByTime);
  std::vector<TickRecord> records;
  records.reserve(kRows);
  for (std::uint32_t row = 0; row < kRows; ++row)
    records.push_back({"A", Tick{row, noise(kRowBytes, row)}});
  REQUIRE_OK(ticks->apply(records));
  std::vector<std::uint64_t> stepsLeft;
  REQUIRE_OK(ticks->compact(
      [&](const ProgressReport& report) { stepsLeft.push_back(report.total - report.done); }));
  CHECK(stepsLeft == std::vector<std::uint64_t>{3, 2, 1, 0});
  const std::uint64_t full = bytesTaken(fixture);
  CHECK(valueOf(ticks->stats()).storedBytes > kRows * kRowBytes / 2);

  SUBCASE("after eraseAll") {
    CHECK(valueOf(ticks->eraseAll(everyKey().over(kByTime, 1, {}))) == 99);
  }
  SUBCASE("after clear") { REQUIRE_OK(ticks->clear()); }
  SUBCASE("after dropping the index") {
    ticks.reset();
    ticks = openTicks(fixture, Migration().dropIndex("by_time"));
  }
  SUBCASE("after dropping the mirror") {
    ticks.reset();
    REQUIRE_OK(dropMirror(fixture.store(), "ticks"));
  }
  CHECK(bytesTaken(fixture) < full / 10);
}

}  // namespace
}  // namespace rangeline::testing::erase_test
