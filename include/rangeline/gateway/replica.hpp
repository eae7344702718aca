#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/gateway/detail/protocol/task.hpp"
#include "rangeline/query/position.hpp"

namespace rangeline {

/// What a gateway asks of one replica. A host needs only to carry it.
class PortionRequest {
 public:
  /// The request's correlation id, for the transport's own log lines.
  const std::string& logCorr() const { return task_.logCorr; }
  /// How long the gateway will still wait. A transport should give up by then.
  absl::Duration timeout() const { return task_.timeout; }

  /// The request as versioned bytes. `InvalidArgument` for a callable, in a `where` or as a source.
  RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::string> encode() const;

  /// The request that `encode` wrote. `DataLoss` for damaged bytes; `FailedPrecondition` for those
  /// of another protocol, or for a time zone that this machine lacks.
  RANGELINE_DETAIL_LINKAGE static absl::StatusOr<PortionRequest> decode(std::string_view bytes);

 private:
  friend struct detail::Access;

  explicit PortionRequest(detail::Task&& task) : task_(std::move(task)) {}
  explicit PortionRequest(const detail::Task& task) : task_(task) {}
  const detail::Task& internals() const { return task_; }
  detail::Task& internals() { return task_; }

  detail::Task task_;
};

/// What a replica answers.
class PartialResult {
 public:
  /// Encodes a result or an error as versioned bytes.
  RANGELINE_DETAIL_LINKAGE static std::string encode(const absl::StatusOr<PartialResult>& answer);

  /// The result or the error that was encoded. `DataLoss` for damaged bytes.
  RANGELINE_DETAIL_LINKAGE static absl::StatusOr<PartialResult> decode(std::string_view bytes);

 private:
  friend struct detail::Access;

  explicit PartialResult(detail::Reply reply) : reply_(std::move(reply)) {}
  detail::Reply& internals() { return reply_; }

  detail::Reply reply_;
};

/// What a replica's heartbeat carries.
struct ReplicaStatus {
  /// Whether it can answer.
  bool isAlive = true;
  /// What errors say of a replica that is not alive, in place of "it is down".
  std::string whyDown = {};
  /// The replica's last known position, also while it is down: lag is measured from the greatest.
  Position position = {};
  /// Where the two purviews of a `Tiers` meet, as opaque bytes. If empty, they are asked as one.
  std::string tierBoundary = {};

  /// The status as versioned bytes.
  RANGELINE_DETAIL_LINKAGE std::string encode() const;

  /// The status that `encode` wrote. `DataLoss` for damaged bytes.
  RANGELINE_DETAIL_LINKAGE static absl::StatusOr<ReplicaStatus> decode(std::string_view bytes);

  friend bool operator==(const ReplicaStatus&, const ReplicaStatus&) = default;
};

/// Where a gateway sends portions. `localReplica` gives one over a mirror in this process. For one
/// elsewhere, carry the bytes of each request to a local replica there, and those of its answers
/// and its status back.
///
/// Any thread may call either member, several at once.
class Replica {
 public:
  virtual ~Replica() = default;

  /// The replica's last known state. The gateway calls this for each portion, and again while one
  /// is slow, so it must not wait.
  virtual ReplicaStatus status() const = 0;

  /// Answers one portion. After an error the gateway tries the next replica, unless the error came
  /// from a filter or a map function, or is `InvalidArgument` for a request that can be encoded. A
  /// transport's own failure should be `Unavailable`: only then does a subscription keep trying.
  virtual absl::StatusOr<PartialResult> execute(const PortionRequest& request) = 0;

 protected:
  /// For the library's own use.
  void markAsLocal(detail::Access /*key*/) { isLocal_ = true; }

 private:
  friend struct detail::Access;

  /// Whether it is a `localReplica`, which waits for no network and encodes nothing.
  bool internals() const { return isLocal_; }

  bool isLocal_ = false;
};

}  // namespace rangeline

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/gateway/detail/replica_definitions.hpp"
#endif
