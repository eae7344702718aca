#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <rangeline/store/store.hpp>
#include <string>

#include "options.hpp"
#include "table.hpp"

// A key is misplaced if it lies in another partition than the one that `--partitioner` gives. That
// happens when the option is wrong, when producers differ, and when a topic has gained partitions.

namespace kafka_mirror {

/// What this instance knows of the whole topic's misplaced keys. Any thread may use it.
struct MisplacedKeys {
  std::atomic<bool> areHere = false;
  std::atomic<bool> areAtPeer = false;
};

/// The gateway's partitioner: `rule` until a key is known to be misplaced, and all partitions then.
Partitioner lookupPartitioner(Partitioner rule, std::shared_ptr<const MisplacedKeys> misplaced);

/// What a partition's folder remembers, so that its keys are read again only for another rule.
struct Placement {
  std::string partitioner;
  std::int32_t partitions = 0;
  bool hasMisplacedKeys = false;
};
RANGELINE_FIELDS(Placement, partitioner, partitions, hasMisplacedKeys);

/// The `Placement` of one folder, kept in a mirror beside the topic's.
class StoredPlacement {
 public:
  /// Rejects a change of `--partitioner` to a rule that the keys in `mirror` do not follow.
  StoredPlacement(std::shared_ptr<rl::Store> store, const Mirror& mirror, const Options& options,
                  const Partitioner& rule, std::int32_t partition);

  bool hasMisplacedKeys() const { return placement_.hasMisplacedKeys; }
  /// Call it before writing the misplaced record, so that a crash cannot keep the record alone.
  void noteMisplacedKey();

 private:
  rl::Mirror<std::int32_t, Placement> stored_;
  std::int32_t partition_;
  Placement placement_;
};

}  // namespace kafka_mirror
