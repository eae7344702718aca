#include <doctest/doctest.h>
#include <fcntl.h>
#include <leveldb/env.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <memory>
#include <string>

#include "rangeline/store/detail/store_folder.hpp"
#include "rangeline/store/leveldb_store.hpp"
#include "store/contents.hpp"
#include "store/leveldb_files.hpp"
#include "support/status.hpp"
#include "support/stores.hpp"

namespace rangeline::testing::leveldb_folder_test {
namespace {

using namespace leveldb_files;

TEST_CASE("LevelDbStore: it creates missing folders and marks its own") {
  const TempFolder folder;
  const std::shared_ptr<Store> store = LevelDbStore::open(folder.path() / "a/b/c/").value();
  CHECK(readFile(folder.path() / "a/b/c/RANGELINE") == "rangeline format 1\n");
}

TEST_CASE("LevelDbStore: with mustExist it opens a store, and creates none") {
  const TempFolder folder;
  const auto open = [](const fs::path& path) {
    return LevelDbStore::open(path, {.mustExist = true});
  };
  CHECK_ERROR(open(folder.path() / "a/b"), kNotFound, "the folder is missing");
  CHECK_ERROR(open(folder.path() / "a/b"), kNotFound, "a/b");
  CHECK_ERROR(open(folder.path()), kNotFound, "the folder is empty");
  CHECK(fs::is_empty(folder.path()));

  writeFile(folder.path() / "RANGELINE", "rangeline format 1\n");
  CHECK_ERROR(open(folder.path()), kNotFound, "never finished");
  CHECK_ERROR(open(folder.path() / "RANGELINE"), kFailedPrecondition, "is a file");
  CHECK(filesIn(folder.path()) == Contents{{"RANGELINE", "rangeline format 1\n"}});

  REQUIRE_OK(valueOf(LevelDbStore::open(folder.path()))->write({{"key", "value"}}));
  CHECK(valueOf(contentsOf(*valueOf(open(folder.path())))) == Contents{{"key", "value"}});
}

TEST_CASE("LevelDbStore: a path that cannot be a folder is refused") {
  const TempFolder folder;
  writeFile(folder.path() / "file", "text");
  CHECK_ERROR(LevelDbStore::open(folder.path() / "file"), kFailedPrecondition, "is a file");
  CHECK_ERROR(LevelDbStore::open(folder.path() / "file/db"), kFailedPrecondition, "cannot create");
  CHECK_ERROR(LevelDbStore::open(""), kInvalidArgument, "empty");
  CHECK_ERROR(LevelDbStore::open(folder.path() / std::string("a\0b", 3)), kInvalidArgument, "zero");
  CHECK(filesIn(folder.path()) == Contents{{"file", "text"}});
}

TEST_CASE("LevelDbStore: a folder it cannot vouch for is refused and left untouched") {
  const TempFolder folder;
  const fs::path& path = folder.path();
  Contents before;
  const auto tryOpen = [&] {
    before = filesIn(path);
    return LevelDbStore::open(path).status();
  };
  SUBCASE("other files") {
    writeFile(path / "000005.log", "someone's notes");
    CHECK_ERROR(tryOpen(), kFailedPrecondition, "holds \"000005.log\"");
  }
  SUBCASE("another program's LevelDB") {
    REQUIRE(openPlainLevelDb(path)->Put({}, "a", "1").ok());
    CHECK_ERROR(tryOpen(), kFailedPrecondition, "not a rangeline store");
  }
  SUBCASE("a newer format") {
    writeTable(path, {{"a", "1"}});
    writeFile(path / "RANGELINE", "rangeline format 99\nand more");
    CHECK_ERROR(tryOpen(), kFailedPrecondition, "upgrade rangeline");
  }
  SUBCASE("a damaged marker") {
    writeTable(path, {{"a", "1"}});
    for (const char* text : {"", "rangeline format 1", "rangeline format 1x\n", "hello\n"}) {
      writeFile(path / "RANGELINE", text);
      CHECK_ERROR(tryOpen(), kDataLoss, "RANGELINE file is damaged");
    }
  }
  SUBCASE("no CURRENT") {
    writeTable(path, {{"a", "1"}});
    fs::remove(path / "CURRENT");
    CHECK_ERROR(tryOpen(), kDataLoss, "CURRENT file is missing");
  }
  CHECK(mentions(tryOpen(), path.string()));
  CHECK(filesIn(path) == before);
}

TEST_CASE("LevelDbStore: a crash at any step of creation leaves a folder that opens") {
  int step = 0;
  for (bool crashed = true; crashed; ++step) {
    CAPTURE(step);
    const TempFolder folder;
    const int status = runChild([&] {
      int remaining = step;
      HookedEnv env([&](std::string_view, const std::string&) {
        if (remaining-- == 0) ::raise(SIGKILL);
        return leveldb::Status::OK();
      });
      return LevelDbStore::open(folder.path(), {.env = &env}).ok();
    });
    crashed = WIFSIGNALED(status);
    CHECK_OK(open(folder.path())->write({{"a", "1"}}));
  }
  CHECK(step > 10);

  const TempFolder folder;
  writeFile(folder.path() / "RANGELINE.tmp", "rangel");
  CHECK_OK(open(folder.path())->write({{"a", "1"}}));
}

TEST_CASE("LevelDbStore: a folder in use is unavailable, and its holder is undisturbed") {
  const TempFolder folder;
  const fs::path path = folder.path() / "db";
  const auto store = open(path);
  fs::create_directory_symlink(path, folder.path() / "link");
  const Contents before = filesIn(path);

  for (const char* spelling : {"db", "./db", "db/", "db/../db", "link"}) {
    CHECK_ERROR(LevelDbStore::open(folder.path() / spelling), kUnavailable, "in use");
  }
  CHECK(runChild([&] { return absl::IsUnavailable(LevelDbStore::open(path).status()); }) == 0);
  const auto levelDbStillHoldsItsLock = [&] {
    const detail::OpenFile lock(path / "LOCK", O_RDWR);
    return lock.descriptor() >= 0 && ::lockf(lock.descriptor(), F_TEST, 0) != 0;
  };
  CHECK(runChild(levelDbStillHoldsItsLock) == 0);
  CHECK(filesIn(path) == before);
  CHECK_OK(store->write({{"a", "1"}}));
}

TEST_CASE("LevelDbStore: a folder that plain LevelDB has open is unavailable") {
  const TempFolder folder;
  open(folder.path());
  const auto db = openPlainLevelDb(folder.path());
  CHECK_ERROR(LevelDbStore::open(folder.path()), kUnavailable, "in use");
}

TEST_CASE("LevelDbStore: the folder is freed by close, or else by the last reader") {
  const TempFolder folder;
  auto store = open(folder.path());
  auto it = store->snapshot()->iterator();
  SUBCASE("close") { store->close(); }
  SUBCASE("last reader") {
    store.reset();
    CHECK_ERROR(LevelDbStore::open(folder.path()), kUnavailable, "in use");
    it.reset();
  }
  CHECK_OK(LevelDbStore::open(folder.path()));
}

TEST_CASE("LevelDbStore: a relative path outlasts a change of working directory") {
  const TempFolder folder;
  const fs::path original = fs::current_path();
  fs::current_path(folder.path());
  const auto store = LevelDbStore::open("db");
  fs::current_path(original);
  REQUIRE_OK(store);
  REQUIRE_OK((*store)->write({{"a", noise(1)}}));
  REQUIRE_OK((*store)->compact("a", "b"));
  CHECK(fileHolding(folder.path() / "db", noise(1)).extension() == ".ldb");
}

}  // namespace
}  // namespace rangeline::testing::leveldb_folder_test
