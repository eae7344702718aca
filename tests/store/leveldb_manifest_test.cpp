#include "rangeline/store/detail/leveldb_manifest.hpp"

#include <doctest/doctest.h>
#include <leveldb/db.h>
#include <leveldb/env.h>

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <thread>

#include "store/contents.hpp"
#include "support/stores.hpp"

namespace rangeline::testing::leveldb_manifest_test {
namespace {

using detail::LevelDbLog;

const std::string kSecret = "z is the greatest key, and a secret";

std::string manifestOf(const std::filesystem::path& folder) {
  std::string name;
  std::string bytes;
  REQUIRE(leveldb::ReadFileToString(leveldb::Env::Default(), folder / "CURRENT", &name).ok());
  name.pop_back();
  REQUIRE(leveldb::ReadFileToString(leveldb::Env::Default(), folder / name, &bytes).ok());
  return bytes;
}

bool namesSecret(const std::filesystem::path& folder) {
  return manifestOf(folder).find(kSecret) != std::string::npos;
}

TEST_CASE("MANIFEST: an erased key leaves it at a compaction without readers") {
  OnLevelDb disk;
  REQUIRE_OK(disk.store()->write({{"a", "1"}, {kSecret, "2"}}));
  REQUIRE_OK(disk.store()->sync());
  REQUIRE_OK(disk.store()->write({{kSecret, {}}}));
  {
    const auto reader = disk.store()->snapshot()->iterator();
    REQUIRE_OK(disk.store()->compact("a", kSecret + "!"));
    REQUIRE_OK(reader->seek(""));
    CHECK(reader->value() == "1");
  }
  CHECK(namesSecret(disk.path()));
  REQUIRE_OK(disk.store()->compact("a", "zz"));
  CHECK_FALSE(namesSecret(disk.path()));
  CHECK_ERROR(LevelDbStore::open(disk.path()), kUnavailable, "in use");
  disk.reopen();
  CHECK(valueOf(contentsOf(*disk.store())) == Contents{{"a", "1"}});
}

TEST_CASE("MANIFEST: LevelDB reads the reset of its pointers wherever in a block it falls") {
  const TempFolder folder;
  const auto open = [&] {
    leveldb::Options options;
    options.create_if_missing = true;
    options.paranoid_checks = true;
    leveldb::DB* db = nullptr;
    REQUIRE(leveldb::DB::Open(options, folder.path(), &db).ok());
    return std::unique_ptr<leveldb::DB>(db);
  };
  auto db = open();
  REQUIRE(db->Put({}, kSecret, "1").ok());
  db->CompactRange(nullptr, nullptr);
  REQUIRE(db->Delete({}, kSecret).ok());
  db->CompactRange(nullptr, nullptr);
  db.reset();
  open();
  REQUIRE(namesSecret(folder.path()));

  std::size_t bytes = 0;
  SUBCASE("at once") {}
  SUBCASE("past the end of a block") { bytes = LevelDbLog::kBlockBytes; }
  do {
    REQUIRE(detail::resetCompactionPointers(*leveldb::Env::Default(), folder.path()).ok());
  } while (manifestOf(folder.path()).size() < bytes);
  open();
  CHECK_FALSE(namesSecret(folder.path()));
}

TEST_CASE("MANIFEST: a torn last record is noticed") {
  const std::string first = LevelDbLog::frame("first", 0);
  const std::string log = first + LevelDbLog::frame("second", first.size());
  for (std::size_t size = 0; size <= log.size(); ++size) {
    CHECK(LevelDbLog::endsWithRecord(log.substr(0, size)) ==
          (size == first.size() || size == log.size()));
  }
}

/// Fails to switch to a new MANIFEST, on demand.
struct UnrenamingEnv : leveldb::EnvWrapper {
  UnrenamingEnv() : EnvWrapper(leveldb::Env::Default()) {}
  leveldb::Status RenameFile(const std::string& from, const std::string& to) override {
    return fails ? leveldb::Status::IOError(to, "refused") : target()->RenameFile(from, to);
  }
  bool fails = false;
};

TEST_CASE("MANIFEST: a failure to renew it is reported, and loses nothing") {
  const TempFolder folder;
  UnrenamingEnv env;
  const auto store = valueOf(LevelDbStore::open(folder.path(), {.env = &env}));
  REQUIRE_OK(store->write({{"a", "1"}}));
  env.fails = true;
  CHECK_ERROR(store->compact("a", "b"), kInternal, "refused");
  CHECK_ERROR(store->snapshot()->get("a"), kInternal, "reopen the store");
  CHECK_ERROR(store->snapshot()->iterator()->seek("a"), kInternal, "reopen the store");
  CHECK_ERROR(store->write({{"a", "2"}}), kInternal, "reopen the store");
  store->close();
  CHECK(valueOf(contentsOf(*valueOf(LevelDbStore::open(folder.path())))) == Contents{{"a", "1"}});
}

TEST_CASE("MANIFEST: reads and writes go on around its renewal") {
  const OnLevelDb disk;
  std::atomic<bool> isDone = false;
  std::thread user([&] {
    for (int i = 0; !isDone; ++i) {
      CHECK_OK(disk.store()->write({{"a", std::to_string(i)}}));
      CHECK(disk.store()->snapshot()->get("a").value_or("failed") == std::to_string(i));
    }
  });
  for (int i = 0; i < 20; ++i) CHECK_OK(disk.store()->compact("a", "b"));
  isDone = true;
  user.join();
}

}  // namespace
}  // namespace rangeline::testing::leveldb_manifest_test
