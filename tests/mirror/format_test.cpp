#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "mirror/ticks.hpp"
#include "rangeline/engine/catalog/catalog.hpp"
#include "rangeline/gateway/tiers.hpp"
#include "support/every_type.hpp"
#include "support/failing_store.hpp"

// format1/store is a LevelDB folder as release 1.0.0 wrote it, and format1/contents.txt is what
// it holds. format2/store is that folder after `applyPackedBatch`. format3/store is what
// `writePagedStore` wrote when that format was new. None of them ever changes.

namespace rangeline::testing::format_test {
namespace {

namespace fs = std::filesystem;
using every_type::Key;
using every_type::keyAt;
using every_type::Value;
using every_type::valueAt;
using TickTiers = Tiers<std::string, Tick, std::int64_t>;

fs::path committed(int format = 1) {
  return fs::path(__FILE__).parent_path() / fmt::format("format{}", format);
}

/// What `Tick` was at first.
struct OldTick {
  std::string label;
  int lot = 0;
  std::int64_t time = 0;
};
RANGELINE_FIELDS(OldTick, label, lot, time);

constexpr MirrorOptions kOptions{.chunkRows = 16};
constexpr int kSealedRows = 19;
constexpr int kRows = 21;

const RangeIndexProcessor kAll("all", &Value::time);
const auto kNewest = RangeIndexProcessor("newest", &Value::time).withReplacement().withVersion(3);
const auto kNamed = RangeIndexProcessor("named", [](const Value& value) { return value.price; })
                        .withReplacement(&Value::name)
                        .withPurgeOnDelete();
const SecondaryIndexProcessor kPriced("priced", &Value::price);
const FlatRangeProcessor<std::string, Tick, std::int64_t> kFlat("flat", &Tick::time);

/// All of the store's mirrors, as they are declared today.
struct Mirrors {
  explicit Mirrors(const std::shared_ptr<Store>& store, const Migration& migration = {})
      : wide(valueOf(
            Mirror<Key, Value>::open(store, "wide", kOptions, kAll, kNewest, kNamed, kPriced,
                                     PointIndexProcessor<Value>().withLatestBy(&Value::time)))),
        ticks(valueOf(Ticks::open(store, "ticks", kOptions, kByTime, kByName, kFlat, Changelog(),
                                  migration))),
        history(valueOf(Ticks::open(store, "history", kOptions, kByTime))),
        coded(valueOf(Ticks::open(store, "coded", kOptions, kByTime,
                                  useKeyCodec(KeyCodec<std::string>()),
                                  useValueCodec(ValueCodec<Tick>())))),
        tiers(valueOf(TickTiers::open(ticks, history, kByTime))) {}

  Mirror<Key, Value> wide;
  Ticks ticks;
  Ticks history;
  Ticks coded;
  TickTiers tiers;
};

void writeOldTicks(const std::shared_ptr<Store>& store) {
  const auto old = valueOf(Mirror<std::string, OldTick>::open(
      store, "ticks", kOptions, RangeIndexProcessor("by_time", &OldTick::time),
      SecondaryIndexProcessor("by_lot", &OldTick::lot), Changelog()));
  for (std::int64_t time = -2; time < 6; ++time) {
    REQUIRE_OK(old.apply({{time < 2 ? "early" : "old", OldTick{"label " + textOf(time), 7, time},
                           Origin{"ticks", 0, time + 2}}}));
  }
}

void writeStore(const fs::path& folder) {
  const std::shared_ptr<Store> store = valueOf(LevelDbStore::open(folder));
  REQUIRE_OK(Ticks::open(store, "dropped", kOptions, kByTime));
  REQUIRE_OK(dropMirror(store, "dropped"));
  writeOldTicks(store);
  const auto [wide, ticks, history, coded, tiers] =
      Mirrors(store, Migration()
                         .renameField("label", "name")
                         .removeField("lot")
                         .dropIndex("by_lot")
                         .fillFromLatest("by_name")
                         .fillFromHistory("flat", "by_time"));
  for (int n = 0; n < kSealedRows; ++n) REQUIRE_OK(wide.put(keyAt(0), valueAt(n)));
  REQUIRE_OK(wide.apply({{keyAt(1), valueAt(1)}, {keyAt(2), valueAt(2)}}));
  REQUIRE_OK(ticks.apply({{"new", Tick{9, "nine", 0.5, 90}, Origin{"ticks", 0, 20}},
                          {"secret", Tick{9, "purged"}, Origin{"reset", 1, 5}}}));
  REQUIRE_OK(ticks.purge({"secret"}));
  REQUIRE_OK(tiers.rollOver(1));
  REQUIRE_OK(coded.put("sealed", {1, "one", 1.5, 10}));
  REQUIRE_OK(wide.compact());
  REQUIRE_OK(ticks.compact());
  REQUIRE_OK(coded.compact());

  // The rest stays in the journals, and in LevelDB's log.
  for (int n = kSealedRows; n < kRows; ++n) REQUIRE_OK(wide.put(keyAt(0), valueAt(n)));
  REQUIRE_OK(wide.apply({{keyAt(1), valueAt(0)}, {keyAt(1), valueAt(3)}, {keyAt(1), valueAt(1)}}));
  REQUIRE_OK(wide.erase(keyAt(2)));
  REQUIRE_OK(ticks.resetTopic("reset"));
  REQUIRE_OK(ticks.apply({{"new", Tick{0, "late", -1.25}, Origin{"ticks", 3, 1}},
                          {"early", std::nullopt, Origin{"ticks", 3, 1}}}));
  REQUIRE_OK(coded.put("unsealed", {2, "two"}));
}

std::string describeAll(const std::shared_ptr<Store>& store) {
  std::string text;
  for (const std::string& name : valueOf(listMirrors(store))) {
    const MirrorDescription mirror = valueOf(describeMirror(store, name));
    text += fmt::format("mirror {} at {}, with {} keys and {} unsealed rows\n  key {}\n", name,
                        mirror.position, mirror.stats.keys, mirror.stats.tailRows, mirror.keyType);
    for (const auto& [field, type] : mirror.fields)
      text += fmt::format("  field \"{}\" {}\n", field, type);
    text += fmt::format("  keeps {}\n", mirror.pointIndex);
    for (const auto& [index, kind] : mirror.indexes) text += fmt::format("  {}: {}\n", index, kind);
  }
  return text;
}

/// Each row as the numbers that `keyAt` and `valueAt` make it of, which it must equal in full.
std::string numbersOf(Cursor<Key, Value>&& rows) {
  return joined(rows, [](const Key& key, const Value& value) {
    const int keyNumber = std::get<0>(key).back() - 'A';
    const auto number = static_cast<int>(value.code.timestamp);
    CHECK((key == keyAt(keyNumber)));
    CHECK((value == valueAt(number)));
    return fmt::format("{}:{}", keyNumber, number);
  });
}

std::string readWide(const Mirror<Key, Value>& wide) {
  const auto all = RangeQuery<Key, Value>::withNoBounds();
  const auto prices = valueOf(wide.aggregate(all.over(kAll), &Value::price));
  return fmt::format(
      "wide, as key:value in the numbers of every_type.hpp\n  current {}\n  all {}\n  newest {}\n"
      "  named {}\n  priced {}\n  {} prices from {} to {} add up to {}\n",
      numbersOf(wide.query(all)), numbersOf(wide.query(all.over(kAll))),
      numbersOf(wide.query(all.over(kNewest))), numbersOf(wide.query(all.over(kNamed))),
      numbersOf(wide.query(all.by(kPriced, std::nullopt, std::nullopt))), prices.count(),
      prices.min().value(), prices.max().value(), prices.sum());
}

std::string readTicks(const Mirrors& mirrors) {
  std::string text;
  const auto add = [&](const char* title, const Ticks& mirror, const TickQuery& query) {
    text += fmt::format("{}, {}\n", mirror.name(), title);
    for (const auto& [key, tick] : mirror.query(query))
      text += fmt::format("  {} {}\n", key, detail::show(tick));
  };
  for (const Ticks& mirror : {mirrors.ticks, mirrors.history, mirrors.coded}) {
    add("current", mirror, everyKey());
    add("by_time", mirror, everyRow());
  }
  add("by_name", mirrors.ticks, everyKey().by(kByName, std::nullopt, std::nullopt));
  text += fmt::format("tiers meet at {}\nticks, flat\n", mirrors.tiers.boundary().value());
  const IndexReader flat = valueOf(mirrors.ticks.snapshot().entriesOf(kFlat));
  for (const std::string key : {"early", "new", "old", "secret"}) {
    for (const Tick& tick : valueOf(kFlat.history(flat, key)))
      text += fmt::format("  {} {}\n", key, detail::show(tick));
  }
  text += "ticks, changelog\n";
  auto changes = valueOf(subscribe(mirrors.ticks, everyKey(), {.start = Start::oldest()}));
  while (const auto change = valueOf(changes.poll())) {
    const Origin origin = change->origin.value();
    text += fmt::format("  {}/{}/{} {}\n", origin.topic, origin.partition, origin.offset, *change);
  }
  return text;
}

std::string readAll(const Mirrors& mirrors) {
  CHECK_OK(mirrors.wide.verify());
  for (const Ticks& mirror : {mirrors.ticks, mirrors.history, mirrors.coded})
    CHECK_OK(mirror.verify());
  return readWide(mirrors.wide) + readTicks(mirrors);
}

/// Opening a folder changes its files, so the tests open a copy.
void copyStore(const fs::path& from, const fs::path& to) {
  fs::copy(from, to);
  for (const fs::path& file : fs::directory_iterator(to))
    fs::permissions(file, fs::perms::owner_write, fs::perm_options::add);
}

/// Sealing must change no answer.
std::string contentsOf(const std::shared_ptr<Store>& store) {
  const std::string schemas = describeAll(store);
  const Mirrors mirrors(store);
  CHECK(describeAll(store) == schemas);
  const std::string rows = readAll(mirrors);
  REQUIRE_OK(mirrors.wide.compact());
  REQUIRE_OK(mirrors.ticks.compact());
  CHECK(readAll(mirrors) == rows);
  return schemas + rows;
}

std::string textIn(const fs::path& file) {
  std::stringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

std::string expectedContents() { return textIn(committed() / "contents.txt"); }

/// The format that a folder's marker names, and then that of its catalog.
std::string formatsOf(const fs::path& folder, const Store& store) {
  return textIn(folder / "RANGELINE") +
         textOf(valueOf(detail::CatalogHeader::read(*store.snapshot())).format);
}

constexpr int kPackedRows = 25;

Mirror<Key, Value> openPacked(const std::shared_ptr<Store>& store) {
  return valueOf(Mirror<Key, Value>::open(store, "packed", kAll, kNamed, Changelog()));
}

absl::Status applyPackedBatch(const Mirror<Key, Value>& packed) {
  std::vector<Record<Key, Value>> records;
  for (int n = 0; n < kPackedRows; ++n) {
    for (int key = 1; key < 4; ++key)
      records.push_back({keyAt(key), std::nullopt, Origin{"packed", 0, n}});
    records.push_back({keyAt(0), valueAt(n % kRows), Origin{"packed", 0, n}});
  }
  return packed.apply(records);
}

/// Checks that the store has all of the packed batch or none.
void checkPacked(const std::shared_ptr<Store>& store, bool hasBatch) {
  const Mirror<Key, Value> packed = openPacked(store);
  CHECK_OK(packed.verify());
  const auto rows = RangeQuery<Key, Value>::withNoBounds().over(kAll);
  CHECK(numbersOf(packed.query(rows)).empty() == !hasBatch);
  CHECK(valueOf(packed.count(rows)) == (hasBatch ? kPackedRows : 0));
}

/// Checks that the store has all that format2/store has. It seals, and so raises the format.
void checkUpgraded(const std::shared_ptr<Store>& store) {
  checkPacked(store, true);
  REQUIRE_OK(dropMirror(store, "packed"));
  CHECK(contentsOf(store) == expectedContents());
}

TEST_CASE(
    "the committed store of format 1 opens with its contents, and reading does not raise it") {
  const TempFolder folder;
  copyStore(committed() / "store", folder.path());
  const auto store = valueOf(LevelDbStore::open(folder.path()));
  CHECK(expectedContents().ends_with(readAll(Mirrors(store))));
  CHECK(formatsOf(folder.path(), *store) == "rangeline format 1\n1");
  // This seals.
  CHECK(contentsOf(store) == expectedContents());
  CHECK(formatsOf(folder.path(), *store) == "rangeline format 3\n3");
}

TEST_CASE("the steps that wrote that store still give those contents") {
  const TempFolder folder;
  writeStore(folder.path());
  CHECK(contentsOf(valueOf(LevelDbStore::open(folder.path()))) == expectedContents());
}

TEST_CASE("the committed store of format 2 opens with its contents, and so does its backup") {
  const TempFolder folder;
  const TempFolder backupFolder;
  copyStore(committed(2) / "store", folder.path());
  const auto store = valueOf(LevelDbStore::open(folder.path()));
  const auto backup = valueOf(LevelDbStore::open(backupFolder.path()));
  REQUIRE_OK(backUp(store, backup));
  CHECK(formatsOf(backupFolder.path(), *backup) == "rangeline format 2\n2");
  checkUpgraded(store);
  checkUpgraded(backup);
}

/// Its keys are numbers, and fill several pages.
Mirror<int, Tick> openPaged(const std::shared_ptr<Store>& store) {
  return valueOf(Mirror<int, Tick>::open(store, "paged", kOptions, kByTime, kByName));
}

Tick pagedTick(int key, int round) { return {round, textOf((key + round) % 7), key / 4.0}; }

/// All that format2/store has, but in pages, and one more mirror. That one's journal has moves, and
/// steps that each seal one tail.
void writePagedStore(const fs::path& folder) {
  writeStore(folder);
  const auto store = valueOf(LevelDbStore::open(folder));
  REQUIRE_OK(applyPackedBatch(openPacked(store)));
  const Mirror<int, Tick> paged = openPaged(store);
  for (int key = -20; key < 80; ++key) REQUIRE_OK(paged.put(key, pagedTick(key, 21)));
  REQUIRE_OK(paged.compact());
  const std::uint64_t steps = paged.metrics().sealSteps;
  for (int key = -20; key < 0; ++key) REQUIRE_OK(paged.erase(key));
  for (int round = 22; round < 60; ++round) REQUIRE_OK(paged.put(79, pagedTick(79, round)));
  for (int key = 0; key < 70; key += 10) REQUIRE_OK(paged.put(key, pagedTick(key, 22)));
  REQUIRE(paged.metrics().sealSteps >= steps + 2);
}

void checkPaged(const Mirror<int, Tick>& paged) {
  CHECK_OK(paged.verify());
  std::string current;
  std::map<std::string, std::string> keysByName;
  for (int key = 0; key < 80; ++key) {
    const Tick tick = pagedTick(key, key == 79 ? 59 : key < 70 && key % 10 == 0 ? 22 : 21);
    CHECK((valueOf(paged.get(key)) == tick));
    current += " " + textOf(key);
    keysByName[tick.name] += " " + textOf(key);
  }
  const auto all = RangeQuery<int, Tick>::withNoBounds();
  CHECK(" " + keysOf(paged.query(all)) == current);
  for (const auto& [name, keys] : keysByName)
    CHECK(" " + keysOf(paged.query(all.by(kByName, name))) == keys);
  const auto times = valueOf(paged.aggregate(all.over(kByTime), &Tick::time));
  CHECK(times.count() == 100 + 38 + 7);
  CHECK(times.sum() == 100 * 21 + 19 * (22 + 59) + 7 * 22);
}

TEST_CASE("the committed store of format 3 opens with its contents") {
  const TempFolder folder;
  SUBCASE("as it was committed") { copyStore(committed(3) / "store", folder.path()); }
  SUBCASE("as its steps write it today") { writePagedStore(folder.path()); }
  const auto store = valueOf(LevelDbStore::open(folder.path()));
  CHECK(formatsOf(folder.path(), *store) == "rangeline format 3\n3");
  {
    const Mirror<int, Tick> paged = openPaged(store);
    CHECK(paged.metrics().journalBytes > 0);
    checkPaged(paged);
    REQUIRE_OK(paged.compact());
    checkPaged(paged);
  }
  REQUIRE_OK(dropMirror(store, "paged"));
  checkUpgraded(store);
}

TEST_CASE("write a store of format 3 to the working folder" * doctest::skip()) {
  REQUIRE(!fs::exists("store"));
  writePagedStore("store");
  fs::remove("store/LOCK");
}

TEST_CASE("a move in a secondary index raises the format, and a put that has none does not") {
  const TempFolder folder;
  const auto store = valueOf(LevelDbStore::open(folder.path()));
  putAt(valueOf(Ticks::open(store, "plain", kByTime)), "a", {1});
  const Ticks named = valueOf(Ticks::open(store, "named", kByName));
  CHECK(formatsOf(folder.path(), *store) == "rangeline format 1\n1");
  putAt(named, "a", {1});
  CHECK(formatsOf(folder.path(), *store) == "rangeline format 3\n3");
}

TEST_CASE("a kill at any step of raising the format leaves a store that opens whole") {
  const TempFolder folder;
  copyStore(committed() / "store", folder.path());
  const auto killAt = [&](std::uint64_t write, FailedBatch batch) {
    const auto failing = std::make_shared<FailingStore>(valueOf(LevelDbStore::open(folder.path())));
    const Mirror<Key, Value> packed = openPacked(failing);
    failing->failWrite(write, batch);
    CHECK_ERROR(applyPackedBatch(packed), kResourceExhausted, FailingStore::kMessage);
  };
  std::string formats = "rangeline format 2\n2";
  bool hasBatch = false;
  SUBCASE("while the marker is written") {
    killAt(1, FailedBatch::kAbsent);
    std::ofstream(folder.path() / "RANGELINE.tmp") << "rangeline for";
    formats = "rangeline format 1\n1";
  }
  SUBCASE("after the marker") {
    killAt(1, FailedBatch::kAbsent);
    std::ofstream(folder.path() / "RANGELINE") << "rangeline format 2\n";
    formats = "rangeline format 2\n1";
  }
  SUBCASE("after the catalog's header") { killAt(1, FailedBatch::kPresent); }
  SUBCASE("after the first packed entry") {
    killAt(2, FailedBatch::kPresent);
    hasBatch = true;
  }

  const auto store = valueOf(LevelDbStore::open(folder.path()));
  CHECK(formatsOf(folder.path(), *store) == formats);
  checkPacked(store, hasBatch);
  REQUIRE_OK(applyPackedBatch(openPacked(store)));
  CHECK(formatsOf(folder.path(), *store) == "rangeline format 2\n2");
  checkUpgraded(store);
}

}  // namespace
}  // namespace rangeline::testing::format_test
