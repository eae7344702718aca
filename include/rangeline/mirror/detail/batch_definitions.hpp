#pragma once

#include <absl/status/status.h>

#include <vector>

#include "rangeline/mirror/batch.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

absl::Status Batch::commit() {
  RANGELINE_DETAIL_TRY(firstError_);
  std::vector<detail::Participant> named;
  named.reserve(parts_.size());
  for (const auto& part : parts_) named.push_back(part->participant());
  const auto replay = [&](detail::OpenTransaction& open) {
    for (const Stretch& stretch : stretches_) {
      RANGELINE_DETAIL_TRY(open.use(stretch.part, [&](detail::BatchBuilder& batch) {
        return parts_[stretch.part]->fill(batch, stretch.begin, stretch.end);
      }));
    }
    return absl::OkStatus();
  };
  if (!named.empty()) RANGELINE_DETAIL_TRY(detail::runTransaction(named, replay));
  parts_.clear();
  stretches_.clear();
  return absl::OkStatus();
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline
