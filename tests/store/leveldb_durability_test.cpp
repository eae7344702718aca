#include <doctest/doctest.h>
#include <leveldb/env.h>
#include <sys/wait.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <future>
#include <memory>
#include <string>
#include <thread>

#include "rangeline/store/leveldb_store.hpp"
#include "store/contents.hpp"
#include "store/leveldb_files.hpp"
#include "support/status.hpp"
#include "support/stores.hpp"

namespace rangeline::testing::leveldb_durability_test {
namespace {

using namespace leveldb_files;

TEST_CASE("LevelDbStore: an OK write survives the process being killed") {
  const TempFolder folder;
  const int status = runChild([&] {
    const auto store = LevelDbStore::open(folder.path());
    StoreBatch batch{{"a", "1"}};
    return store.ok() && (*store)->write(std::move(batch)).ok() && ::raise(SIGKILL) == 0;
  });
  REQUIRE(WIFSIGNALED(status));
  CHECK(valueOf(contentsOf(*open(folder.path()))) == Contents{{"a", "1"}});
}

TEST_CASE("LevelDbStore: a damaged table is data loss, and no older value shows through") {
  const TempFolder folder;
  writeTable(folder.path(), {{"b", "overwritten"}});
  writeTable(folder.path(), {{"a", noise(1, 5000)}, {"b", noise(2, 5000)}, {"c", noise(3, 5000)}});
  const fs::path table = fileHolding(folder.path(), noise(2));
  std::shared_ptr<Store> store;
  SUBCASE("a flipped byte") {
    flipByteOf(folder.path(), noise(2));
    store = open(folder.path());
    const auto it = store->snapshot()->iterator();
    REQUIRE_OK(it->seek("a"));
    CHECK_ERROR(it->next(), kDataLoss, "checksum");
    CHECK_FALSE(it->valid());
  }
  SUBCASE("cut short") {
    fs::resize_file(table, 6000);
    store = open(folder.path());
  }
  SUBCASE("removed while the store is open") {
    store = open(folder.path());
    fs::remove(table);
  }
  CHECK_ERROR(store->snapshot()->get("b"), kDataLoss, folder.path().string());
  CHECK_ERROR(store->snapshot()->iterator()->seek("b"), kDataLoss, "damaged");
  CHECK_ERROR(store->snapshot()->iterator()->seekBefore("c"), kDataLoss, "damaged");
  CHECK_ERROR(store->compact("a", "z"), kDataLoss, "damaged");
}

TEST_CASE("LevelDbStore: damage found on opening is data loss") {
  const TempFolder folder;
  writeTable(folder.path(), {{"a", noise(1)}});
  REQUIRE_OK(open(folder.path())->write({{"b", noise(2)}}));
  const fs::path manifest = fileHolding(folder.path(), "BytewiseComparator");
  SUBCASE("a flipped byte in the log") { flipByteOf(folder.path(), noise(2)); }
  SUBCASE("a flipped byte in the manifest") { flipByteOf(folder.path(), "BytewiseComparator"); }
  SUBCASE("a missing table") { fs::remove(fileHolding(folder.path(), noise(1))); }
  SUBCASE("a missing manifest") { fs::remove(manifest); }
  CHECK_ERROR(LevelDbStore::open(folder.path()), kDataLoss, "restore the store");
  CHECK_ERROR(LevelDbStore::open(folder.path()), kDataLoss, folder.path().string());
}

TEST_CASE("LevelDbStore: a log that is cut short leaves a prefix of whole batches") {
  const TempFolder folder;
  auto store = open(folder.path());
  REQUIRE_OK(store->write({{"a", "1"}}));
  REQUIRE_OK(store->write({{"b", "2"}, {"c", noise(1)}}));
  store->close();
  const fs::path log = fileHolding(folder.path(), noise(1));
  fs::resize_file(log, fs::file_size(log) - 1);
  CHECK(valueOf(contentsOf(*open(folder.path()))) == Contents{{"a", "1"}});
}

TEST_CASE("LevelDbStore: after one failed append, nothing is written until a reopen") {
  const TempFolder folder;
  std::atomic<bool> armed = false;
  HookedEnv env(failing(armed, "append", ".log"));
  auto store = open(folder.path(), {.env = &env});
  REQUIRE_OK(store->write({{"a", "1"}}));
  armed = true;
  SUBCASE("in a write") { CHECK_ERROR(store->write({{"b", "2"}}), kResourceExhausted, "No space"); }
  SUBCASE("in a compaction") { CHECK_ERROR(store->compact("a", "z"), kResourceExhausted, "space"); }
  armed = false;
  CHECK_ERROR(store->write({{"c", "3"}}), kResourceExhausted, "reopen the store");
  CHECK_ERROR(store->compact("a", "z"), kResourceExhausted, "reopen the store");
  CHECK(valueOf(contentsOf(*store)) == Contents{{"a", "1"}});

  store->close();
  store = open(folder.path());
  REQUIRE_OK(store->write({{"d", "4"}}));
  CHECK(valueOf(contentsOf(*store)) == Contents{{"a", "1"}, {"d", "4"}});
}

TEST_CASE("LevelDbStore: only the sync option waits for the disk, and readers do not") {
  const TempFolder folder;
  std::promise<void> syncing;
  std::promise<void> synced;
  HookedEnv env([&](std::string_view action, const std::string& file) {
    if (action == "sync" && file.ends_with(".log")) {
      syncing.set_value();
      synced.get_future().wait();
    }
    return leveldb::Status::OK();
  });
  REQUIRE_OK(open(folder.path(), {.env = &env})->write({{"a", "1"}}));

  const auto store = open(folder.path(), {.sync = true, .env = &env});
  std::thread writer([&] { CHECK_OK(store->write({{"a", "2"}})); });
  CHECK(syncing.get_future().wait_for(std::chrono::minutes(1)) == std::future_status::ready);
  CHECK(valueOf(store->snapshot()->get("a")) == "1");
  synced.set_value();
  writer.join();
  CHECK(valueOf(store->snapshot()->get("a")) == "2");
}

TEST_CASE("LevelDbStore: after sync, losing the logs loses no earlier write") {
  for (const bool syncs : {false, true}) {
    const TempFolder folder;
    const auto store = open(folder.path());
    REQUIRE_OK(store->write({{"a", "1"}}));
    if (syncs) REQUIRE_OK(store->sync());
    store->close();
    // A power loss may take all of a log, since nothing has waited for it.
    for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
      if (file.path().extension() == ".log") std::filesystem::resize_file(file.path(), 0);
    }
    CHECK(valueOf(open(folder.path())->snapshot()->get("a")).has_value() == syncs);
  }
}

}  // namespace
}  // namespace rangeline::testing::leveldb_durability_test
