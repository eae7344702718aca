#pragma once

#include <atomic>
#include <memory>

#include "rangeline/base/detail/thread_shares.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

const ThreadShares::Share& ThreadShares::fill(std::atomic<const Share*>& slot) const {
  const Share* const made = new Share(std::make_shared<Counted>(Counted{owner_}));
  const Share* held = nullptr;
  if (slot.compare_exchange_strong(held, made)) return *made;
  delete made;
  return *held;
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
