#pragma once

#include <cstdint>
#include <tuple>
#include <type_traits>

#include "rangeline/codec/detail/field_list.hpp"

namespace rangeline {

/// A value with its record's timestamp, as in Kafka's timestamped stores. Index it by
/// `&ValueAndTimestamp<V>::timestamp` when the value has no time of its own.
template <class V>
struct ValueAndTimestamp {
  V value{};                   ///< the record's own value
  std::int64_t timestamp = 0;  ///< in Kafka, milliseconds since 1970

  friend bool operator==(const ValueAndTimestamp&, const ValueAndTimestamp&) = default;

  /// Lists the fields, as `RANGELINE_FIELDS` does for a struct that is no template.
  friend constexpr auto rangelineFields(std::type_identity<ValueAndTimestamp> /*type*/) {
    return std::tuple{detail::declareField("value", &ValueAndTimestamp::value),
                      detail::declareField("timestamp", &ValueAndTimestamp::timestamp)};
  }
};

}  // namespace rangeline
