#include "placement.hpp"

#include <optional>
#include <utility>

#include "errors.hpp"
#include "log.hpp"

namespace kafka_mirror {
namespace {

/// No topic's name holds a space, so this cannot be the name of the topic's mirror.
constexpr const char* kPlacementMirror = "key placement";

/// It reads the history, which also has the keys that were deleted.
std::optional<std::string> findMisplacedKey(const Mirror& mirror, const Options& options,
                                            const Partitioner& rule, std::int32_t partition) {
  if (options.partitioner == "any") return std::nullopt;
  const Query keys = Query::withNoBounds().over(timeIndexOf(options)).withLastPerKey(1);
  for (const auto& row : mirror.query(keys)) {
    if (rule.partitionOf(row.key).value_or(partition) != partition) return row.key;
  }
  return std::nullopt;
}

}  // namespace

Partitioner lookupPartitioner(Partitioner rule, std::shared_ptr<const MisplacedKeys> misplaced) {
  const std::int32_t count = rule.count();
  return {
      count, [rule = std::move(rule), misplaced = std::move(misplaced)](const std::string& key) {
        return misplaced->areHere || misplaced->areAtPeer ? std::nullopt : rule.partitionOf(key);
      }};
}

StoredPlacement::StoredPlacement(std::shared_ptr<rl::Store> store, const Mirror& mirror,
                                 const Options& options, const Partitioner& rule,
                                 std::int32_t partition)
    : stored_(decltype(stored_)::open(std::move(store), kPlacementMirror).value()),
      partition_(partition),
      placement_{options.partitioner, rule.count()} {
  const std::optional<Placement> last = stored_.get(partition).value();
  const bool isOtherRule = last && last->partitioner != options.partitioner;
  if (last && !isOtherRule && last->partitions == rule.count()) {
    placement_ = *last;
    return;
  }
  const std::optional<std::string> key = findMisplacedKey(mirror, options, rule, partition);
  if (key && isOtherRule) {
    reject(
        "partition {} was mirrored with --partitioner={}, and holds key {}, which {} sends to "
        "another partition; give the producer's partitioner, or any",
        partition, last->partitioner, shown(*key), options.partitioner);
  }
  placement_.hasMisplacedKeys = key.has_value();
  check(stored_.put(partition_, placement_));
}

void StoredPlacement::noteMisplacedKey() {
  placement_.hasMisplacedKeys = true;
  check(stored_.put(partition_, placement_));
}

}  // namespace kafka_mirror
