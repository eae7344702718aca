#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include "rangeline/base/detail/status.hpp"
#include "rangeline/engine/boundary/table_spec.hpp"
#include "rangeline/query/detail/position_bound.hpp"
#include "rangeline/query/position.hpp"
#include "rangeline/scan/row_stream.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline::detail {

/// What stays fixed about a mirror while it is open.
struct TableInfo {
  std::string name;
  std::string identity;  ///< random, since partitions and replicas may share a name
  std::shared_ptr<Store> store;
  TableSpec spec;
  ColumnKinds rowKinds;  ///< the columns of a row's place, and then of the declared fields

  std::span<const ColumnKind> valueKinds() const {
    return std::span(rowKinds).subspan(kFirstValueColumn);
  }

  /// `InvalidArgument` unless the mirror has an index of that name and kind.
  absl::Status checkIndex(IndexKind kind, std::string_view index) const {
    const std::size_t at = spec.numberOf(index) - 1;
    if (at < spec.indexes.size() && spec.indexes[at].kind == kind) return absl::OkStatus();
    return invalidArgument("mirror {} has no {} named {}; pass its processor to Mirror::open",
                           quote(name), nameOf(kind), quote(index));
  }

  /// As above, and the index must be over the type that a query takes it to be.
  absl::Status checkIndex(const IndexIdentity& wanted) const {
    RANGELINE_DETAIL_TRY(checkIndex(wanted.kind, wanted.name));
    const std::string& type = spec.indexes[spec.numberOf(wanted.name) - 1].source.type;
    if (type == wanted.type) return absl::OkStatus();
    return invalidArgument("index {} of mirror {} is over {}, but the query takes it to be over {}",
                           quote(wanted.name), quote(name), type, wanted.type);
  }

  [[gnu::cold]] absl::Status belowCutoff(std::string_view index) const {
    return absl::OutOfRangeError(fmt::format(
        "the moment is below the cutoff of index {} in mirror {}, whose earlier rows are trimmed",
        quote(index), quote(name)));
  }

  Position positionAt(const CommitPoint& point) const {
    Progress progress{point.offsets, {}};
    if (point.writes > 0) progress.writes[identity] = point.writes;
    return Access::make<Position>(std::move(progress));
  }

  /// Whether the mirror, at `point`, has reached `bound`. Other mirrors' writes in the bound are no
  /// concern of this one.
  bool hasReached(const CommitPoint& point, const Position& bound) const {
    const Progress& wanted = Access::internals(bound);
    for (const Origin& origin : wanted.offsets.all()) {
      if (!point.offsets.includes(origin)) return false;
    }
    const auto writes = wanted.writes.find(identity);
    return writes == wanted.writes.end() || writes->second <= point.writes;
  }

  /// `Unavailable` if there is a `bound` and the mirror, at `point`, is behind it.
  absl::Status checkBound(const CommitPoint& point, const PositionBound* bound) const {
    if (bound == nullptr || hasReached(point, bound->position)) return absl::OkStatus();
    return unavailable(
        "mirror {} has not caught up: it is at {}, and the query demands {}; try again",
        quote(name), positionAt(point), bound->position);
  }
};

/// The memory and disk that a mirror takes; see `MirrorStats`.
struct TableUsage {
  std::uint64_t storedBytes = 0;
  std::uint64_t tailRows = 0;
  std::uint64_t tailBytes = 0;
};

/// Reads a mirror as it changes, or one moment of it. Thread-safe.
///
/// The reads are virtual so that a file which only queries compiles none of the engine, even in a
/// header-only build.
class TableReader {
 public:
  virtual ~TableReader() = default;

  virtual const TableInfo& info() const = 0;
  virtual CommitPoint commitPoint() const = 0;
  Position position() const { return info().positionAt(commitPoint()); }

  /// The encoded cutoff of a range index that the mirror has, or empty; see `Mirror::trim`.
  virtual std::string cutoffOf(std::string_view index) const = 0;

  /// The present moment, frozen. It keeps alive what it reads.
  virtual std::shared_ptr<const TableReader> view() const = 0;

  /// Returns when the bound is reached, its time is up or the store is closed.
  virtual void waitFor(const PositionBound& bound) const = 0;

  /// The rows of `scan`, of one moment. It first waits for the scan's position bound, if any.
  virtual absl::StatusOr<std::unique_ptr<RowSource>> open(Scan&& scan) const = 0;

  /// Calls `read` with the encoded key's current value as a run of one row, if it has a value.
  virtual absl::Status get(std::string_view key,
                           absl::FunctionRef<absl::Status(const Run&)> read) const = 0;
};

/// A scan of the whole of an index, or of the point index if there is none.
inline Scan scanOf(const IndexSpec* index) {
  Scan scan;
  if (index != nullptr) {
    scan.index = std::make_shared<IndexIdentity>(
        IndexIdentity{index->kind, index->name, index->source.type});
  }
  return scan;
}

}  // namespace rangeline::detail
