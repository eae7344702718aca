#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/gateway/detail/protocol/codes.hpp"
#include "rangeline/gateway/detail/route/routes_spec.hpp"
#include "rangeline/gateway/detail/route/topology.hpp"
#include "rangeline/gateway/request_options.hpp"

namespace rangeline::detail {

/// One portion of a request.
struct PlannedPortion {
  Shard shard;
  /// The portion's range of the index that purviews span. None for current values and other
  /// indexes, which the newest tier holds.
  std::optional<ByteRange> span;
  std::optional<Scan::KeyList> keys;  ///< those of the query's list that its partition can hold
  std::string text;

  bool isCoveredBy(const Member& member) const {
    return span ? encloses(member.purview.span, *span) : !member.purview.span.to;
  }

  /// The part of `scan` that falls in this portion.
  Scan narrowed(Scan scan) const {
    // Only the last portion ends at the moment, and so can tell whether that is below a cutoff.
    if (span && scan.reading == Reading::kMoment && span->to != canonicalSpan(scan.range).to)
      scan.reading = Reading::kStored;
    // Of the portions of versions, those below the lower bound give the row in force there.
    if (span && scan.reading == Reading::kVersions &&
        !(span->from.empty() && scan.range.from.empty())) {
      const bool isBelow = span->from < canonicalEdge(scan.range.from);
      scan.reading = isBelow ? Reading::kStored : Reading::kRange;
      if (isBelow) scan.lastPerKey = 1;
    }
    if (span) scan.range = *span;
    if (keys) scan.keyList = keys;
    return scan;
  }
};

struct Plan {
  std::vector<PlannedPortion> portions;  ///< each shard's are adjacent, earliest first
  std::vector<std::string> gaps;
};

/// Cuts a request into portions that do not overlap. All that it is given must outlive it.
class Planner {
 public:
  Planner(const Topology& topology, const Scan& scan, const RequestOptions& options,
          ShowEdge showRange)
      : topology_(&topology), scan_(&scan), options_(&options), showRange_(showRange) {}

  /// `only` is the one label set to ask, in the place of those that the options choose.
  absl::StatusOr<Plan> plan(std::int32_t partitions, const PartitionOf& partitionOf,
                            const std::optional<Labels>& only) {
    if (topology_->shards.empty())
      return withCodes(unavailable("the gateway has no processors yet; attach one"), kNoProcessors);
    RANGELINE_DETAIL_ASSIGN(const std::vector<const Labels*> labelSets,
                            only ? std::vector{&*only} : chooseLabels());
    RANGELINE_DETAIL_ASSIGN(const Partitions wanted, choosePartitions(partitions, partitionOf));
    for (const Labels* labels : labelSets) {
      for (const auto& [partition, keys] : wanted) cut({{*labels, partition}, {}, keys, {}});
    }
    if (plan_.gaps.empty() || options_->allowPartial) return std::move(plan_);
    return withCodes(
        notFound("{}; attach a processor for it, or narrow the request", describeGaps(plan_.gaps)),
        kBadRouting);
  }

  static std::string describeGaps(const std::vector<std::string>& gaps) {
    const std::span<const std::string> shown =
        std::span(gaps).first(std::min(gaps.size(), kShownGaps));
    return fmt::format("no processor covers {}{}", absl::StrJoin(shown, "; "),
                       gaps.size() > kShownGaps ? "; and more" : "");
  }

 private:
  static constexpr std::size_t kShownGaps = 8;
  using Partitions = std::map<std::optional<std::int32_t>, std::optional<Scan::KeyList>>;

  absl::StatusOr<std::vector<const Labels*>> chooseLabels() {
    std::map<std::string, std::set<std::string>> asked;
    for (const auto& [label, values] : options_->labels) {
      if (values.empty())
        return withCodes(
            invalidArgument("label {} has no values; leave it out to ask for all", quote(label)),
            kBadRouting);
      asked[label] = {values.begin(), values.end()};
    }
    std::vector<const Labels*> chosen;
    std::set<Labels> covered;
    for (const auto& [shard, members] : topology_->shards) {
      Labels matched;
      for (const auto& [label, value] : shard.labels) {
        if (const auto values = asked.find(label);
            values != asked.end() && values->second.contains(value))
          matched[label] = value;
      }
      if (matched.size() < asked.size() || (!chosen.empty() && *chosen.back() == shard.labels))
        continue;
      chosen.push_back(&shard.labels);
      covered.insert(std::move(matched));
    }
    findUncovered(asked, covered);
    return chosen;
  }

  /// Notes as gaps the combinations of labels that nobody covers. It counts through them as an
  /// odometer does, and stops once it has enough to show.
  void findUncovered(const std::map<std::string, std::set<std::string>>& asked,
                     const std::set<Labels>& covered) {
    Labels combination;
    for (const auto& [label, values] : asked) combination[label] = *values.begin();
    for (bool hasTurned = true; hasTurned && plan_.gaps.size() <= kShownGaps;) {
      if (!covered.contains(combination)) plan_.gaps.push_back(Shard{combination, {}}.name());
      hasTurned = false;
      for (auto wheel = asked.rbegin(); wheel != asked.rend() && !hasTurned; ++wheel) {
        const auto next = wheel->second.upper_bound(combination[wheel->first]);
        hasTurned = next != wheel->second.end();
        combination[wheel->first] = hasTurned ? *next : *wheel->second.begin();
      }
    }
  }

  absl::StatusOr<Partitions> choosePartitions(std::int32_t count,
                                              const PartitionOf& partitionOf) const {
    Partitions wanted;
    if (count == 0) wanted[std::nullopt];
    if (count == 0 || !scan_->keyList) {
      for (std::int32_t partition = 0; partition < count; ++partition) wanted[partition];
      return wanted;
    }
    for (const std::string& key : *scan_->keyList) {
      RANGELINE_DETAIL_ASSIGN(const std::optional<std::int32_t> only, partitionOf(key));
      if (only && (*only < 0 || *only >= count))
        return invalidArgument("the partitioner gave {}, but has {} partitions", *only, count);
      for (std::int32_t partition = only.value_or(0); partition <= only.value_or(count - 1);
           ++partition) {
        std::optional<Scan::KeyList>& keys = wanted[partition];
        if (!keys) keys = Scan::KeyList();
        keys->push_back(key);
      }
    }
    return wanted;
  }

  /// Cuts a shard at every edge of every purview, so that each portion has all the replicas it can.
  void cut(PlannedPortion portion) {
    const Members& members = topology_->membersOf(portion.shard);
    const auto& spanIndex = topology_->spanIndex;
    if (!scan_->isHistory() || (spanIndex && *spanIndex != *scan_->index))
      return add(std::move(portion), members);

    ByteRange asked = canonicalSpan(scan_->range);
    std::set<std::string> edges{asked.from, ""};
    if (scan_->reading == Reading::kVersions && !asked.isEmpty()) asked.from.clear();
    for (const auto& member : members) {
      edges.insert({member->purview.span.from, member->purview.span.to.value_or("")});
      edges.insert(tierEdgeIn(scan_->index->name, member->status().tierBoundary));
    }
    std::erase_if(edges, [&](const std::string& edge) { return !asked.contains(edge); });
    for (auto edge = edges.begin(); edge != edges.end();) {
      portion.span = {*edge, asked.to};
      if (++edge != edges.end()) portion.span->to = *edge;
      add(portion, members);
    }
  }

  void add(PlannedPortion portion, const Members& members) {
    portion.text = portion.shard.name();
    if (portion.span && !portion.span->isEverything())
      portion.text += (portion.text.empty() ? "" : " ") + showSpan(*portion.span, showRange_);
    if (std::ranges::any_of(members,
                            [&](const auto& member) { return portion.isCoveredBy(*member); })) {
      plan_.portions.push_back(std::move(portion));
    } else if (portion.span || members.empty()) {
      plan_.gaps.push_back(std::move(portion.text));
    } else {
      plan_.gaps.push_back(
          fmt::format("the current values{}{}, which need a span with no upper bound",
                      portion.text.empty() ? "" : " of ", portion.text));
    }
  }

  const Topology* topology_;
  const Scan* scan_;
  const RequestOptions* options_;
  ShowEdge showRange_;
  Plan plan_;
};

}  // namespace rangeline::detail
