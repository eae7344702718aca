#pragma once

#include <absl/status/status.h>

#include <memory>
#include <string>
#include <utility>

#include "rangeline/engine/boundary.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline {

/// Deletes a mirror with all its indexes and its position, and gives back their space. The name is
/// then free for any type. A crash leaves the mirror whole or gone.
///
/// `NotFound` if the store has no such mirror, and `FailedPrecondition` while it is open.
inline absl::Status dropMirror(std::shared_ptr<Store> store, const std::string& name) {
  return detail::annotate(detail::dropTable(std::move(store), name),
                          "cannot drop mirror " + detail::quote(name));
}

}  // namespace rangeline
