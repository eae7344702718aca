#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "rangeline/base/detail/compilation.hpp"

namespace rangeline::detail {

/// Functions to call when something happens. Thread-safe.
class Listeners {
 public:
  /// A listener's function, which is called for as long as this handle is kept.
  using Registration = std::shared_ptr<const std::function<void()>>;

  [[nodiscard]] RANGELINE_DETAIL_LINKAGE Registration add(std::function<void()> listener);

  /// Calls the listeners on this thread, under no lock.
  RANGELINE_DETAIL_LINKAGE void notify() const;

 private:
  mutable std::mutex mutex_;
  std::vector<Registration::weak_type> listeners_;
  std::size_t pruneAt_ = 0;
};

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/base/detail/listeners_definitions.hpp"
#endif
