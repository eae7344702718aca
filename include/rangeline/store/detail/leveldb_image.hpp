#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <leveldb/env.h>
#include <leveldb/status.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "rangeline/base/detail/sort.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/store/detail/leveldb_calls.hpp"
#include "rangeline/store/detail/leveldb_layers.hpp"
#include "rangeline/store/detail/leveldb_recovery.hpp"
#include "rangeline/store/detail/leveldb_table_files.hpp"
#include "rangeline/store/detail/store_folder.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline::detail {

/// One state of a LevelDB folder, read from its files while another process may write to them.
///
/// LevelDB itself cannot open a database without changing it. So this holds the table files open
/// and the logs in memory, and merges them. It writes nothing anywhere. Thread-safe.
class LevelDbImage final : public StoreSnapshot, public std::enable_shared_from_this<LevelDbImage> {
 public:
  [[gnu::cold]] static absl::StatusOr<std::shared_ptr<LevelDbImage>> open(
      const std::filesystem::path& path, leveldb::Env& env, std::size_t blockCacheBytes) {
    const absl::StatusOr<StoreFolder> folder = StoreFolder::claim(path, FolderUse::kReadOnly);
    RANGELINE_DETAIL_TRY(inStore(path, folder.status()));
    std::shared_ptr<LevelDbImage> image(new LevelDbImage(env, folder->path(), blockCacheBytes));
    RANGELINE_DETAIL_TRY(inStore(path, image->capture(env, folder->path())));
    return image;
  }

  absl::StatusOr<std::optional<std::string>> get(std::string_view key) const override {
    Merge merge(shared_from_this());
    return merge.find(key);
  }

  std::unique_ptr<StoreIterator> iterator() const override {
    return std::make_unique<Merge>(shared_from_this());
  }

  absl::StatusOr<std::uint64_t> approximateBytes(std::string_view from, std::string_view to) const {
    RANGELINE_DETAIL_TRY(checkOpen());
    std::uint64_t bytes = 0;
    const LoggedEntries::Map& logged = logged_.map();
    for (auto at = logged.lower_bound(from); at != logged.end() && at->first < to; ++at)
      bytes += at->second.value.size();
    for (const std::vector<NumberedFile>& layer : layers_) {
      for (const NumberedFile& file : layer) {
        RANGELINE_DETAIL_ASSIGN(const std::uint64_t start, offsetOf(from, file));
        RANGELINE_DETAIL_ASSIGN(const std::uint64_t end, offsetOf(to, file));
        bytes += end - std::min(start, end);
      }
    }
    return bytes;
  }

  void close() {
    isClosed_ = true;
    held_.release();
  }

 private:
  /// Walks all the layers together. Each of them is always past the entry that it shows.
  class Merge final : public StoreIterator {
   public:
    explicit Merge(std::shared_ptr<const LevelDbImage> image) : image_(std::move(image)) {
      layers_.push_back(std::make_unique<LogLayer>(image_->logged_));
      for (const std::vector<NumberedFile>& files : image_->layers_)
        layers_.push_back(std::make_unique<TableLayer>(image_->held_, files));
    }

    absl::Status seek(std::string_view key) override { return seek(key, false); }
    absl::Status seekBefore(std::string_view key) override { return seek(key, true); }
    absl::Status next() override { return backward_ ? seek(key_ + '\0', false) : advance(); }
    absl::Status previous() override { return backward_ ? advance() : seek(key_, true); }
    bool valid() const override { return valid_; }
    std::string_view key() const override { return key_; }
    std::string_view value() const override { return value_; }

    /// The newer layers come first, so the first that has the key decides.
    absl::StatusOr<std::optional<std::string>> find(std::string_view key) {
      RANGELINE_DETAIL_TRY(image_->checkOpen());
      for (const auto& layer : layers_) {
        RANGELINE_DETAIL_TRY(layer->seek(key, false));
        if (const LevelDbEntry* entry = layer->entry(); entry != nullptr && entry->key == key)
          return entry->isDeletion() ? std::nullopt : std::optional<std::string>(entry->value);
      }
      return std::optional<std::string>();
    }

   private:
    absl::Status seek(std::string_view key, bool backward) {
      valid_ = false;
      backward_ = backward;
      for (const auto& layer : layers_) RANGELINE_DETAIL_TRY(layer->seek(key, backward));
      return advance();
    }

    /// Takes key after key from the layers, until one has a value.
    absl::Status advance() {
      valid_ = false;
      RANGELINE_DETAIL_TRY(image_->checkOpen());
      while (!valid_) {
        const LevelDbEntry* nearest = nullptr;
        for (const auto& layer : layers_) {
          const LevelDbEntry* entry = layer->entry();
          if (entry != nullptr && (nearest == nullptr || (entry->key < nearest->key) != backward_))
            nearest = entry;
        }
        if (nearest == nullptr) break;
        key_ = nearest->key;
        RANGELINE_DETAIL_ASSIGN(valid_, takeVersions());
      }
      return absl::OkStatus();
    }

    /// Moves each layer past `key_`, and keeps the newest value. False if that is a deletion.
    absl::StatusOr<bool> takeVersions() {
      TaggedKey newest;
      for (const auto& layer : layers_) {
        for (const LevelDbEntry* entry = layer->entry(); entry != nullptr && entry->key == key_;
             entry = layer->entry()) {
          if (entry->tag >= newest.tag) {
            newest.tag = entry->tag;
            value_ = entry->value;
          }
          RANGELINE_DETAIL_TRY(layer->step(backward_));
        }
      }
      return !newest.isDeletion();
    }

    std::shared_ptr<const LevelDbImage> image_;
    std::vector<std::unique_ptr<LevelDbLayer>> layers_;
    bool backward_ = false;
    bool valid_ = false;
    std::string key_;
    std::string value_;
  };

  LevelDbImage(leveldb::Env& env, const std::filesystem::path& folder, std::size_t blockCacheBytes)
      : held_(env, folder, blockCacheBytes) {}

  /// A writer deletes a file only after an edit of the MANIFEST has dropped it. So a second reading
  /// of that shows whether a missing file is damage, and whether a log may have gone unseen.
  [[gnu::cold]] absl::Status capture(leveldb::Env& env, const std::filesystem::path& folder) {
    constexpr int kMostAttempts = 1000;
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
      LevelDbRecovery found(env, folder);
      leveldb::Status status = found.readVersion();
      if (status.ok()) status = holdTables(found.version());
      if (status.ok()) status = found.readLogs();
      LevelDbRecovery later(env, folder);
      const bool hasSameLogs =
          later.readVersion().ok() && later.version().oldestLog() == found.version().oldestLog();
      if (status.ok() && hasSameLogs) return replay(found);
      if (!status.ok() && later.hasEditsOf(found)) return fromLevelDb(status);
    }
    return unavailable("its writer replaces its files faster than they can be opened; try again");
  }

  [[gnu::cold]] leveldb::Status holdTables(const LevelDbVersion& version) {
    layers_.clear();
    std::set<std::uint64_t> numbers;
    std::uint64_t lastLevel = 0;
    for (const auto& [place, file] : version.files()) {
      const auto [level, number] = place;
      numbers.insert(number);
      // The files of level 0 overlap, and the one with the greatest number is the newest.
      if (level == 0) layers_.emplace(layers_.begin());
      if (level != std::exchange(lastLevel, level)) layers_.emplace_back();
      (level == 0 ? layers_.front() : layers_.back()).push_back({file, number});
    }
    for (std::vector<NumberedFile>& files : layers_) {
      sortBy(files, [](const NumberedFile& a, const NumberedFile& b) {
        return std::tie(a.firstKey, a.lastKey, a.number) <
               std::tie(b.firstKey, b.lastKey, b.number);
      });
    }
    return held_.hold(numbers);
  }

  [[gnu::cold]] absl::Status replay(const LevelDbRecovery& found) {
    bool parses = true;
    RANGELINE_DETAIL_TRY(fromLevelDb(
        found.forEachBatch([&](std::string_view batch) { parses &= logged_.add(batch); })));
    return parses ? absl::OkStatus() : damaged("a log");
  }

  /// Roughly how many bytes of `file` lie before `key`.
  absl::StatusOr<std::uint64_t> offsetOf(std::string_view key, const NumberedFile& file) const {
    if (key <= file.firstKey) return 0;
    if (key > file.lastKey) return file.bytes;
    RANGELINE_DETAIL_ASSIGN(const auto table, held_.open(file.number, file.bytes));
    return table->ApproximateOffsetOf(TaggedKey::before(key));
  }

  absl::Status checkOpen() const { return isClosed_ ? storeClosed() : absl::OkStatus(); }

  mutable LevelDbTableFiles held_;
  LoggedEntries logged_;
  std::vector<std::vector<NumberedFile>> layers_;  ///< the newest first, and each in key order
  std::atomic<bool> isClosed_ = false;
};

}  // namespace rangeline::detail
