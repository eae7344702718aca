#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>

#include "rangeline/query/detail/progress.hpp"
#include "rangeline/query/record.hpp"
#include "rangeline/rows/order.hpp"
#include "rangeline/rows/run.hpp"
#include "rangeline/scan/token.hpp"

namespace rangeline::detail {

/// What lets a replica find a marked row that another replica gave. The two may number their
/// records differently, which matters among rows of equal key and range value.
struct RowIdentity {
  std::uint64_t timeline = 0;     ///< of the mirror whose sequence number the mark has
  std::uint64_t stamp = 0;        ///< of that mirror's state; see `stampOf`
  std::uint64_t fingerprint = 0;  ///< of the row's value
  /// If set, only a mirror that this partition alone feeds may look for the row. With an empty
  /// topic, no other mirror may.
  std::optional<Origin> feed;
};

/// A row that a replica is asked to give its own sequence number for.
struct SoughtRow {
  Mark mark;
  RowIdentity identity;

  static auto members(auto& self) { return std::tie(self.mark, self.identity); }
};

/// Who gave a page of rows, and so whose sequence numbers they have.
struct PageProvenance {
  std::string servedBy;
  RowIdentity identity;                         ///< without a fingerprint
  std::optional<std::uint64_t> soughtSequence;  ///< if the task had a `SoughtRow`
};

/// A hash of a mirror's state, equal on replicas that took as many records to the same offsets.
inline std::uint64_t stampOf(const Offsets& offsets, std::uint64_t lastSequence) {
  std::string bytes;
  offsets.appendTo(bytes);
  return checksum(bytes) + lastSequence;
}

/// A hash of a row's value. `kinds` are the column kinds of a whole row.
inline std::uint64_t fingerprintOf(const Run& run, std::size_t row,
                                   std::span<const ColumnKind> kinds) {
  std::uint64_t hash = 0;
  for (std::size_t index = kFirstValueColumn; index < kinds.size(); ++index) {
    const Column& column = run.columns[index];
    hash = (hash ^
            (kinds[index] == ColumnKind::kBytes ? checksum(column.bytes(row)) : column.cell(row))) *
           0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  }
  return hash;
}

/// Examines rows, and finds the one that a mark stands for. All that it is given must outlive it.
class MarkFinder {
 public:
  MarkFinder(const Mark& mark, std::uint64_t fingerprint, std::span<const ColumnKind> kinds)
      : mark_(&mark), fingerprint_(fingerprint), kinds_(kinds) {}

  void examine(const Run& run) {
    for (std::size_t row = run.begin; row < run.end && run.key == mark_->key; ++row) {
      const PlaceView place = placeOf(run.columns, row);
      if (std::is_neq(compareRanges(place, mark_->place))) continue;
      ++equals_;
      if (fingerprintOf(run, row, kinds_) != fingerprint_) continue;
      ++matches_;
      match_ = place.sequence;
      hasMatchAtMark_ |= place.sequence == mark_->place.sequence;
    }
  }

  /// The marked row's sequence number here. Nothing if there are equal rows, and it is not clear
  /// which. Only their numbers tell identical rows apart, and a number that merely exists here may
  /// be a neighbour's, so that takes mirrors that number their records alike.
  std::optional<std::uint64_t> sequence(bool numbersAreAlike) const {
    if (equals_ == 0 || (numbersAreAlike && hasMatchAtMark_)) return mark_->place.sequence;
    return matches_ == 1 ? std::optional(match_) : std::nullopt;
  }

 private:
  const Mark* mark_;
  std::uint64_t fingerprint_;
  std::span<const ColumnKind> kinds_;
  std::uint64_t equals_ = 0;
  std::uint64_t matches_ = 0;
  std::uint64_t match_ = 0;
  bool hasMatchAtMark_ = false;
};

}  // namespace rangeline::detail
