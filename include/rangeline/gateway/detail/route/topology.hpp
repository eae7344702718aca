#pragma once

#include <absl/status/status.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "rangeline/base/detail/listeners.hpp"
#include "rangeline/gateway/gateway_options.hpp"
#include "rangeline/gateway/purview.hpp"
#include "rangeline/gateway/replica.hpp"

namespace rangeline::detail {

struct Attached {
  std::string name;
  PurviewParts purview;
  Role role = Role::kActive;
  std::shared_ptr<Replica> replica;
  /// How many of its calls are still running after their share of a request's time.
  std::shared_ptr<std::atomic<std::size_t>> overdueCalls =
      std::make_shared<std::atomic<std::size_t>>(0);

  /// A replica that throws counts as down.
  ReplicaStatus status() const {
    ReplicaStatus reported{.isAlive = false};
    guarded([&] {
      reported = replica->status();
      return absl::OkStatus();
    }).IgnoreError();
    return reported;
  }
};

using Processors = std::vector<std::shared_ptr<const Attached>>;

/// One partition of one label set: a table of its own, cut further only by time.
struct Shard {
  Labels labels;
  std::optional<std::int32_t> partition;

  friend bool operator<(const Shard& a, const Shard& b) {
    return std::tie(a.labels, a.partition) < std::tie(b.labels, b.partition);
  }

  /// No two shards have the same.
  std::string name() const {
    std::vector<std::string> parts;
    for (const auto& [label, value] : labels)
      parts.push_back(fmt::format("{}=\"{}\"", absl::Utf8SafeCHexEscape(label),
                                  absl::Utf8SafeCHexEscape(value)));
    if (partition) parts.push_back(fmt::format("partition {}", *partition));
    return absl::StrJoin(parts, " ");
  }
};

/// A gateway's processors at one moment.
struct Topology {
  std::map<Shard, Processors> shards;
  std::shared_ptr<const IndexIdentity> spanIndex;  ///< none if no purview has a span
};

/// Keeps the topology as processors come and go. Thread-safe.
class Registry {
 public:
  /// With 0, the gateway has no partitions.
  explicit Registry(std::int32_t partitions) : partitions_(partitions) {}

  std::int32_t partitions() const { return partitions_; }

  /// They are called after each `attach` and `detach`.
  Listeners& listeners() const { return listeners_; }

  /// The topology is copied when it is first asked for after a change, so that attaching many
  /// processors in a row copies nothing.
  std::shared_ptr<const Topology> current() const {
    const std::lock_guard lock(mutex_);
    if (!snapshot_) snapshot_ = std::make_shared<const Topology>(topology_);
    return snapshot_;
  }

  absl::Status attach(Attached processor) {
    RANGELINE_DETAIL_TRY(check(processor));
    const auto added = std::make_shared<const Attached>(std::move(processor));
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
  absl::Status check(const Attached& processor) const {
    const PurviewParts& purview = processor.purview;
    RANGELINE_DETAIL_TRY(purview.firstError);
    if (processor.name.empty() || !processor.replica)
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

  absl::Status replace(const std::string& name, const std::shared_ptr<const Attached>& added) {
    // A replica is the host's, so these two are dropped outside the lock.
    std::shared_ptr<const Attached> former;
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

  void add(const std::shared_ptr<const Attached>& processor) {
    const PurviewParts& purview = processor->purview;
    if (purview.index && spans_++ == 0) topology_.spanIndex = purview.index;
    topology_.shards[{purview.labels, purview.partition}].push_back(processor);
    byName_[processor->name] = processor;
  }

  void remove(const std::shared_ptr<const Attached>& processor) {
    const PurviewParts& purview = processor->purview;
    if (purview.index && --spans_ == 0) topology_.spanIndex.reset();
    const auto shard = topology_.shards.find({purview.labels, purview.partition});
    std::erase(shard->second, processor);
    if (shard->second.empty()) topology_.shards.erase(shard);
    byName_.erase(processor->name);
  }

  std::int32_t partitions_;
  mutable Listeners listeners_;
  mutable std::mutex mutex_;
  Topology topology_;
  std::map<std::string, std::shared_ptr<const Attached>> byName_;
  std::size_t spans_ = 0;                             ///< how many purviews have a span
  mutable std::shared_ptr<const Topology> snapshot_;  ///< null after a change
};

}  // namespace rangeline::detail
