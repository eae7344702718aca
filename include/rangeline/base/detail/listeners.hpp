#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace rangeline::detail {

/// Functions to call when something happens. Thread-safe.
class Listeners {
 public:
  /// A listener's function, which is called for as long as this handle is kept.
  using Registration = std::shared_ptr<const std::function<void()>>;

  [[nodiscard]] Registration add(std::function<void()> listener) {
    Registration registration = std::make_shared<std::function<void()>>(std::move(listener));
    const std::lock_guard lock(mutex_);
    if (listeners_.size() >= pruneAt_) {
      std::erase_if(listeners_, [](const auto& held) { return held.expired(); });
      pruneAt_ = 2 * listeners_.size();
    }
    listeners_.emplace_back(registration);
    return registration;
  }

  /// Calls the listeners on this thread, under no lock.
  void notify() const {
    std::unique_lock lock(mutex_);
    const std::vector<Registration::weak_type> listeners = listeners_;
    lock.unlock();
    for (const Registration::weak_type& held : listeners) {
      if (const Registration listener = held.lock()) (*listener)();
    }
  }

 private:
  mutable std::mutex mutex_;
  std::vector<Registration::weak_type> listeners_;
  std::size_t pruneAt_ = 0;
};

}  // namespace rangeline::detail
