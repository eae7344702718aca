#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "rangeline/base/detail/listeners.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

Listeners::Registration Listeners::add(std::function<void()> listener) {
  Registration registration = std::make_shared<std::function<void()>>(std::move(listener));
  const std::lock_guard lock(mutex_);
  if (listeners_.size() >= pruneAt_) {
    std::erase_if(listeners_, [](const auto& held) { return held.expired(); });
    pruneAt_ = 2 * listeners_.size();
  }
  listeners_.emplace_back(registration);
  return registration;
}

void Listeners::notify() const {
  std::unique_lock lock(mutex_);
  const std::vector<Registration::weak_type> listeners = listeners_;
  lock.unlock();
  for (const Registration::weak_type& held : listeners) {
    if (const Registration listener = held.lock()) (*listener)();
  }
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
