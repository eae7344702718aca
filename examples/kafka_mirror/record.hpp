#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string>

#include "options.hpp"
#include "table.hpp"

namespace kafka_mirror {

/// A record as Kafka gives it.
struct RawRecord {
  rl::Origin origin;
  std::optional<std::string> key;
  std::optional<std::string> value;  ///< none for a tombstone
  std::optional<absl::Time> timestamp;
};

/// Rejects a record unless its key is text and its value is missing or a JSON object with a time.
/// With no `--time-field`, that is the record's timestamp.
Record parseRecord(RawRecord raw, const Options& options);

}  // namespace kafka_mirror
