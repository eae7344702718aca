#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cluster.hpp"
#include "continuity.hpp"
#include "options.hpp"
#include "placement.hpp"
#include "record.hpp"
#include "table.hpp"

namespace kafka_mirror {

/// One partition of the topic on this instance. It has a mirror while it is assigned here, and is a
/// live replica once that has caught up.
class Partition final : public rl::Replica {
 public:
  /// Since the process started.
  struct Counts {
    std::atomic<std::uint64_t> consumed = 0;
    std::atomic<std::uint64_t> rejected = 0;
    std::atomic<std::uint64_t> misplaced = 0;  ///< the partitioner sends their keys elsewhere
  };

  Partition(Options options, Partitioner partitioner, std::int32_t number,
            std::shared_ptr<MisplacedKeys> misplaced);

  // Any thread may call these.

  rl::ReplicaStatus status() const override;
  absl::StatusOr<rl::PartialResult> execute(const rl::PortionRequest& request) override;
  const Counts& counts() const { return counts_; }
  /// The last that its mirror holds, if it is open and holds any.
  std::optional<std::int64_t> offset() const;

  // The rest is for the consumer's thread.

  void open(const Extent& extent, TombstoneLife tombstoneLife);

  // These need it to be open.

  Continuity& continuity() { return *continuity_; }

  /// Adds a record to the batch, or counts and logs why not. False if an audit begins instead.
  [[nodiscard]] bool add(RawRecord raw);

  /// Writes the batch, and moves the position past every offset below `end`. False as for `add`.
  [[nodiscard]] bool advanceToEnd(std::int64_t end);

  /// Notes that the mirror holds every record of `extent`, and from then on serves queries.
  void reach(const Extent& extent);

  /// Writes the batch.
  void flush();

  /// Drops the batch, since the position has not passed it. The folder stays, for the next `open`.
  void close();

 private:
  /// What the other threads see.
  struct State {
    std::shared_ptr<rl::Replica> replica;
    std::string whyDown = "the partition is not assigned to it";  ///< empty while it serves
  };

  State state() const;
  void publish(State state);
  void checkPlace(const std::string& key);
  void widenLookups();
  void stopServing();
  void skip(const rl::Origin& origin, const absl::Status& reason);

  Options options_;
  Partitioner partitioner_;
  std::int32_t number_;
  std::shared_ptr<MisplacedKeys> misplaced_;
  Counts counts_;

  std::shared_ptr<rl::Store> store_;
  std::optional<Mirror> mirror_;
  std::optional<StoredPlacement> placement_;
  std::optional<Continuity> continuity_;
  std::vector<Record> batch_;

  mutable std::mutex mutex_;
  State state_;
};

/// All of the topic's, by number.
using Partitions = std::vector<std::shared_ptr<Partition>>;

}  // namespace kafka_mirror
