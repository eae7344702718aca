#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <optional>
#include <rangeline/gateway/gateway.hpp>
#include <rangeline/rangeline.hpp>
#include <string>

#include "options.hpp"

// What the topic becomes: JSON documents by text key, with each key's history by time.

namespace kafka_mirror {

namespace rl = rangeline;

struct Document {
  absl::Time time;
  std::string json;                   ///< an object, exactly as it was produced
  std::optional<double> number = {};  ///< its `--number-field`, if that is a number
};
RANGELINE_FIELDS(Document, time, json, number);

using Mirror = rl::Mirror<std::string, Document>;
using Gateway = rl::Gateway<std::string, Document>;
using Query = rl::RangeQuery<std::string, Document>;
using Record = rl::Record<std::string, Document>;
using TimeIndex = rl::RangeIndexProcessor<Document, absl::Time>;
using Partitioner = rl::Partitioner<std::string>;

/// It is named after its fields and unit, so a folder or a peer that has others is refused.
inline TimeIndex timeIndexOf(const Options& options) {
  const bool isMillis = options.timeUnit.empty() || options.timeUnit == "ms";
  const std::string time =
      options.timeField.empty()
          ? "by_record_time"
          : "by_" + (isMillis ? "" : options.timeUnit + "_") + "field_" + options.timeField;
  return {options.numberField.empty() ? time : "number_" + options.numberField + "_" + time,
          &Document::time};
}

inline Partitioner partitionerOf(const Options& options, std::int32_t partitions) {
  if (options.partitioner == "murmur2") return Partitioner::murmur2(partitions);
  if (options.partitioner == "crc32") return Partitioner::crc32(partitions);
  return {partitions, [](const std::string& /*key*/) { return std::nullopt; }};
}

}  // namespace kafka_mirror
