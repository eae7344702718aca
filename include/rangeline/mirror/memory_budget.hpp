#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/engine/boundary.hpp"

namespace rangeline {

RANGELINE_DETAIL_BEGIN_MODE

/// One bound on the tails and caches of all the mirrors that it is passed to in `Mirror::open`,
/// whatever their stores. A busy mirror takes what idle ones leave, up to its own `memoryBytes`.
///
/// A cheap, copyable handle that any thread may use. The mirrors keep the budget alive.
class MemoryBudget {
 public:
  /// A new budget of that many bytes.
  static MemoryBudget create(std::size_t bytes) { return MemoryBudget(detail::createPool(bytes)); }

  /// Another handle to the same budget. Moving copies, so that no handle is ever empty.
  MemoryBudget(const MemoryBudget&) = default;
  /// Makes this a handle to the other's budget.
  MemoryBudget& operator=(const MemoryBudget&) = default;
  ~MemoryBudget() = default;

  /// The memory that the mirrors take, in constant time. Between writes it is at most 3/4 of the
  /// budget; the rest is kept for sealing, and for what the allocator wastes.
  std::size_t usedBytes() const { return detail::usedBytesOf(*pool_); }

 private:
  friend struct detail::Access;

  explicit MemoryBudget(std::shared_ptr<detail::MemoryPool> pool) : pool_(std::move(pool)) {}
  const std::shared_ptr<detail::MemoryPool>& internals() const { return pool_; }

  std::shared_ptr<detail::MemoryPool> pool_;
};

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline
