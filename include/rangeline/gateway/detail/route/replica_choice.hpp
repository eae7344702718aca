#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "rangeline/gateway/detail/route/planner.hpp"

namespace rangeline::detail {

/// The replicas of one portion, in the order to try them, and why the others are left out.
class ReplicaChoice {
 public:
  /// `turn` spreads the load across equals. The replica named `preferred` comes first if it may
  /// serve, and has no call that is overdue.
  ReplicaChoice(const Topology& topology, const PlannedPortion& portion,
                const RequestOptions& options, const PositionBound* bound, std::uint64_t turn,
                std::string_view preferred) {
    addCandidates(topology, portion);
    if (bound != nullptr)
      bound_ = std::make_shared<PositionBound>(
          PositionBound{relevantPart(bound->position, topology, portion), bound->wait});
    for (Candidate& candidate : candidates_) {
      const std::string reason = objection(candidate, options);
      if (!reason.empty())
        refusals_.push_back(fmt::format("{}: {}", quote(candidate.member->name), reason));
      candidate.isRefused = !reason.empty();
    }
    std::erase_if(candidates_, [](const Candidate& candidate) { return candidate.isRefused; });
    takeTurns(turn);
    // A status may be stale, so one that seems to be behind the bound is still asked, last.
    const auto preference = [&](const Candidate& candidate) {
      return std::tuple(candidate.isOverdue, !hasReachedBound(candidate),
                        candidate.member->name != preferred, candidate.member->role,
                        candidate.turn);
    };
    std::ranges::sort(candidates_, {}, preference);
  }

  Members order() const {
    Members members;
    for (const Candidate& candidate : candidates_) members.push_back(candidate.member);
    return members;
  }

  const std::vector<std::string>& refusals() const { return refusals_; }
  /// The part of the request's bound that concerns this portion.
  const std::shared_ptr<const PositionBound>& bound() const { return bound_; }

 private:
  struct Candidate {
    std::shared_ptr<const Member> member;
    ReplicaStatus status;
    bool isOverdue = false;
    bool isRefused = false;
    std::uint64_t turn = 0;

    const Progress& progress() const { return Access::internals(status.position); }
  };

  void addCandidates(const Topology& topology, const PlannedPortion& portion) {
    for (const auto& member : topology.membersOf(portion.shard)) {
      if (!portion.isCoveredBy(*member)) continue;
      const Candidate& candidate =
          candidates_.emplace_back(Candidate{member, member->status(), *member->overdueCalls > 0});
      newest_.advance(candidate.progress().offsets);
      isNewestTier_ |= !member->purview.span.to;
    }
  }

  /// Rotates the candidates of each role by `turn`, so that they share the load.
  void takeTurns(std::uint64_t turn) {
    for (const Role role : {Role::kActive, Role::kStandby}) {
      const auto hasRole = [&](const Candidate& candidate) {
        return candidate.member->role == role;
      };
      const auto equals = static_cast<std::uint64_t>(std::ranges::count_if(candidates_, hasRole));
      for (Candidate& candidate : candidates_) {
        if (hasRole(candidate)) candidate.turn = turn++ % equals;
      }
    }
  }

  /// The part of `bound` that the portion's replicas must reach. An offset binds the replicas that
  /// its partition feeds. If it feeds none yet, it binds all that it may come to. A tier that has
  /// ended need have no more than the best of its replicas.
  Position relevantPart(const Position& bound, const Topology& topology,
                        const PlannedPortion& portion) const {
    Progress relevant{{}, Access::internals(bound).writes};
    for (Origin origin : Access::internals(bound).offsets.all()) {
      if (const std::optional<std::int64_t> newest = newest_.find(origin.topic, origin.partition)) {
        if (!isNewestTier_) origin.offset = std::min(origin.offset, *newest);
      } else if (!isNewestTier_ ||
                 portion.shard.partition.value_or(origin.partition) != origin.partition ||
                 feedsAny(topology, origin)) {
        continue;
      }
      relevant.offsets.advance(origin);
    }
    return Access::make<Position>(std::move(relevant));
  }

  static bool feedsAny(const Topology& topology, const Origin& origin) {
    for (const auto& [shard, members] : topology.shards) {
      if (shard.partition.value_or(origin.partition) != origin.partition) continue;
      for (const auto& member : members) {
        if (member->status().position.offset(origin.topic, origin.partition)) return true;
      }
    }
    return false;
  }

  std::string objection(const Candidate& candidate, const RequestOptions& options) const {
    if (!candidate.status.isAlive)
      return candidate.status.whyDown.empty() ? "it is down" : candidate.status.whyDown;
    if (candidate.member->role == Role::kStandby && !options.allowStandby)
      return "it is a standby, and standby reads are off";
    if (const std::uint64_t lag = lagOf(candidate); lag > options.maxLag)
      return fmt::format("its lag is {}, and the greatest allowed is {}", lag, options.maxLag);
    // Writes with no offsets are known to be only where they were made.
    const auto isNamed = [&](const Candidate& some) {
      const Progress& progress = some.progress();
      return bound_ && progress.offsets.all().empty() && !progress.writes.empty() &&
             Access::internals(bound_->position).writes.contains(progress.writes.begin()->first);
    };
    if (!isNamed(candidate) && std::ranges::any_of(candidates_, isNamed))
      return "the position bound is of another replica's own writes";
    return {};
  }

  std::uint64_t lagOf(const Candidate& candidate) const {
    std::uint64_t lag = 0;
    for (const Origin& newest : newest_.all()) {
      lag += static_cast<std::uint64_t>(newest.offset) -
             static_cast<std::uint64_t>(
                 candidate.status.position.offset(newest.topic, newest.partition).value_or(-1));
    }
    return lag;
  }

  bool hasReachedBound(const Candidate& candidate) const {
    if (!bound_) return true;
    const std::vector<Origin>& wanted = Access::internals(bound_->position).offsets.all();
    return std::all_of(wanted.begin(), wanted.end(), [&](const Origin& origin) {
      return candidate.progress().offsets.includes(origin);
    });
  }

  std::vector<Candidate> candidates_;
  Offsets newest_;
  bool isNewestTier_ = false;
  std::shared_ptr<const PositionBound> bound_;
  std::vector<std::string> refusals_;
};

}  // namespace rangeline::detail
