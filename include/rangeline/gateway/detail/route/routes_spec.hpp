#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/codec/detail/column.hpp"
#include "rangeline/gateway/gateway_options.hpp"

namespace rangeline::detail {

/// Gives the partition of an encoded key, or nothing if it may be in any.
using PartitionOf =
    std::function<absl::StatusOr<std::optional<std::int32_t>>(std::string_view key)>;

/// What a gateway is created with.
struct RoutesSpec {
  std::string name;
  GatewayOptions options;
  std::uint64_t schemaHash = 0;
  ColumnKinds kinds;  ///< the column kinds of a whole row
  PartitionOf partitionOf;
};

}  // namespace rangeline::detail
