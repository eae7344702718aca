#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/query/detail/totals/totals_plan.hpp"
#include "rangeline/rows/row_mask.hpp"
#include "rangeline/rows/totals.hpp"
#include "rangeline/scan/row_stream.hpp"

// How the typed API reaches the fold. fold.hpp implements it.

namespace rangeline::detail {

using GroupNumber = std::uint32_t;

/// The number of an empty bucket's group.
inline constexpr GroupNumber kNoGroup = std::numeric_limits<GroupNumber>::max();

/// The numbers that one input takes from a block.
struct Numbers {
  BlockCells cells;
  RowMask rows;  ///< those that count: they passed the filter, and have a number that is no NaN
};

/// Gives the computed inputs of a plan. Used by one thread at a time.
class Measure {
 public:
  virtual ~Measure() = default;

  /// Sets the cells of the `rows` of `block`, and adds to each input's `rows`, which start empty.
  /// `decoded` is as `RowStream::decoded` gives it.
  virtual absl::Status read(const Run& block, const RowMask& rows, DecodedRows* decoded,
                            std::span<Numbers> inputs) = 0;
};

/// What a query's shape says of its groups: their order, and how far empty buckets reach.
struct GroupShape {
  Order order;
  ByteRange range = {};
  bool hasUpperBound = false;  ///< `range` does not tell if that bound is the type's greatest value
  bool isResumed = false;      ///< whether it starts at a page token
  bool hasLastRows = false;    ///< whether it reads only each key's last rows
};

/// What a read turns out to have left out of its query's bounds.
struct Unread {
  std::string below;         ///< see `RowSource::cutoff`
  bool isPastLimit = false;  ///< whether the limit ended it

  static Unread of(const RowStream& rows) {
    return {std::string(rows.source()->cutoff()), rows.reachedLimit()};
  }
};

/// One row of a grouped result.
struct ListedGroup {
  GroupNumber number = kNoGroup;
  std::uint32_t key = 0;     ///< see `GroupList::keys`
  std::uint32_t bucket = 0;  ///< see `GroupList::start`
};

/// The groups of a result, in its order.
struct GroupList {
  std::vector<ListedGroup> groups;
  /// For each group's number, where it is in `groups`, or `kNoGroup`. Totals lie in memory in this
  /// order, so it is the quickest to read them in.
  std::vector<std::uint32_t> places;
  std::span<const std::string> keys;  ///< encoded
  std::string starts;                 ///< the encoded start of each bucket
  std::size_t startBytes = 0;

  std::string_view start(const ListedGroup& group) const {
    return std::string_view(starts).substr(group.bucket * startBytes, startBytes);
  }
};

/// The totals of a plan for each group of some rows. Used by one thread at a time.
class Aggregation {
 public:
  virtual ~Aggregation() = default;

  /// Adds the rows of a run; see `VisitBlock` and `RowStream::decoded`.
  virtual absl::Status add(const Run& run, const RowMask* rows, DecodedRows* decoded) = 0;

  /// Whether it is likely to unpack runs that have stored totals.
  virtual bool needsRows() const = 0;

  /// The columns that it reads.
  virtual ColumnSet columnsRead() const = 0;

  /// Whether it puts all rows in one group, and so takes runs of many keys.
  virtual bool isUngrouped() const = 0;

  absl::Status addAll(RowStream& rows) {
    if (isUngrouped()) rows.allowManyKeys();
    rows.readOnly(columnsRead(), needsRows());
    RANGELINE_DETAIL_TRY(rows.forEachBlock(
        [&](const Run& run, const RowMask* mask) { return add(run, mask, rows.decoded()); }));
    unread = Unread::of(rows);
    return absl::OkStatus();
  }

  Unread unread;

  /// The groups so far, for an aggregation of the same plan to `merge`.
  virtual std::string encode() = 0;
  virtual absl::Status merge(std::string_view encoded) = 0;
  virtual std::size_t memoryBytes() const = 0;

  /// The groups of the result, once all rows are in. It points into this aggregation.
  virtual absl::StatusOr<GroupList> list(const GroupShape& shape) = 0;
  /// A group's state of a total that is a `kSummary`. The caller may move from it.
  virtual Totals& summary(std::size_t total, GroupNumber group) = 0;
  /// A group's value of any other total: a cell of its input for a `kMin` or `kMax`, or else a
  /// real.
  virtual std::optional<std::uint64_t> statistic(std::size_t total, GroupNumber group) = 0;
};

}  // namespace rangeline::detail
