#pragma once

#include <absl/time/time.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/base/detail/timer.hpp"
#include "rangeline/engine/boundary.hpp"

namespace rangeline::detail {

/// The moment of a replica from which all the pages of one read are to come.
struct HeldView {
  std::uint64_t replica = 0;  ///< the id of the `LocalReplica` that took it
  std::shared_ptr<const TableReader> table;
};

/// Keeps views between pages for gateways in other processes. Those never say that they have
/// stopped reading, so a view that is left unused is dropped. Thread-safe.
class HeldViews {
 public:
  /// Removes and returns the view of the read named `read`. Null if there is none.
  std::shared_ptr<const HeldView> take(const std::string& read) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(held_, read, &Entry::read);
    if (found == held_.end()) return nullptr;
    std::shared_ptr<const HeldView> view = std::move(found->view);
    held_.erase(found);
    return view;
  }

  void keep(std::string read, std::shared_ptr<const HeldView> view) {
    constexpr std::size_t kMostViews = 64;
    constexpr absl::Duration kLongestUnused = absl::Minutes(1);
    const std::lock_guard lock(mutex_);
    if (held_.size() == kMostViews) held_.erase(held_.begin());
    held_.push_back({std::move(read), std::move(view), Timer(kLongestUnused)});
  }

  void dropUnused() {
    const std::lock_guard lock(mutex_);
    std::erase_if(held_,
                  [](const Entry& entry) { return entry.timer.left() <= absl::ZeroDuration(); });
  }

 private:
  struct Entry {
    std::string read;
    std::shared_ptr<const HeldView> view;
    Timer timer;
  };

  std::mutex mutex_;
  std::vector<Entry> held_;  ///< the longest unused first
};

}  // namespace rangeline::detail
