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

#include "rangeline/base/detail/compilation.hpp"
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

  RANGELINE_DETAIL_LINKAGE std::span<const ColumnKind> valueKinds() const;

  /// `InvalidArgument` unless the mirror has an index of that name and kind.
  RANGELINE_DETAIL_LINKAGE absl::Status checkIndex(IndexKind kind, std::string_view index) const;

  /// As above, and the index must be over the type that a query takes it to be.
  RANGELINE_DETAIL_LINKAGE absl::Status checkIndex(const IndexIdentity& wanted) const;

  [[gnu::cold]] RANGELINE_DETAIL_LINKAGE absl::Status belowCutoff(std::string_view index) const;

  RANGELINE_DETAIL_LINKAGE Position positionAt(const CommitPoint& point) const;

  /// Whether the mirror, at `point`, has reached `bound`. Other mirrors' writes in the bound are no
  /// concern of this one.
  RANGELINE_DETAIL_LINKAGE bool hasReached(const CommitPoint& point, const Position& bound) const;

  /// `Unavailable` if there is a `bound` and the mirror, at `point`, is behind it.
  RANGELINE_DETAIL_LINKAGE absl::Status checkBound(const CommitPoint& point,
                                                   const PositionBound* bound) const;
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
RANGELINE_DETAIL_LINKAGE Scan scanOf(const IndexSpec* index);

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/engine/boundary/table_reader_definitions.hpp"
#endif
