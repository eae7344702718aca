#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/status/status.h>
#include <absl/time/time.h>

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/rows/order.hpp"
#include "rangeline/rows/run.hpp"
#include "rangeline/scan/byte_range.hpp"
#include "rangeline/scan/index_identity.hpp"

namespace rangeline::detail {

inline constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

struct PositionBound;

/// Stops a read from outside. Any thread that reads for the query may call it.
class Interrupt {
 public:
  virtual ~Interrupt() = default;

  /// The error to stop with, or OK to go on. It is asked before each run is read.
  virtual absl::Status check() const = 0;
};

/// What a read of a history makes of its index's cutoff and timed deletes. These numbers cross the
/// wire.
enum class Reading : std::uint8_t {
  /// The rows from the cutoff on. A timed delete is none of a key's last rows.
  kRange,
  /// As `kStored`, of the moment at the end of the range, which may not be below the cutoff.
  kMoment,
  /// All that is stored. Below the cutoff, only a key's last row is sure to be there.
  kStored,
  /// As `kMoment`, from the cutoff on, and with each key's last row before the range.
  kVersions,
};

/// The part of a query that needs neither `K` nor `V`.
struct QueryShape {
  std::shared_ptr<const IndexIdentity> index;  ///< none for the current values
  ByteRange range;
  Order order;
  Reading reading = Reading::kRange;
  bool showsDeletes = false;  ///< whether timed deletes are given, as runs of their own
  std::uint64_t lastPerKey = kUnlimited;
  std::uint64_t limit = kUnlimited;
  std::shared_ptr<const PositionBound> bound;
  std::shared_ptr<const Interrupt> interrupt;

  bool isHistory() const { return index && index->kind == IndexKind::kRange; }
};

/// A query in bytes: all that the layers below the typed API know of it, but for its filter.
struct Scan : QueryShape {
  using KeyList = absl::InlinedVector<std::string, 1>;

  ByteRange keys;
  std::optional<KeyList> keyList;  ///< if set, only these keys; sorted and distinct
  /// If set, only rows that follow it. A current value follows a mark of its key whose sequence is
  /// 0.
  std::optional<Mark> after;
  /// Whether the runs of a key may come in any order, which spares merging its tail into its
  /// pages.
  bool isUnordered = false;

  /// Lets rows come in any order, for a reader that only adds them up. It has no effect where the
  /// order chooses the rows.
  void waiveOrder() {
    if (limit != kUnlimited || lastPerKey != kUnlimited || after || (index && !isHistory())) return;
    order = {};
    isUnordered = true;
  }

  /// Leaves only the keys that are also in `wanted`.
  RANGELINE_DETAIL_LINKAGE void narrowKeys(const ByteRange& wanted);

  /// Makes `keyList` sorted and distinct.
  RANGELINE_DETAIL_LINKAGE void sortKeyList();

  bool selects(std::string_view key) const {
    return keyList ? std::binary_search(keyList->begin(), keyList->end(), key) : keys.contains(key);
  }
};

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/scan/scan_definitions.hpp"
#endif
