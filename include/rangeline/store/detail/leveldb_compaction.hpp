#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <leveldb/db.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/sort.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/store/detail/leveldb_database.hpp"
#include "rangeline/store/detail/leveldb_tables.hpp"
#include "rangeline/store/detail/leveldb_writer.hpp"

namespace rangeline::detail {

/// Rewrites every file that holds keys in [`from`, `to`), which drops the dead entries.
///
/// `CompactRange` alone merges each level into the next, so it passes over a file in the deepest
/// level that nothing above overlaps, such as a memtable flushed straight there. Touching a key
/// inside each file first gives it something to be merged with.
class LevelDbCompaction {
 public:
  LevelDbCompaction(LevelDbWriter& writer, std::string_view from, std::string_view to)
      : writer_(&writer), from_(from), to_(to) {}

  /// Moves the memtable to a table, which LevelDB syncs. A synced write would not do: it leaves out
  /// the log before the current one.
  [[gnu::cold]] absl::Status flush() {
    // Compacting the narrowest range waits for the flush, and for any compaction under way.
    RANGELINE_DETAIL_TRY(writer_->touchAndMerge({}, "", ""));
    return writer_->write({});
  }

  [[gnu::cold]] absl::Status run() {
    RANGELINE_DETAIL_TRY(flush());
    RANGELINE_DETAIL_ASSIGN(std::vector<LevelDbTable> stale, tablesInRange());
    std::uint64_t newestStale = 0;
    for (const LevelDbTable& table : stale) newestStale = std::max(newestStale, table.number);

    // A file escapes a round when LevelDB moves it down meanwhile. One that stays in place had its
    // keys misread, and is not in the range.
    std::vector<LevelDbTable> before;
    while (!stale.empty() && stale != before) {
      std::set<std::string> keys = {from_, to_};
      for (const LevelDbTable& table : stale) keys.insert(std::max(table.firstKey, from_));
      RANGELINE_DETAIL_TRY(merge(keys));

      before = std::move(stale);
      RANGELINE_DETAIL_ASSIGN(stale, tablesInRange());
      std::erase_if(stale, [&](const LevelDbTable& table) { return table.number > newestStale; });
    }
    // A value may also have been merged down ahead of its deletion. If not, this costs little.
    RANGELINE_DETAIL_TRY(merge({}));
    return writer_->renewManifest();
  }

 private:
  /// Touches `keys` and merges the range down, a few files at a time, since writers may have to
  /// wait for each merge.
  [[gnu::cold]] absl::Status merge(const std::set<std::string>& keys) {
    constexpr std::size_t kTablesAtOnce = 8;
    RANGELINE_DETAIL_ASSIGN(std::vector<LevelDbTable> tables, tablesInRange());
    sortBy(tables,
           [](const LevelDbTable& a, const LevelDbTable& b) { return a.firstKey < b.firstKey; });
    std::string first = from_;
    for (std::size_t next = kTablesAtOnce; first < to_; next += kTablesAtOnce) {
      std::string last = next < tables.size() ? std::max(tables[next].firstKey, first) : to_;
      RANGELINE_DETAIL_TRY(
          writer_->touchAndMerge({keys.lower_bound(first), keys.upper_bound(last)}, first, last));
      first = std::move(last);
    }
    return absl::OkStatus();
  }

  [[gnu::cold]] absl::StatusOr<std::vector<LevelDbTable>> tablesInRange() const {
    std::string text;
    RANGELINE_DETAIL_TRY(writer_->database().use([&](leveldb::DB& db) {
      return db.GetProperty("leveldb.sstables", &text)
                 ? leveldb::Status::OK()
                 : leveldb::Status::NotSupported("listing the tables");
    }));
    std::vector<LevelDbTable> tables = parseLevelDbTables(text);
    std::erase_if(tables, [&](const LevelDbTable& table) {
      return table.lastKey < from_ || table.firstKey >= to_;
    });
    return tables;
  }

  LevelDbWriter* writer_;
  std::string from_;
  std::string to_;
};

}  // namespace rangeline::detail
