#pragma once

#include <absl/status/status.h>

#include <memory>

#include "rangeline/base/progress_report.hpp"
#include "rangeline/engine/boundary.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline {

/// Copies one moment of `source`, with all its mirrors and their positions, into `target`, and
/// syncs that. The two may be of different kinds. Reads and writes of `source` go on. To restore,
/// open the backup as any other store.
///
/// `FailedPrecondition` unless `target` is empty. Until the last write, which is never made after
/// an error or a crash, opening or listing its mirrors is `DataLoss`. Progress is in bytes.
inline absl::Status backUp(const std::shared_ptr<const Store>& source,
                           const std::shared_ptr<Store>& target,
                           const ProgressCallback& onProgress = {}) {
  return detail::annotate(detail::copyStore(source.get(), target.get(), onProgress),
                          "cannot back up the store");
}

}  // namespace rangeline
