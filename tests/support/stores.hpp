#pragma once

#include <doctest/doctest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>

#include <cstddef>
#include "rangeline/store/in_memory_store.hpp"
#include "rangeline/store/leveldb_store.hpp"
#include "support/status.hpp"

struct rangeline::detail::LevelDbStoreTesting {
  /// With the smallest memtable and table files that LevelDB allows, so that a few megabytes reach
  /// its deeper levels and are cut into several files.
  static absl::StatusOr<std::shared_ptr<LevelDbStore>> openWithSmallFiles(
      const std::filesystem::path& path) {
    return LevelDbStore::openWithSizes(
        path, {}, {.writeBufferBytes = std::size_t{64} << 10, .tableBytes = std::size_t{1} << 20});
  }
};

namespace rangeline::testing {

/// A new, empty folder that is removed with all it holds.
class TempFolder {
 public:
  TempFolder() : TempFolder(std::filesystem::temp_directory_path()) {}
  explicit TempFolder(const std::filesystem::path& parent) {
    std::string name = (parent / "rangeline-XXXXXX").string();
    REQUIRE(::mkdtemp(name.data()) != nullptr);
    path_ = std::filesystem::canonical(name);
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

class InMemory {
 public:
  std::shared_ptr<Store> store() const { return store_; }
  /// Keeps the same store, since closing it would lose the data.
  void reopen() {}

 private:
  std::shared_ptr<Store> store_ = InMemoryStore::create();
};

class OnLevelDb {
 public:
  std::shared_ptr<Store> store() const { return store_; }
  const std::filesystem::path& path() const { return folder_.path(); }

  /// Closes the store, and opens its folder as a new one.
  void reopen() {
    store_->close();
    store_ = valueOf(LevelDbStore::open(path()));
  }

 private:
  TempFolder folder_;
  std::shared_ptr<Store> store_ = valueOf(LevelDbStore::open(path()));
};

}  // namespace rangeline::testing

TYPE_TO_STRING(rangeline::testing::InMemory);
TYPE_TO_STRING(rangeline::testing::OnLevelDb);

/// Every store's fixture: `TEST_CASE_TEMPLATE("...", Fixture, RANGELINE_STORES)`.
#define RANGELINE_STORES ::rangeline::testing::InMemory, ::rangeline::testing::OnLevelDb
