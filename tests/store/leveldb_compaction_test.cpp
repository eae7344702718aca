#include <doctest/doctest.h>

#include <atomic>
#include <filesystem>
#include <string>
#include <vector>

#include "rangeline/store/detail/leveldb_tables.hpp"
#include "rangeline/store/leveldb_store.hpp"
#include "store/contents.hpp"
#include "store/leveldb_files.hpp"
#include "support/status.hpp"
#include "support/stores.hpp"

namespace rangeline::testing::leveldb_compaction_test {
namespace {

using namespace leveldb_files;

TEST_CASE("LevelDbStore: a compaction that cannot make its files says so") {
  for (const char* extension : {".log", ".ldb"}) {
    const TempFolder folder;
    std::atomic<bool> armed = false;
    HookedEnv env(failing(armed, "create", extension));
    const auto store = open(folder.path(), {.env = &env});
    REQUIRE_OK(store->write({{"a", "1"}}));
    armed = true;
    CHECK_ERROR(store->compact("a", "z"), kResourceExhausted, extension);
    store->close();
    CHECK(valueOf(contentsOf(*open(folder.path()))) == Contents{{"a", "1"}});
  }
}

TEST_CASE("LevelDbStore: compaction leaves dead entries in no file") {
  const TempFolder folder;
  auto store = open(folder.path());
  const std::string key = "m" + noise(1);
  const StoreBatch fill = {{"a", "1"}, {"k", noise(2)}, {key, noise(3)}, {"n", "bound"}};
  const StoreBatch erase = {{"k", "newer"}, {key, {}}};
  REQUIRE_OK(store->write(fill));
  SUBCASE("written and erased in one memtable") { REQUIRE_OK(store->write(erase)); }
  SUBCASE("erased after reaching a table") {
    REQUIRE_OK(store->compact("a", "z"));
    REQUIRE_OK(store->write(erase));
  }
  SUBCASE("erased before a reopen") {
    REQUIRE_OK(store->write(erase));
    store->close();
    store = open(folder.path());
  }
  SUBCASE("in a file that an older snapshot held") {
    REQUIRE_OK(store->compact("a", "z"));
    const auto snapshot = store->snapshot();
    REQUIRE_OK(store->write(erase));
    REQUIRE_OK(store->compact("k", "n"));
    CHECK(valueOf(snapshot->get(key)) == noise(3));
  }
  SUBCASE("in a file that an iterator held") {
    REQUIRE_OK(store->compact("a", "z"));
    REQUIRE_OK(store->write(erase));
    const auto it = store->snapshot()->iterator();
    REQUIRE_OK(store->compact("k", "n"));
  }
  REQUIRE_FALSE(filesHolding(folder.path(), noise(3)).empty());

  REQUIRE_OK(store->snapshot()->get(key));
  REQUIRE_OK(store->compact("k", "n"));
  CHECK(filesHolding(folder.path(), noise(2)).empty());
  CHECK(filesHolding(folder.path(), noise(3)).empty());
  CHECK(filesHolding(folder.path(), noise(1)).empty());
  CHECK_FALSE(fs::exists(folder.path() / "LOG"));
  CHECK(valueOf(contentsOf(*store)) == Contents{{"a", "1"}, {"k", "newer"}, {"n", "bound"}});
}

TEST_CASE("LevelDbStore: compaction reaches every file in the range, whatever its keys") {
  const TempFolder folder;
  const auto store = open(folder.path());
  const std::vector<std::string> keys = {std::string("b\0", 2), "c\\x00", "d' @ 1 : 1 .. 'a",
                                         "e\n--- level", "f\xff"};
  for (unsigned i = 0; i < keys.size(); ++i) {
    REQUIRE_OK(store->write({{keys[i], noise(i)}, {keys[i], {}}}));
    REQUIRE_OK(store->compact("y", "z"));  // Flushes the memtable, dead entries and all.
    REQUIRE(fileHolding(folder.path(), noise(i)).extension() == ".ldb");
  }
  // The second file seems to be in this range, and no round will ever rewrite it.
  REQUIRE_OK(store->compact("c", "c\x01"));
  REQUIRE_OK(store->compact("a", "g"));
  for (unsigned i = 0; i < keys.size(); ++i) CHECK(filesHolding(folder.path(), noise(i)).empty());
}

TEST_CASE("LevelDbStore: the list of tables is read as LevelDB prints it") {
  const TempFolder folder;
  const auto db = openPlainLevelDb(folder.path());
  const std::string first("\0a\\x41'", 7);
  REQUIRE(db->Put({}, first, "1").ok());
  REQUIRE(db->Put({}, "z\xff\n", "2").ok());
  db->CompactRange(nullptr, nullptr);
  std::string text;
  REQUIRE(db->GetProperty("leveldb.sstables", &text));
  const std::vector<detail::LevelDbTable> tables = detail::parseLevelDbTables(text);
  REQUIRE(tables.size() == 1);
  CHECK(fs::exists(folder.path() / fmt::format("{:06}.ldb", tables[0].number)));
  CHECK(tables[0].level == 2);
  CHECK(tables[0].firstKey == first);
  CHECK(tables[0].lastKey == "z\xff\n");
}

}  // namespace
}  // namespace rangeline::testing::leveldb_compaction_test
