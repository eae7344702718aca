#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <utility>

#include "rangeline/gateway/detail/protocol/task_bytes.hpp"
#include "rangeline/gateway/replica.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

absl::StatusOr<std::string> PortionRequest::encode() const {
  if (!task_.canLeaveProcess()) {
    return detail::invalidArgument(
        "a where filter or an aggregated callable cannot leave this process; use a field "
        "filter or a member pointer, or a MapReduce that the replica has too");
  }
  return detail::encodeTask(task_);
}

absl::StatusOr<PortionRequest> PortionRequest::decode(std::string_view bytes) {
  RANGELINE_DETAIL_ASSIGN(detail::Task task, detail::decodeTask(bytes));
  return PortionRequest(std::move(task));
}

std::string PartialResult::encode(const absl::StatusOr<PartialResult>& answer) {
  return answer.ok() ? detail::encodeReply(answer->reply_) : detail::encodeFailure(answer.status());
}

absl::StatusOr<PartialResult> PartialResult::decode(std::string_view bytes) {
  RANGELINE_DETAIL_ASSIGN(detail::Reply reply, detail::decodeReply(bytes));
  return PartialResult(std::move(reply));
}

std::string ReplicaStatus::encode() const {
  return detail::encodeMessage(detail::Envelope::kStatus, isAlive, whyDown, position, tierBoundary);
}

absl::StatusOr<ReplicaStatus> ReplicaStatus::decode(std::string_view bytes) {
  ReplicaStatus status;
  if (!detail::decodeMessage(detail::Envelope::kStatus, bytes, status.isAlive, status.whyDown,
                             status.position, status.tierBoundary))
    return detail::badMessage("replica status");
  return status;
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline
