#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "rangeline/engine/boundary/timelines.hpp"
#include "rangeline/engine/catalog/catalog.hpp"
#include "rangeline/engine/feed/change_feed.hpp"
#include "rangeline/engine/journal/journal.hpp"
#include "rangeline/engine/table/links.hpp"
#include "rangeline/engine/table/live_table.hpp"
#include "rangeline/engine/table/write_buffers.hpp"
#include "rangeline/engine/table/write_counters.hpp"
#include "rangeline/engine/table/write_mutex.hpp"
#include "rangeline/engine/tail/tail_writer.hpp"

namespace rangeline::detail {

/// What an open mirror holds, and the account of its memory. `Engine` commits to these parts, and
/// `Sealing` seals them. Readers use `live()`. All else needs a `WriteLock`.
class TableParts {
 public:
  [[gnu::cold]] TableParts(std::shared_ptr<const NameClaim> claim, Schema schema,
                           const TableDeclaration& declared)
      : claim_(std::move(claim)),
        schema_(std::move(schema)),
        live_(std::make_shared<const Table>(claim_->store(), claim_->name(), schema_, declared.spec,
                                            declared.chunkRows, declared.memoryBytes,
                                            declared.pool)),
        journal_(schema_),
        tailWriter_(table()) {}

  const Schema& schema() const { return schema_; }
  const Table& table() const { return live_.table(); }
  Store& store() const { return *table().store; }
  bool isReadOnly() const { return Access::internals(store()).isReadOnly; }
  TableView view() const { return live_.tableView(); }
  LiveTable& live() { return live_; }
  Journal& journal() { return journal_; }
  TailWriter& tailWriter() { return tailWriter_; }
  TierLink& tierLink() { return tierLink_; }

  /// The mirror's folds, which are set while it opens.
  std::vector<FoldLink>& folds() { return folds_; }

  /// False once the mirror is known to be neither the target of a fold nor a historical tier.
  bool& mayBeFed() { return mayBeFed_; }

  WriteMutex& writeMutex() { return writeMutex_; }
  WriteCounters& counters() { return counters_; }
  WriteBuffers& buffers() { return buffers_; }
  const std::optional<ChangelogLimits>& changelog() const { return table().spec.changelog; }
  const std::shared_ptr<ChangeFeed>& feed() const { return feed_; }
  const std::shared_ptr<Timelines>& timelines() const { return timelines_; }
  JournalExtent extent() const { return journal_.extent(live_.state().commitPoint.sequence); }

  /// An entry that follows the last and changes nothing.
  JournalEntry nextEntry() const {
    const CommitPoint& commitPoint = live_.state().commitPoint;
    return {.layout = table().layouts.current(),
            .sequenceBefore = commitPoint.sequence,
            .writesAfter = commitPoint.writes};
  }

  /// Raises the store to at least `format`.
  absl::Status requireFormat(std::uint64_t format) {
    if (format > knownFormat_) [[unlikely]] {
      RANGELINE_DETAIL_TRY(raiseFormat(store(), format));
      knownFormat_ = format;
    }
    return absl::OkStatus();
  }

  MemoryAccount& memory() const { return table().cache->memory(); }

  absl::Status write(StoreBatch batch) {
    const Stopwatch stopwatch(counters_.stallNanoseconds);
    return store().write(std::move(batch));
  }

  /// Brings the gauges up to date, and has the caches give way.
  void recount() {
    counters_.journalBytes.set(journal_.bytesToReplay());
    memory().noteTail(live_.state().tailBytes());
    memory().noteSpare(buffers_.capacity());
    table().cache->fit();
  }

  /// Enters what the store holds in memory for the mirror, which grows with its pages.
  void countStoreMemory() {
    const std::uint64_t ratio = Access::internals(store()).storedBytesPerHeldByte;
    if (ratio == 0) return;
    memory().noteStore(
        store().approximateBytes(table().point().space.first(), table().limitKey).value_or(0) /
        ratio);
  }

  /// Lets the journal delete what has left the changelog.
  absl::Status moveHorizon() {
    if (!changelog()) return absl::OkStatus();
    RANGELINE_DETAIL_ASSIGN(
        const auto horizon,
        KeptEntries(*store().snapshot(), journal_.space(), extent()).horizon(*changelog()));
    journal_.keepFrom(horizon.entry);
    return absl::OkStatus();
  }

 private:
  std::shared_ptr<const NameClaim> claim_;
  Schema schema_;

  std::uint64_t knownFormat_ = kFirstFormat;  ///< the store has this format or a later one
  std::shared_ptr<ChangeFeed> feed_ = std::make_shared<ChangeFeed>();
  std::shared_ptr<Timelines> timelines_ = std::make_shared<Timelines>();
  LiveTable live_;
  Journal journal_;
  TailWriter tailWriter_;

  WriteBuffers buffers_;
  TierLink tierLink_;
  std::vector<FoldLink> folds_;
  bool mayBeFed_ = true;
  WriteMutex writeMutex_;
  WriteCounters counters_;
};

}  // namespace rangeline::detail
