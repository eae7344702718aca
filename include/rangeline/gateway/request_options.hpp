#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

namespace rangeline {

/// How one request is routed.
struct RequestOptions {
  /// The values wanted of each label. A label that is left out means all its values, and several
  /// values multiply: each combination must be covered.
  std::map<std::string, std::vector<std::string>> labels = {};
  /// Whether labels, partitions or time that nobody covers give a flagged partial answer, not an
  /// error.
  bool allowPartial = false;

  /// Whether a replica with `Role::kStandby` may answer.
  bool allowStandby = true;
  /// The most offsets that a replica may be behind the most advanced replica of its portion.
  std::uint64_t maxLag = std::numeric_limits<std::uint64_t>::max();

  /// The time allowed for the whole request or, for a cursor or a subscription, for each wait on
  /// the replicas. After it a filter or a map function may still be running, so those should own
  /// what they use.
  absl::Duration timeout = absl::Seconds(30);
  /// The request's id in the log: one line of at most 200 bytes. Without it, one is generated.
  std::string logCorr = {};
};

}  // namespace rangeline
