#pragma once

#include <leveldb/env.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/bytes.hpp"

namespace rangeline::detail {

// A split key has versions in two neighbouring files of one level. Release 1.0.0 could leave such
// keys, and a compaction may then bring a deleted one back; see `LevelDbSnapshot`.

/// The state that the edits of a MANIFEST add up to.
class LevelDbVersion {
 public:
  struct File {
    std::uint64_t bytes = 0;
    std::string firstKey;
    std::string lastKey;
  };
  /// By level and number.
  using Files = std::map<std::pair<std::uint64_t, std::uint64_t>, File>;

  const Files& files() const { return files_; }

  /// The oldest log that holds writes which are in no table.
  const std::optional<std::uint64_t>& oldestLog() const { return oldestLog_; }

  /// An edit is a series of tagged fields.
  [[gnu::cold]] void apply(std::string_view edit) {
    for (ByteReader in(edit); in.ok() && !in.rest().empty();) {
      const std::uint64_t tag = in.varint();
      const std::uint64_t number = tag == kComparator ? 0 : in.varint();
      if (tag == kComparator || tag == kCompactionPointer) in.sized();
      if (tag == kLogNumber) oldestLog_ = number;
      if (tag == kDeletedFile) files_.erase({number, in.varint()});
      if (tag == kNewFile) {
        File& file = files_[{number, in.varint()}];
        file = {in.varint(), userKey(in.sized()), userKey(in.sized())};
      }
    }
  }

  [[gnu::cold]] std::set<std::string> splitKeys() const {
    std::set<std::string> edges;  // each a level, as one byte, and a key
    std::set<std::string> split;
    for (const auto& [file, keys] : files_) {
      // The files of level 0 may overlap, and are compacted together if they do.
      if (file.first == 0) continue;
      const auto add = [&](const std::string& key) {
        if (!edges.insert(static_cast<char>(file.first) + key).second) split.insert(key);
      };
      add(keys.firstKey);
      if (keys.lastKey != keys.firstKey) add(keys.lastKey);
    }
    return split;
  }

 private:
  static constexpr std::uint64_t kComparator = 1;
  static constexpr std::uint64_t kLogNumber = 2;
  static constexpr std::uint64_t kCompactionPointer = 5;
  static constexpr std::uint64_t kDeletedFile = 6;
  static constexpr std::uint64_t kNewFile = 7;

  /// A stored key ends in a word that holds its sequence number and type.
  static std::string userKey(std::string_view stored) {
    return std::string(stored.substr(0, stored.size() - std::min(stored.size(), kWordBytes)));
  }

  std::optional<std::uint64_t> oldestLog_;
  Files files_;
};

/// While it lives, LevelDB starts no compaction that was not already waiting. LevelDB has one
/// thread for them, which this keeps busy.
class CompactionPause {
 public:
  explicit CompactionPause(leveldb::Env& env) {
    const auto wait = [](void* shared) {
      const std::unique_ptr<Flag> isOver(static_cast<Flag*>(shared));
      (*isOver)->wait(false);
    };
    env.Schedule(wait, new Flag(isOver_));
  }
  CompactionPause(const CompactionPause&) = delete;
  CompactionPause& operator=(const CompactionPause&) = delete;
  ~CompactionPause() {
    *isOver_ = true;
    isOver_->notify_one();
  }

 private:
  using Flag = std::shared_ptr<std::atomic<bool>>;

  Flag isOver_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace rangeline::detail
