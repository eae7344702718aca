#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include "rangeline/engine/catalog/source_record.hpp"
#include "rangeline/engine/maintenance/page_check.hpp"
#include "rangeline/engine/read/current_reader.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/base/progress_report.hpp"
#include "rangeline/engine/boundary/table_writer.hpp"
#include "rangeline/engine/format/tier_record.hpp"
#include "rangeline/engine/maintenance/journal_check.hpp"
#include "rangeline/engine/table/engine.hpp"

namespace rangeline::detail {

/// Checks the parts of a stored mirror against each other.
///
/// A rank, range value or id is compared with its row only if it is a stored field. A callable may
/// have read what is not stored, such as a field that has since been removed.
class Verifier {
 public:
  /// Verifies the mirror. Progress counts the journal, the point index and each other index.
  static absl::Status run(Engine& engine, RecordCoder& coder, const ProgressCallback& onProgress) {
    const TableView live = engine.view();
    const auto verify = [&]() -> absl::Status {
      if (live.table->spec.hasLeftOut)
        return failedPrecondition("an index was left out; pass every one to Mirror::open");
      RANGELINE_DETAIL_ASSIGN(const auto schema, readSchema(*live.stored, live.table->name));
      if (schema != engine.schema()) return damaged("the stored schema");
      RANGELINE_DETAIL_ASSIGN(
          const StoredMirror mirror,
          StoredMirror::read(live.table->store, live.stored, live.table->name, &live.table->spec));
      // The store may be one commit ahead.
      const CommitPoint& stored = mirror.view.state->commitPoint;
      if (stored.sequence < live.state->commitPoint.sequence ||
          stored.writes < live.state->commitPoint.writes)
        return damaged("the end of the journal");
      return Verifier(mirror, coder).checkAll(onProgress);
    };
    return annotate(verify(), "verifying mirror " + quote(live.table->name));
  }

 private:
  /// The most bytes of ids that are kept for one key and range value, in the search for two that
  /// are the same.
  static constexpr std::size_t kMostIdBytes = std::size_t{4} << 20;

  Verifier(const StoredMirror& mirror, RecordCoder& coder)
      : mirror_(&mirror), view_(&mirror.view), coder_(&coder) {}

  using Input = RecordCoder::Input;

  /// What an index takes from the last value that was decoded.
  absl::StatusOr<std::string> encode(std::size_t index, Input input) const {
    std::string bytes;
    RANGELINE_DETAIL_TRY(coder_->encode(index, input, bytes));
    return bytes;
  }

  /// The key, for an error message. One that does not decode is shown as its bytes.
  std::string showKey(std::string_view key) const {
    return coder_->decodeKey(key).ok() ? coder_->showKey() : "bytes " + quote(key);
  }

  absl::Status checkAll(const ProgressCallback& onProgress) {
    const Table& table = *view_->table;
    ProgressReport report{table.name, 0, 1 + table.indexes.size() + table.processors.size()};
    const auto finishStep = [&](const absl::Status& status, const std::string& part) {
      if (!status.ok()) return annotate(status, key_ ? part + ", key " + showKey(*key_) : part);
      key_.reset();
      ++report.done;
      if (onProgress) onProgress(report);
      return status;
    };
    RANGELINE_DETAIL_TRY(checkCatalogAndTier());
    RANGELINE_DETAIL_TRY(finishStep(checkJournal(*mirror_), "the journal"));
    RANGELINE_DETAIL_TRY(finishStep(checkPointIndex(), "the point index"));
    for (const StoredIndex& index : table.ranges)
      RANGELINE_DETAIL_TRY(finishStep(checkRangeIndex(index), index.title()));
    for (const StoredIndex& index : table.secondaries)
      RANGELINE_DETAIL_TRY(finishStep(checkSecondaryIndex(index), index.title()));
    for (const StoredPart& part : table.processors)
      RANGELINE_DETAIL_TRY(finishStep(checkEntries(part), "index " + quote(part.spec.name)));
    return absl::OkStatus();
  }

  absl::Status checkCatalogAndTier() {
    const Schema& schema = mirror_->schema;
    RANGELINE_DETAIL_ASSIGN(const CatalogHeader header, CatalogHeader::read(*view_->stored));
    if (schema.id >= header.nextMirror ||
        std::find(header.dropped.begin(), header.dropped.end(), schema.id) != header.dropped.end())
      return damaged("the store's catalog");
    RANGELINE_DETAIL_ASSIGN(const auto tier, view_->stored->get(TierRecord::keyIn(schema)));
    isHistorical_ = tier && ByteReader(*tier).varint() != schema.instance;
    return absl::OkStatus();
  }

  /// What decides which record is a key's current value. It is empty if arrival does.
  const ProjectionSpec& rankedBy() const {
    return versioned_ != nullptr ? versioned_->spec.projection : mirror_->schema.point.projection;
  }

  bool wasWritten(std::uint64_t sequence) const {
    return sequence > 0 && sequence <= view_->state->commitPoint.sequence;
  }

  /// Reads the key's current value into `currentRow_`. False if it has none.
  absl::StatusOr<bool> visitKey(std::string_view key) {
    key_ = key;
    RANGELINE_DETAIL_TRY(coder_->decodeKey(key));
    RANGELINE_DETAIL_TRY(current_.find(key, currentRow_));
    return currentRow_.exists();
  }

  /// Checks the pages of an index as they are stored.
  absl::Status checkPages(const StoredIndex& index) {
    PageCheck pages(*view_, index);
    absl::Status status = pages.run();
    if (!status.ok() && !index.isSecondary()) key_ = pages.key();
    return status;
  }

  absl::Status checkPointIndex() {
    const Table& table = *view_->table;
    RANGELINE_DETAIL_TRY(checkPages(table.point()));
    std::vector<PageReader> secondaries;
    secondaries.reserve(table.secondaries.size());
    for (const StoredIndex& index : table.secondaries) secondaries.emplace_back(*view_, index);
    return openAll(*view_, nullptr).forEachRun([&](const Run& row) {
      return checkCurrentValue(row, secondaries);
    });
  }

  absl::Status checkCurrentValue(const Run& row, std::span<PageReader> secondaries) {
    key_ = row.key;
    RANGELINE_DETAIL_TRY(coder_->decodeKey(row.key));
    currentRow_.copy(view_->table->point().kinds, row.begin,
                     [&](std::size_t index) { return row.columns[index]; });
    RANGELINE_DETAIL_TRY(coder_->decodeValue(currentRow_.values(), 0));
    if (!wasWritten(currentRow_.sequence()))
      return damaged("the record number of the current value");
    if (rankedBy().type.empty() || !rankedBy().field.empty()) {
      RANGELINE_DETAIL_ASSIGN(
          const std::string rank,
          encode(versioned_ != nullptr ? versioned_->number : TableSpec::kPointIndex,
                 Input::kProjected));
      const bool mayLackIt = versioned_ == nullptr && currentRow_.rank().empty();
      if (rank != currentRow_.rank() && !mayLackIt) return damaged("the rank of the current value");
    }
    for (PageReader& pages : secondaries) {
      RANGELINE_DETAIL_ASSIGN(const std::string indexed,
                              encode(pages.index().number, Input::kProjected));
      if (indexed.empty()) continue;
      SecondaryEntry{indexed, row.key}.encode(buffer_);
      IndexReader entries(pages);
      entries.start({{buffer_}, Edge::after(buffer_)});
      Run found;
      if (const absl::Status status = entries.next(found); !status.ok())
        return annotate(status, pages.index().title());
      if (found.empty()) return damaged(pages.index().title() + ", which lacks it,");
    }
    return absl::OkStatus();
  }

  /// Checks a range index: first the pages as they are stored, then the rows as a query meets them.
  absl::Status checkRangeIndex(const StoredIndex& index) {
    RANGELINE_DETAIL_TRY(checkPages(index));
    RowStream rows = openAll(*view_, &index);
    bool hasLatest = false;
    while (rows.next().ok() && !rows.run().empty()) {
      const Run& run = rows.run();
      if (key_ != run.key) {
        RANGELINE_DETAIL_ASSIGN(hasLatest, visitKey(run.key));
        lastPlace_.reset();
      }
      for (std::size_t row = run.begin; row < run.end; ++row) {
        RANGELINE_DETAIL_TRY(checkPlace(index, run, row));
        RANGELINE_DETAIL_TRY(checkFields(index, run, row));
        if (hasLatest && !isHistorical_) RANGELINE_DETAIL_TRY(compareWithLatest(run, row));
      }
    }
    RANGELINE_DETAIL_TRY(rows.error());
    if (&index == versioned_) RANGELINE_DETAIL_TRY(checkLastVersions());
    key_.reset();
    return absl::OkStatus();
  }

  /// Checks that no key has a version after its current value, or a last one but no current value.
  absl::Status checkLastVersions() {
    return openLastRows(*view_, versioned_).forEachRun([&](const Run& last) -> absl::Status {
      RANGELINE_DETAIL_ASSIGN(const bool hasLatest, visitKey(last.key));
      if (std::is_gt(compareRanges(last.place(0), placeBefore(view_->state->newest))))
        return damaged("the time of the newest version");
      const auto order = hasLatest ? compareRanges(last.place(0), placeBefore(currentRow_.rank()))
                                   : std::strong_ordering::equal;
      if (std::is_lt(order) || (std::is_eq(order) && hasLatest != last.isDelete))
        return absl::OkStatus();
      return damaged("the current value, which is not the last version,");
    });
  }

  /// Checks that the target of a fold names this mirror as its source.
  absl::Status checkTarget(const StoredPart& fold) const {
    const Schema& schema = mirror_->schema;
    RANGELINE_DETAIL_ASSIGN(const auto target, readSchema(*view_->stored, fold.spec.name));
    if (!target) return damaged("the target's schema");
    RANGELINE_DETAIL_ASSIGN(const auto source, SourceRecord::read(*view_->stored, *target));
    if (source ==
        SourceRecord{view_->table->name, schema.instance, schema.findIndex(fold.spec.name)->part})
      return absl::OkStatus();
    return damaged("the target's record of its source");
  }

  absl::Status checkPlace(const StoredIndex& index, const Run& run, std::size_t row) {
    const PlaceView place = placeOf(run.columns, row);
    // The rows of a historical tier have the real-time one's numbers.
    if (!isHistorical_ && !wasWritten(place.sequence)) return damaged("the record number of a row");
    if (lastPlace_ && !isBefore(*lastPlace_, place))
      return damaged("the history, which has a row twice,");
    const bool followsEqual = lastPlace_ && std::is_eq(compareRanges(*lastPlace_, place));
    lastPlace_ = place;
    const Replacement& rule = index.replacement;
    if (!rule.isOn()) return absl::OkStatus();
    if (!followsEqual || idBytes_ > kMostIdBytes) {
      ids_.clear();
      idBytes_ = 0;
    }
    const std::string_view id = rule.hasIds() ? run.columns[rule.lastColumn].bytes(row) : "";
    idBytes_ += sizeof(std::string) + id.size();
    if (ids_.insert(std::string(id)).second) return absl::OkStatus();
    return damaged("the history, which keeps a row that was replaced,");
  }

  absl::Status checkFields(const StoredIndex& index, const Run& run, std::size_t row) const {
    const IndexSpec& spec = index.spec;
    RANGELINE_DETAIL_TRY(coder_->decodeValue(run.values(), row));
    if (!spec.projection.field.empty()) {
      RANGELINE_DETAIL_ASSIGN(const std::string range, encode(index.number, Input::kProjected));
      if (range.empty() || std::is_neq(compareRanges(placeBefore(range), *lastPlace_)))
        return damaged("the range value of a row");
    }
    if (!spec.id.field.empty()) {
      RANGELINE_DETAIL_ASSIGN(const std::string id, encode(index.number, Input::kId));
      if (id != run.columns[index.replacement.lastColumn].bytes(row))
        return damaged("the id of a row");
    }
    return absl::OkStatus();
  }

  /// Checks a row against the current value, which may have no row, since rows can be erased.
  absl::Status compareWithLatest(const Run& run, std::size_t row) const {
    const std::uint64_t sequence = placeOf(run.columns, row).sequence;
    if (sequence > currentRow_.sequence() && rankedBy().type.empty())
      return damaged("the current value, which is older than a row,");
    if (sequence != currentRow_.sequence()) return absl::OkStatus();
    const RowLayouts& layouts = view_->table->layouts;
    std::string inHistory;
    std::string current;
    appendEncodedRow(inHistory, layouts.valueKinds(layouts.current()), run.values(), row);
    appendEncodedRow(current, layouts.valueKinds(layouts.current()), currentRow_.values(), 0);
    if (inHistory == current) return absl::OkStatus();
    return damaged("the current value, or its row, which differs from it,");
  }

  /// The entries of a custom processor or a fold are only read, which checks the store's checksums.
  absl::Status checkEntries(const StoredPart& part) const {
    if (part.spec.kind == IndexKind::kFold) RANGELINE_DETAIL_TRY(checkTarget(part));
    SpaceIterator entry(*view_->stored, part.space);
    RANGELINE_DETAIL_TRY(entry.seek(""));
    while (entry.valid()) RANGELINE_DETAIL_TRY(entry.step(false));
    return absl::OkStatus();
  }

  absl::Status checkSecondaryIndex(const StoredIndex& index) {
    RANGELINE_DETAIL_TRY(checkPages(index));
    PageReader pages(*view_, index);
    IndexReader entries(pages);
    entries.start({});
    Run run;
    do {
      RANGELINE_DETAIL_TRY(entries.next(run));
      for (std::size_t row = run.begin; row < run.end; ++row) {
        RANGELINE_DETAIL_TRY(checkSecondaryEntry(index, run, row));
        key_.reset();
      }
    } while (!run.empty());
    return absl::OkStatus();
  }

  absl::Status checkSecondaryEntry(const StoredIndex& index, const Run& run, std::size_t row) {
    KeyBytes room;
    const std::optional<SecondaryEntry> entry = SecondaryEntry::of(run, row, room);
    if (!entry) return damaged("an entry");
    RANGELINE_DETAIL_ASSIGN(const bool hasLatest, visitKey(entry->key));
    if (!hasLatest) return damaged("an entry, whose key has no current value,");
    RANGELINE_DETAIL_TRY(coder_->decodeKey(entry->key));
    RANGELINE_DETAIL_TRY(coder_->decodeValue(currentRow_.values(), 0));
    RANGELINE_DETAIL_ASSIGN(const std::string indexed, encode(index.number, Input::kProjected));
    if (!indexed.empty() &&
        std::is_eq(compareRanges(placeBefore(indexed), placeBefore(entry->indexed))))
      return absl::OkStatus();
    return damaged("an entry, which does not match the current value,");
  }

  const StoredMirror* mirror_;
  const TableView* view_;
  RecordCoder* coder_;
  const StoredIndex* versioned_ = view_->table->versioned;
  bool isHistorical_ = false;

  std::optional<std::string> key_;  ///< the key being checked, which an error names
  std::string buffer_;
  CurrentReader current_{*view_};
  CurrentRow currentRow_;
  std::optional<Place> lastPlace_;
  std::set<std::string> ids_;
  std::size_t idBytes_ = 0;
};

}  // namespace rangeline::detail
