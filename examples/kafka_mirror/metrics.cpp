#include "metrics.hpp"

#include <fmt/format.h>

#include <cstddef>
#include <string_view>

namespace kafka_mirror {

std::string toPrometheus(const Partitions& partitions) {
  std::string text;
  const auto add = [&](std::string_view name, std::string_view help, const auto& valueOf) {
    text += fmt::format("# HELP rangeline_partition_{0} {1}\n# TYPE rangeline_partition_{0} {2}\n",
                        name, help, name.ends_with("_total") ? "counter" : "gauge");
    for (std::size_t number = 0; number < partitions.size(); ++number) {
      text += fmt::format("rangeline_partition_{}{{partition=\"{}\"}} {}\n", name, number,
                          valueOf(*partitions[number]));
    }
  };
  add("serving", "1 if it is assigned here and has caught up.",
      [](const Partition& partition) { return partition.status().isAlive ? 1 : 0; });
  add("offset", "The last offset that its mirror has passed, or -1.",
      [](const Partition& partition) { return partition.offset().value_or(-1); });
  add("consumed_total", "Records read from Kafka.",
      [](const Partition& partition) { return partition.counts().consumed.load(); });
  add("rejected_total", "Records left out of the mirror.",
      [](const Partition& partition) { return partition.counts().rejected.load(); });
  add("misplaced_total", "Records whose key the partitioner sends to another partition.",
      [](const Partition& partition) { return partition.counts().misplaced.load(); });
  return text;
}

}  // namespace kafka_mirror
