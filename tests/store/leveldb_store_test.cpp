#include "rangeline/store/leveldb_store.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <leveldb/db.h>
#include <leveldb/env.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <functional>
#include <future>
#include <memory>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "rangeline/store/detail/leveldb_tables.hpp"
#include "rangeline/store/detail/store_folder.hpp"
#include "store/contents.hpp"
#include "support/status.hpp"
#include "support/stores.hpp"

namespace rangeline::testing::leveldb_store_test {
namespace {

namespace fs = std::filesystem;

std::string readFile(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void writeFile(const fs::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

/// The bytes of every file, by name. Opening LOCK would drop LevelDB's lock on it.
Contents filesIn(const fs::path& folder) {
  Contents files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    files[name] = name == "LOCK" ? "" : readFile(entry.path());
  }
  return files;
}

std::vector<fs::path> filesHolding(const fs::path& folder, const std::string& part) {
  std::vector<fs::path> found;
  for (const auto& [name, bytes] : filesIn(folder)) {
    if (bytes.find(part) != std::string::npos) found.push_back(folder / name);
  }
  return found;
}

fs::path fileHolding(const fs::path& folder, const std::string& part) {
  const std::vector<fs::path> found = filesHolding(folder, part);
  REQUIRE(found.size() == 1);
  return found[0];
}

void flipByteOf(const fs::path& folder, const std::string& part) {
  const fs::path path = fileHolding(folder, part);
  std::string bytes = readFile(path);
  bytes[bytes.find(part)] ^= 1;
  writeFile(path, bytes);
}

/// Bytes that compression leaves as they are, so that a search of the files finds them.
std::string noise(unsigned seed, std::size_t size = 64) {
  std::mt19937 random(seed);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

std::shared_ptr<Store> open(const fs::path& path, LevelDbOptions options = {}) {
  return valueOf(LevelDbStore::open(path, options));
}

/// Leaves the batch in a table of its own, since opening a store flushes its log.
void writeTable(const fs::path& path, StoreBatch batch) {
  REQUIRE_OK(open(path)->write(std::move(batch)));
  open(path);
}

std::unique_ptr<leveldb::DB> openPlainLevelDb(const fs::path& path) {
  leveldb::Options options;
  options.create_if_missing = true;
  leveldb::DB* db = nullptr;
  REQUIRE(leveldb::DB::Open(options, path.string(), &db).ok());
  return std::unique_ptr<leveldb::DB>(db);
}

/// Runs `body` in a child process and gives its wait status: zero if it returned true.
int runChild(const std::function<bool()>& body) {
  const pid_t child = ::fork();
  REQUIRE(child >= 0);
  if (child == 0) ::_exit(body() ? 0 : 1);
  int status = 0;
  REQUIRE(::waitpid(child, &status, 0) == child);
  return status;
}

/// Asks a hook before each "create", "append", "sync" and "rename", which fails if the hook does.
class HookedEnv final : public leveldb::EnvWrapper {
 public:
  using Hook = std::function<leveldb::Status(std::string_view action, const std::string& file)>;

  explicit HookedEnv(Hook hook) : EnvWrapper(leveldb::Env::Default()), hook_(std::move(hook)) {}

  leveldb::Status NewWritableFile(const std::string& name, leveldb::WritableFile** file) override {
    leveldb::Status status = hook_("create", name);
    if (status.ok()) status = target()->NewWritableFile(name, file);
    if (status.ok()) *file = new File(*file, name, hook_);
    return status;
  }

  leveldb::Status RenameFile(const std::string& from, const std::string& to) override {
    const leveldb::Status status = hook_("rename", from);
    return status.ok() ? target()->RenameFile(from, to) : status;
  }

 private:
  class File final : public leveldb::WritableFile {
   public:
    File(leveldb::WritableFile* file, std::string name, Hook hook)
        : file_(file), name_(std::move(name)), hook_(std::move(hook)) {}

    leveldb::Status Append(const leveldb::Slice& bytes) override {
      const leveldb::Status status = hook_("append", name_);
      return status.ok() ? file_->Append(bytes) : status;
    }
    leveldb::Status Sync() override {
      const leveldb::Status status = hook_("sync", name_);
      return status.ok() ? file_->Sync() : status;
    }
    leveldb::Status Flush() override { return file_->Flush(); }
    leveldb::Status Close() override { return file_->Close(); }

   private:
    std::unique_ptr<leveldb::WritableFile> file_;
    std::string name_;
    Hook hook_;
  };

  Hook hook_;
};

/// While `armed`, fails one action on the files with one extension, as a full disk would.
HookedEnv::Hook failing(const std::atomic<bool>& armed, std::string_view failedAction,
                        std::string_view extension) {
  return [&armed, failedAction, extension](std::string_view action, const std::string& file) {
    return armed && action == failedAction && file.ends_with(extension)
               ? leveldb::Status::IOError(file, "No space left on device")
               : leveldb::Status::OK();
  };
}

TEST_CASE("LevelDbStore: it creates missing folders and marks its own") {
  const TempFolder folder;
  const std::shared_ptr<Store> store = LevelDbStore::open(folder.path() / "a/b/c/").value();
  CHECK(readFile(folder.path() / "a/b/c/RANGELINE") == "rangeline format 1\n");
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
    writeFile(path / "RANGELINE", "rangeline format 2\nand more");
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

TEST_CASE("LevelDbStore: an OK write survives the process being killed") {
  const TempFolder folder;
  const int status = runChild([&] {
    const auto store = LevelDbStore::open(folder.path());
    return store.ok() && (*store)->write({{"a", "1"}}).ok() && ::raise(SIGKILL) == 0;
  });
  REQUIRE(WIFSIGNALED(status));
  CHECK(valueOf(contentsOf(*open(folder.path()))) == Contents{{"a", "1"}});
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
}  // namespace rangeline::testing::leveldb_store_test
