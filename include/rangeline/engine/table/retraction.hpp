#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "rangeline/engine/format/tier_record.hpp"
#include "rangeline/engine/table/record_encoder.hpp"
#include "rangeline/engine/table/row_lookup.hpp"

namespace rangeline::detail {

/// Works out the record that takes back the rows which equal a coder's record.
class Retraction {
 public:
  /// All three must outlive it, and be of one mirror.
  Retraction(PendingCommit& pending, RecordEncoder& encoder, RecordCoder& coder)
      : table_(&pending.engine().table()), pending_(&pending), encoder_(&encoder), coder_(&coder) {}

  /// Makes the started `record` the retraction, or returns false if `index` has no such row. If
  /// that changes the current value, the coder is left holding the new one.
  absl::StatusOr<bool> encode(const StoredIndex& index, JournalRecord& record) {
    RANGELINE_DETAIL_TRY(checkNotTier());
    key_ = record.key;
    if (const absl::Status status = coder_->encodeValue(value_); !status.ok())
      return annotate(status, "value");
    // The versions alone say what is current in a mirror that has them.
    const StoredIndex& deciding = encoder_->versioned() != nullptr ? *encoder_->versioned() : index;
    RetractedRows rows(table_->ranges.size());
    RANGELINE_DETAIL_ASSIGN(const std::optional<Place> named, findRow(index, 0, rows));
    if (!named) return false;
    Place decidingPlace = &deciding == &index ? *named : Place();
    for (const StoredIndex& each : table_->ranges) {
      if (&each == &index) continue;
      RANGELINE_DETAIL_ASSIGN(const std::optional<Place> place,
                              findRow(each, named->sequence, rows));
      if (place && &each == &deciding) decidingPlace = *place;
    }

    RANGELINE_DETAIL_ASSIGN(const bool isCurrent, equalsCurrentValue());
    RANGELINE_DETAIL_TRY(coder_->decodeValue(nullptr, 0));
    record.flags = JournalRecord::kIsRetraction;
    if (isCurrent) RANGELINE_DETAIL_TRY(promote(deciding, decidingPlace, record));
    RANGELINE_DETAIL_TRY(encoder_->encodeRank());
    for (const std::string& row : rows) pending_->buffers().effects.append(row);
    record.effects = pending_->buffers().effects;
    return true;
  }

 private:
  using RetractedRows = std::vector<std::string>;  ///< encoded, by `numberInKind`

  /// Readies `lookUpIn` for a row at `place`. Below the cutoff, a fold may have kept it.
  absl::Status findKept(const StoredIndex& index, PlaceView place) {
    const TableView& before = pending_->records().before();
    kept_ = before.state->cutoffOf(index.numberInKind);
    if (!isBefore(place, placeBefore(kept_))) return absl::OkStatus();
    RANGELINE_DETAIL_ASSIGN(kept_, keptFrom(before, index, pending_->engine().folds())(key_));
    return absl::OkStatus();
  }

  RowLookup lookUpIn(const StoredIndex& index) const {
    return {pending_->records().viewOf(key_), index, key_, kept_};
  }

  absl::Status checkNotTier() const {
    Engine& engine = pending_->engine();
    RANGELINE_DETAIL_ASSIGN(
        const auto tier, TierRecord::read(*pending_->records().before().stored, engine.schema()));
    if (!tier && !engine.tierLink().isPaired) return absl::OkStatus();
    return failedPrecondition(
        "a tier cannot retract, since the key's rows may lie in the other tier; use "
        "Tiers::eraseAll");
  }

  /// Finds the equal row in `index`, and sets its `RetractedRow`. See `RowLookup::equalTo`.
  absl::StatusOr<std::optional<Place>> findRow(const StoredIndex& index, std::uint64_t likely,
                                               RetractedRows& removed) {
    std::string range;
    const absl::Status status = coder_->encode(index.number, RecordCoder::Input::kProjected, range);
    if (!status.ok()) return RecordEncoder::inIndex(status, index.spec.name);
    RANGELINE_DETAIL_TRY(findKept(index, placeBefore(range)));
    RowLookup rows = lookUpIn(index);
    std::optional<FoundRow> found;
    if (!range.empty()) {
      RANGELINE_DETAIL_ASSIGN(found, rows.equalTo(range, value_, likely));
    }
    (found ? RetractedRow{range, found->place.sequence, rows.isBelowCutoff(range)} : RetractedRow())
        .appendTo(removed[index.numberInKind]);
    return found ? std::optional(std::move(found->place)) : std::nullopt;
  }

  absl::StatusOr<bool> equalsCurrentValue() {
    RANGELINE_DETAIL_ASSIGN(const Column* values, encoder_->findValue(key_));
    std::string current;
    if (values != nullptr) appendEncodedRow(current, table_->layouts.declaredKinds(), values, 0);
    return values != nullptr && current == value_;
  }

  /// Makes the last remaining row of `index` the current value, or else deletes that.
  absl::Status promote(const StoredIndex& index, PlaceView removed, JournalRecord& record) {
    record.flags |= JournalRecord::kIsLatest;
    RANGELINE_DETAIL_TRY(findKept(index, removed));
    // A search from the very end would pass all that the commit has retracted there.
    std::optional<Place>& end = pending_->records().knownEnd(key_, index);
    RANGELINE_DETAIL_ASSIGN(std::optional<FoundRow> last,
                            lookUpIn(index).lastBesides(removed, end));
    if (last) end = placeAfter(last->place);
    if (!last || last->isDelete) return absl::OkStatus();
    record.flags |= JournalRecord::kHasValue;
    record.row = pending_->buffers().row = std::move(last->value);
    const std::span<const ColumnKind> kinds = table_->layouts.valueKinds(table_->layouts.current());
    Columns values(kinds.size());
    ByteReader in(record.row);
    holdEncodedRow(in, kinds, values.data());
    return coder_->decodeValue(values.data(), 0);
  }

  const Table* table_;
  PendingCommit* pending_;
  RecordEncoder* encoder_;
  RecordCoder* coder_;
  std::string_view key_;
  std::string kept_;
  std::string value_;  ///< the declared fields of the row to take back, encoded
};

}  // namespace rangeline::detail
