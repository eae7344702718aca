#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "rangeline/engine/boundary/table_reader.hpp"
#include "rangeline/engine/boundary/table_writer.hpp"

namespace rangeline::detail {

/// A real-time mirror and the historical one that takes its older rows; see `Tiers`. Thread-safe.
class TierPair {
 public:
  virtual ~TierPair() = default;

  /// The index that rolls over.
  virtual const IndexIdentity& index() const = 0;
  /// The encoded range value at which the real-time tier starts, or empty.
  virtual std::string boundary() const = 0;

  /// One moment of both tiers as one mirror, for scans within the bounds of `scan`. Choosing each
  /// key's last rows may hold up to `capBytes`.
  virtual std::shared_ptr<const TableReader> view(const Scan& scan, std::size_t capBytes) const = 0;

  /// Moves the rows below `boundary`, or below the present one if that is higher, and counts them.
  virtual absl::StatusOr<std::uint64_t> rollOver(const std::string& boundary) = 0;
  /// Erases rows of the index that rolls over from both tiers, and counts them.
  virtual absl::StatusOr<std::uint64_t> eraseAll(Erasure erasure) = 0;
  /// Purges the encoded keys from both tiers.
  virtual absl::Status purge(RecordCoder& realTime, RecordCoder& historical,
                             std::span<const std::string> keys) = 0;
};

}  // namespace rangeline::detail
