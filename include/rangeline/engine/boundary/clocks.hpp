#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/engine/boundary/table_writer.hpp"
#include "rangeline/query/detail/progress.hpp"

namespace rangeline::detail {

/// How far the times of one partition's rows have got. Times are encoded range values.
struct PartitionClock {
  std::string time;
  std::uint64_t leaps = 0;  ///< how many rows in a row have been too far ahead to move it
  std::string leastLeap = {};
};

/// The clocks of one fold, as its entries hold them: one for each topic partition, and one for the
/// records with no origin. A change takes effect in `write`.
class Clocks {
 public:
  Clocks() = default;
  Clocks(Clocks&&) = default;  // Its members point into each other, so it has no copies.
  Clocks& operator=(Clocks&&) = default;
  ~Clocks() = default;

  /// The partition, of no topic, of the records with no origin.
  static constexpr std::int32_t kNoOrigin = -1;

  /// Format 2 has one clock, with which each partition in `position` starts.
  static absl::StatusOr<Clocks> read(const CustomEntries& entries, const Offsets& position) {
    Clocks clocks;
    bool isWhole = true;
    RANGELINE_DETAIL_TRY(entries.scan("c", "d", [&](std::string_view key, std::string_view bytes) {
      return isWhole = clocks.readGroup(key, bytes);
    }));
    if (!isWhole) return damaged("the clocks of a fold");
    RANGELINE_DETAIL_ASSIGN(const auto single, entries.get(kSingleClockKey));
    if (single) {
      clocks.startAll(position, *single);
      for (auto& [topic, partitions] : clocks.topics_) {
        for (auto& [partition, listed] : partitions) clocks.relist(partition, listed);
      }
    }
    clocks.hasSingleClock_ = single.has_value();
    return clocks;
  }

  /// The clock of a partition, or null.
  const PartitionClock* find(std::string_view topic, std::int32_t partition) const {
    const auto of = topics_.find(topic);
    if (of == topics_.end()) return nullptr;
    const auto found = of->second.find(partition);
    return found == of->second.end() ? nullptr : &found->second.clock;
  }

  /// The clock of a partition, to be changed. A new one has no time, and must be given one.
  PartitionClock& edit(std::string_view topic, std::int32_t partition) {
    auto of = topics_.find(topic);
    if (of == topics_.end()) of = topics_.emplace(topic, Partitions()).first;
    Listed& listed = of->second[partition];
    if (!std::exchange(listed.isChanged, true)) changed_.emplace(&of->first, groupOf(partition));
    return listed.clock;
  }

  /// Sets the clock of each partition in `position`, or if there is none that of no origin.
  void startAll(const Offsets& position, const std::string& time) {
    for (const Origin& origin : position.all()) edit(origin.topic, origin.partition) = {time};
    if (position.all().empty()) edit("", kNoOrigin) = {time};
  }

  void forEach(absl::FunctionRef<void(const std::string&, std::int32_t, const PartitionClock&)>
                   visit) const {
    for (const auto& [topic, partitions] : topics_) {
      for (const auto& [partition, listed] : partitions) visit(topic, partition, listed.clock);
    }
  }

  void forget(std::string_view topic) {
    forEach([&](const std::string& of, std::int32_t partition, const PartitionClock& /*clock*/) {
      if (of == topic && partition != kNoOrigin) edit(topic, partition) = {};
    });
  }

  /// Writes the changes, and says whether there were any.
  bool write(CustomEntries& entries) {
    if (std::exchange(hasSingleClock_, false)) entries.write(kSingleClockKey, std::nullopt);
    for (const auto& [topic, group] : changed_) writeGroup(*topic, group, entries);
    return !std::exchange(changed_, {}).empty();
  }

  /// The least time of the partitions, or with none that of no origin, as of the last `write`.
  std::string_view streamTime() const {
    if (!times_.empty()) return *times_.begin();
    const PartitionClock* shared = find("", kNoOrigin);
    return shared == nullptr ? std::string_view() : shared->time;
  }

 private:
  static constexpr const char* kSingleClockKey = "time";
  /// So many neighbouring partitions share an entry, so that a batch of many writes few entries.
  static constexpr std::int64_t kGroupSize = 16;

  using Times = std::multiset<std::string>;

  struct Listed {
    PartitionClock clock;
    std::optional<Times::iterator> time;
    bool isChanged = false;
  };
  using Partitions = std::map<std::int32_t, Listed>;

  static std::int64_t groupOf(std::int64_t partition) {
    return (partition + kGroupSize) / kGroupSize;
  }

  bool readGroup(std::string_view key, std::string_view bytes) {
    ByteReader name(key.substr(1));
    Partitions& partitions = topics_[std::string(name.sized())];
    ByteReader in(bytes);
    while (in.ok() && !in.rest().empty()) {
      const auto partition = static_cast<std::int32_t>(unzigzag(in.varint()));
      Listed& listed = partitions[partition];
      listed.clock = {std::string(in.sized()), in.varint(), std::string(in.sized())};
      relist(partition, listed);
    }
    return name.ok() && in.ok();
  }

  void writeGroup(const std::string& topic, std::int64_t group, CustomEntries& entries) {
    Partitions& partitions = topics_[topic];
    std::string bytes;
    auto next = partitions.lower_bound(static_cast<std::int32_t>((group - 1) * kGroupSize));
    while (next != partitions.end() && groupOf(next->first) == group) {
      auto& [partition, listed] = *next;
      if (std::exchange(listed.isChanged, false)) relist(partition, listed);
      if (listed.clock.time.empty()) {
        next = partitions.erase(next);
        continue;
      }
      appendVarint(bytes, zigzag(partition));
      appendSized(bytes, listed.clock.time);
      appendVarint(bytes, listed.clock.leaps);
      appendSized(bytes, listed.clock.leastLeap);
      ++next;
    }
    std::string key = "c";
    appendSized(key, topic);
    appendVarint(key, static_cast<std::uint64_t>(group));
    entries.write(std::move(key), bytes.empty() ? std::nullopt : std::optional(std::move(bytes)));
  }

  void relist(std::int32_t partition, Listed& listed) {
    if (listed.time) times_.erase(*std::exchange(listed.time, std::nullopt));
    if (partition != kNoOrigin && !listed.clock.time.empty())
      listed.time = times_.insert(listed.clock.time);
  }

  std::map<std::string, Partitions, std::less<>> topics_;
  Times times_;                                                    ///< those of the partitions
  std::set<std::pair<const std::string*, std::int64_t>> changed_;  ///< topics and groups
  bool hasSingleClock_ = false;
};

}  // namespace rangeline::detail
