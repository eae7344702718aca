#pragma once

#include <absl/status/status.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <atomic>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/base/detail/listeners.hpp"
#include "rangeline/gateway/detail/protocol/codes.hpp"
#include "rangeline/gateway/gateway_options.hpp"
#include "rangeline/gateway/purview.hpp"
#include "rangeline/gateway/replica.hpp"

namespace rangeline::detail {

/// A data access processor as `Gateway::attach` added it: a named replica, and what it holds.
struct Member {
  std::string name;
  PurviewParts purview;
  Role role = Role::kActive;
  std::shared_ptr<Replica> replica;
  /// How many of its calls are still running after their share of a request's time.
  std::shared_ptr<std::atomic<std::size_t>> overdueCalls =
      std::make_shared<std::atomic<std::size_t>>(0);

  bool isLocal() const { return Access::internals(std::as_const(*replica)); }

  /// The replica's status. A replica that throws counts as down.
  ReplicaStatus status() const {
    ReplicaStatus reported{.isAlive = false};
    guarded([&] {
      reported = replica->status();
      return absl::OkStatus();
    }).IgnoreError();
    return reported;
  }
};

using Members = std::vector<std::shared_ptr<const Member>>;

/// One partition of one label set: a table of its own, cut further only by time.
struct Shard {
  Labels labels;
  std::optional<std::int32_t> partition;

  friend auto operator<=>(const Shard&, const Shard&) = default;

  /// The labels and the partition as text, which differs for any two shards.
  std::string name() const {
    std::vector<std::string> parts;
    for (const auto& [label, value] : labels)
      parts.push_back(fmt::format("{}=\"{}\"", absl::Utf8SafeCHexEscape(label),
                                  absl::Utf8SafeCHexEscape(value)));
    if (partition) parts.push_back(fmt::format("partition {}", *partition));
    return absl::StrJoin(parts, " ");
  }
};

/// A gateway's members at one moment.
struct Topology {
  std::map<Shard, Members> shards;
  std::shared_ptr<const IndexIdentity> spanIndex;  ///< none if no purview has a span

  /// The members of `shard`, which are none if it is unknown.
  const Members& membersOf(const Shard& shard) const {
    static const Members kNone;
    const auto found = shards.find(shard);
    return found == shards.end() ? kNone : found->second;
  }
};

/// Keeps the topology as members come and go. Thread-safe.
class Registry {
 public:
  /// `partitions` is 0 for a gateway with no partitioner.
  explicit Registry(std::int32_t partitions) : partitions_(partitions) {}

  std::int32_t partitions() const { return partitions_; }

  /// The listeners that are called after each `attach` and `detach`.
  Listeners& listeners() const { return listeners_; }

  /// The present topology. It is copied when it is first asked for after a change, so that
  /// attaching many members in a row copies nothing.
  std::shared_ptr<const Topology> current() const {
    const std::lock_guard lock(mutex_);
    if (!snapshot_) snapshot_ = std::make_shared<const Topology>(topology_);
    return snapshot_;
  }

  absl::Status attach(Member member) {
    RANGELINE_DETAIL_TRY(check(member));
    const auto added = std::make_shared<const Member>(std::move(member));
    RANGELINE_DETAIL_TRY(replace(added->name, added));
    listeners_.notify();
    return absl::OkStatus();
  }

  absl::Status detach(const std::string& name) {
    RANGELINE_DETAIL_TRY(replace(name, nullptr));
    listeners_.notify();
    return absl::OkStatus();
  }

 private:
  absl::Status check(const Member& member) const {
    const PurviewParts& purview = member.purview;
    RANGELINE_DETAIL_TRY(purview.firstError);
    if (member.name.empty() || !member.replica)
      return invalidArgument("a processor needs a name and a replica");
    if (purview.span.isEmpty()) return invalidArgument("its span is empty");
    if (partitions_ == 0 && purview.partition)
      return invalidArgument("it names a partition; pass a Partitioner to Gateway::create");
    if (partitions_ > 0 &&
        (!purview.partition || *purview.partition < 0 || *purview.partition >= partitions_)) {
      return invalidArgument("its purview must name a partition from 0 to {}", partitions_ - 1);
    }
    return absl::OkStatus();
  }

  absl::Status replace(const std::string& name, const std::shared_ptr<const Member>& added) {
    // Dropping a replica runs the host's code, so `former` and its snapshot outlive the lock.
    std::shared_ptr<const Member> former;
    std::shared_ptr<const Topology> formerSnapshot;
    const std::lock_guard lock(mutex_);
    if (const auto found = byName_.find(name); found != byName_.end()) former = found->second;
    if (!added && !former) return notFound("there is no processor of that name");
    const std::size_t otherSpans = spans_ - (former && former->purview.index ? 1 : 0);
    if (added && added->purview.index && otherSpans > 0 &&
        *topology_.spanIndex != *added->purview.index) {
      return invalidArgument("its span is of index {}, but the others' are of {}",
                             quote(added->purview.index->name), quote(topology_.spanIndex->name));
    }
    if (former) remove(former);
    if (added) add(added);
    formerSnapshot.swap(snapshot_);
    return absl::OkStatus();
  }

  void add(const std::shared_ptr<const Member>& member) {
    const PurviewParts& purview = member->purview;
    if (purview.index && spans_++ == 0) topology_.spanIndex = purview.index;
    topology_.shards[{purview.labels, purview.partition}].push_back(member);
    byName_[member->name] = member;
  }

  void remove(const std::shared_ptr<const Member>& member) {
    const PurviewParts& purview = member->purview;
    if (purview.index && --spans_ == 0) topology_.spanIndex.reset();
    const auto shard = topology_.shards.find({purview.labels, purview.partition});
    std::erase(shard->second, member);
    if (shard->second.empty()) topology_.shards.erase(shard);
    byName_.erase(member->name);
  }

  std::int32_t partitions_;
  mutable Listeners listeners_;
  mutable std::mutex mutex_;
  Topology topology_;
  std::map<std::string, std::shared_ptr<const Member>> byName_;
  std::size_t spans_ = 0;                             ///< how many purviews have a span
  mutable std::shared_ptr<const Topology> snapshot_;  ///< null after a change
};

}  // namespace rangeline::detail
