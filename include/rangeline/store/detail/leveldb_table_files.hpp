#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/format.h>
#include <leveldb/c.h>
#include <leveldb/cache.h>
#include <leveldb/env.h>
#include <leveldb/options.h>
#include <leveldb/table.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/store/detail/leveldb_calls.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline::detail {

/// A key in a table file: the store's key, then a tag that holds a sequence number and a type.
struct TaggedKey {
  std::string_view key;
  std::uint64_t tag = 0;

  static TaggedKey of(std::string_view bytes) {
    const std::size_t size = bytes.size() - std::min(bytes.size(), kWordBytes);
    return {bytes.substr(0, size), ByteReader(bytes.substr(size)).littleEndian()};
  }

  /// The tagged key that comes before every version of `key`.
  static std::string before(std::string_view key) {
    return std::string(key).append(kWordBytes, '\xff');
  }

  bool isDeletion() const { return (tag & 0xff) == 0; }

  /// Of one key, the newest version comes first.
  int compare(const TaggedKey& other) const {
    const int order = key.compare(other.key);
    return order != 0 ? order : (tag < other.tag) - (tag > other.tag);
  }
};

/// Table files that are held open, so that a writer who deletes them takes nothing away. The
/// indexes of the most recently used are kept in memory. Thread-safe.
class LevelDbTableFiles {
 public:
  LevelDbTableFiles(leveldb::Env& env, std::filesystem::path folder, std::size_t blockCacheBytes)
      : env_(&env), folder_(std::move(folder)), blocks_(leveldb::NewLRUCache(blockCacheBytes)) {
    options_.paranoid_checks = true;
    options_.block_cache = blocks_.get();
    // LevelDB may lack the RTTI that a subclass needs, so its C interface makes the comparator.
    options_.comparator = reinterpret_cast<const leveldb::Comparator*>(order_.get());
  }

  /// Holds exactly these files. Those that it already has are not opened again.
  [[gnu::cold]] leveldb::Status hold(const std::set<std::uint64_t>& numbers) {
    std::erase_if(files_, [&](const auto& file) { return !numbers.contains(file.first); });
    for (const std::uint64_t number : numbers) {
      if (files_.contains(number)) continue;
      leveldb::RandomAccessFile* file = nullptr;
      leveldb::Status status =
          env_->NewRandomAccessFile(folder_ / fmt::format("{:06}.ldb", number), &file);
      if (!status.ok()) return status;
      files_[number].reset(file);
    }
    return leveldb::Status::OK();
  }

  /// Lets go of each file that is not being read.
  void release() {
    const std::lock_guard lock(mutex_);
    files_.clear();
    tables_->Prune();
    blocks_->Prune();
  }

  /// A held file of that size, as a table. It must not outlive this object.
  absl::StatusOr<std::shared_ptr<const leveldb::Table>> open(std::uint64_t number,
                                                             std::uint64_t bytes) {
    const std::string name = std::to_string(number);
    leveldb::Cache::Handle* handle = tables_->Lookup(name);
    if (handle == nullptr) {
      const std::lock_guard lock(mutex_);
      if (!files_.contains(number)) return storeClosed();
      leveldb::Table* table = nullptr;
      RANGELINE_DETAIL_TRY(
          check(leveldb::Table::Open(options_, files_[number].get(), bytes, &table)));
      handle = tables_->Insert(
          name, new OpenTable{files_[number], std::unique_ptr<leveldb::Table>(table)}, 1,
          [](const leveldb::Slice& /*name*/, void* entry) {
            delete static_cast<OpenTable*>(entry);
          });
    }
    return std::shared_ptr<const leveldb::Table>(
        static_cast<OpenTable*>(tables_->Value(handle))->table.get(),
        [this, handle](const leveldb::Table* /*table*/) { tables_->Release(handle); });
  }

  /// Translates the status of a read. Past its limits LevelDB opens a file anew for each read.
  absl::Status check(const leveldb::Status& status) const {
    return inStore(
        folder_,
        !status.IsNotFound()
            ? fromLevelDb(status)
            : unavailable("its writer has replaced a file that could not be held open; close other "
                          "readers or raise the limit on open files, and open it again"));
  }

 private:
  using File = std::shared_ptr<leveldb::RandomAccessFile>;
  struct OpenTable {
    File file;
    std::unique_ptr<leveldb::Table> table;
  };

  /// Their indexes take about 60 MB.
  static constexpr std::size_t kMostOpenTables = 256;

  static int compare(void* /*state*/, const char* a, std::size_t aSize, const char* b,
                     std::size_t bSize) {
    return TaggedKey::of({a, aSize}).compare(TaggedKey::of({b, bSize}));
  }

  leveldb::Env* env_;
  std::filesystem::path folder_;
  std::unique_ptr<leveldb_comparator_t, void (*)(leveldb_comparator_t*)> order_{
      leveldb_comparator_create(
          nullptr, [](void* /*state*/) {}, compare, [](void* /*state*/) { return "tagged"; }),
      leveldb_comparator_destroy};
  leveldb::Options options_;
  std::mutex mutex_;  ///< guards `files_`, once the object is shared
  std::map<std::uint64_t, File> files_;
  std::unique_ptr<leveldb::Cache> blocks_;
  std::unique_ptr<leveldb::Cache> tables_{leveldb::NewLRUCache(kMostOpenTables)};
};

}  // namespace rangeline::detail
