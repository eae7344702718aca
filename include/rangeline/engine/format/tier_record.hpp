#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/engine/table/engine.hpp"

namespace rangeline::detail {

/// What a roll-over records, in both mirrors. The historical one has it from before its first row.
struct TierRecord {
  std::uint64_t realTime = 0;  ///< these two are instances
  std::uint64_t historical = 0;
  std::string index;
  std::string boundary;        ///< encoded, or empty
  std::uint64_t sequence = 0;  ///< the rows below the boundary up to this one are historical

  static std::string keyIn(const Engine& engine) {
    return engine.schema().space(kCheckpointPart).storeKey(kTierRecordKey);
  }

  static absl::StatusOr<std::optional<TierRecord>> read(const Engine& engine) {
    RANGELINE_DETAIL_ASSIGN(const auto bytes, engine.store().snapshot()->get(keyIn(engine)));
    if (!bytes) return std::optional<TierRecord>();
    ByteReader in(*bytes);
    TierRecord mark{in.varint(), in.varint(), std::string(in.sized()), std::string(in.sized()),
                    in.varint()};
    if (!in.finished()) return damaged("the record of a roll-over");
    return std::optional(std::move(mark));
  }

  absl::Status write(const Engine& engine) const {
    std::string bytes;
    appendVarint(bytes, realTime);
    appendVarint(bytes, historical);
    appendSized(bytes, index);
    appendSized(bytes, boundary);
    appendVarint(bytes, sequence);
    return engine.store().write({{keyIn(engine), std::move(bytes)}});
  }
};

}  // namespace rangeline::detail
