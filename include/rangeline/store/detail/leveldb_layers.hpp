#pragma once

#include <absl/status/status.h>
#include <leveldb/iterator.h>
#include <leveldb/table.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/store/detail/leveldb_calls.hpp"
#include "rangeline/store/detail/leveldb_split_keys.hpp"
#include "rangeline/store/detail/leveldb_table_files.hpp"

namespace rangeline::detail {

// A database is a stack of sorted layers: its logs, each file of level 0, and each deeper level.

/// One version of a key.
struct LevelDbEntry : TaggedKey {
  std::string_view value;
};

/// A place among the entries of one layer.
class LevelDbLayer {
 public:
  virtual ~LevelDbLayer() = default;

  /// Moves to the first entry from `key` on, or else to the last one before it.
  virtual absl::Status seek(std::string_view key, bool backward) = 0;
  /// Needs an `entry()`.
  virtual absl::Status step(bool backward) = 0;
  /// The entry that it is on, which lasts until the next move, or null.
  virtual const LevelDbEntry* entry() const = 0;
};

/// The newest version of each key in a database's logs.
class LoggedEntries {
 public:
  struct Version {
    std::uint64_t tag = 0;
    std::string value;
  };
  using Map = std::map<std::string, Version, std::less<>>;

  /// Adds a batch as a log holds it. False if it does not parse.
  [[gnu::cold]] bool add(std::string_view batch) {
    ByteReader in(batch);
    std::uint64_t sequence = in.littleEndian();
    for (std::uint64_t left = in.littleEndian(4); left > 0 && in.ok(); --left) {
      const std::uint8_t type = in.byte();
      Version& version = map_[std::string(in.sized())];
      version = {sequence++ << 8 | type, std::string(type == 0 ? "" : in.sized())};
    }
    return in.finished();
  }

  const Map& map() const { return map_; }

 private:
  Map map_;
};

class LogLayer final : public LevelDbLayer {
 public:
  /// `entries` must outlive it.
  explicit LogLayer(const LoggedEntries& entries) : map_(&entries.map()) {}

  absl::Status seek(std::string_view key, bool backward) override {
    at_ = map_->lower_bound(key);
    return backward ? step(true) : read();
  }

  absl::Status step(bool backward) override {
    at_ = backward && at_ == map_->begin() ? map_->end() : std::next(at_, backward ? -1 : 1);
    return read();
  }

  const LevelDbEntry* entry() const override { return at_ == map_->end() ? nullptr : &entry_; }

 private:
  absl::Status read() {
    if (at_ != map_->end()) entry_ = {{at_->first, at_->second.tag}, at_->second.value};
    return absl::OkStatus();
  }

  const LoggedEntries::Map* map_;
  LoggedEntries::Map::const_iterator at_ = map_->end();
  LevelDbEntry entry_;
};

struct NumberedFile : LevelDbVersion::File {
  std::uint64_t number = 0;
};

/// Table files that follow one another.
class TableLayer final : public LevelDbLayer {
 public:
  /// Both must outlive it.
  TableLayer(LevelDbTableFiles& held, std::span<const NumberedFile> files)
      : held_(&held), files_(files) {}

  absl::Status seek(std::string_view key, bool backward) override {
    // Backward, it starts in the last file that begins before the key.
    const auto passed = std::ranges::partition_point(files_, [&](const NumberedFile& file) {
      return (backward ? file.firstKey : file.lastKey) < key;
    });
    RANGELINE_DETAIL_TRY(
        enter(static_cast<std::size_t>(passed - files_.begin()) - (backward ? 1 : 0)));
    if (!iterator_) return absl::OkStatus();
    if (backward && files_[file_].lastKey < key) {
      iterator_->SeekToLast();
    } else {
      iterator_->Seek(TaggedKey::before(key));
      if (backward && iterator_->Valid()) iterator_->Prev();
    }
    return read(backward);
  }

  absl::Status step(bool backward) override {
    backward ? iterator_->Prev() : iterator_->Next();
    return read(backward);
  }

  const LevelDbEntry* entry() const override { return iterator_ ? &entry_ : nullptr; }

 private:
  /// Past either end, it leaves no iterator.
  absl::Status enter(std::size_t file) {
    if (iterator_ && file == file_) return absl::OkStatus();
    iterator_.reset();
    file_ = file;
    if (file >= files_.size()) return absl::OkStatus();
    RANGELINE_DETAIL_ASSIGN(table_, held_->open(files_[file].number, files_[file].bytes));
    iterator_.reset(table_->NewIterator(verifiedRead()));
    return absl::OkStatus();
  }

  /// Reads the entry that the iterator is on, or goes on to the next file.
  absl::Status read(bool backward) {
    while (iterator_) {
      // LevelDB skips a bad block and stays valid.
      RANGELINE_DETAIL_TRY(held_->check(iterator_->status()));
      if (iterator_->Valid()) {
        entry_ = {TaggedKey::of(fromSlice(iterator_->key())), fromSlice(iterator_->value())};
        break;
      }
      RANGELINE_DETAIL_TRY(enter(backward ? file_ - 1 : file_ + 1));
      if (iterator_) backward ? iterator_->SeekToLast() : iterator_->SeekToFirst();
    }
    return absl::OkStatus();
  }

  LevelDbTableFiles* held_;
  std::span<const NumberedFile> files_;
  std::size_t file_ = 0;
  std::shared_ptr<const leveldb::Table> table_;
  std::unique_ptr<leveldb::Iterator> iterator_;
  LevelDbEntry entry_;
};

}  // namespace rangeline::detail
