#pragma once

#include <absl/strings/numbers.h>
#include <absl/time/clock.h>
#include <absl/time/time.h>
#include <leveldb/db.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "rangeline/store/detail/leveldb_database.hpp"

namespace rangeline::detail {

/// Slows a writer that outruns compaction, in proportion to its bytes.
///
/// LevelDB itself delays each write by a millisecond whatever its size. Large ones therefore fill
/// level 0, and then one of them waits for a whole compaction, which takes seconds.
class LevelDbPacer {
 public:
  /// Call it before each write.
  void wait(LevelDbDatabase& database, std::size_t bytes) {
    unpacedBytes_ += bytes;
    if (unpacedBytes_ < kStepBytes) return;
    std::string text;
    // An error is for the write to report.
    database
        .use([&](leveldb::DB& db) {
          db.GetProperty("leveldb.num-files-at-level0", &text);
          return leveldb::Status::OK();
        })
        .IgnoreError();
    const auto steps = static_cast<std::int64_t>(std::exchange(unpacedBytes_, 0) / kStepBytes);
    int files = 0;
    if (!absl::SimpleAtoi(text, &files) || files < kLeastPacedFiles) return;
    const std::int64_t doublings = std::min(files, kMostFiles) - kLeastPacedFiles;
    absl::SleepFor(std::min(kLeastDelay * (steps << doublings), kMostDelay));
  }

 private:
  static constexpr std::size_t kStepBytes = std::size_t{256} << 10;
  /// LevelDB starts to compact level 0 at 4 files, and stops all writes at 12.
  static constexpr int kLeastPacedFiles = 6;
  static constexpr int kMostFiles = 12;
  /// The delay for each step. It doubles with each further file, until it matches the disk.
  static constexpr absl::Duration kLeastDelay = absl::Milliseconds(2);
  static constexpr absl::Duration kMostDelay = absl::Seconds(1);

  std::size_t unpacedBytes_ = 0;
};

}  // namespace rangeline::detail
