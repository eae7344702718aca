#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <string>
#include <string_view>

#include "rangeline/codec/codec.hpp"
#include "rangeline/codec/detail/key_encoding.hpp"
#include "rangeline/codec/detail/type_name.hpp"

namespace rangeline {

/// Encodes keys and indexed values to bytes that sort as the values do.
///
/// Built in: integers of every width, `bool`, enums, `float`, `double`, `std::string`, vectors of
/// bytes, `std::array`, `absl::Time`, `Duration` and `CivilDay`, `std::chrono` durations, time
/// points and `year_month_day`, and optionals, pairs, tuples and `RANGELINE_FIELDS` structs of
/// these. `-0.0` encodes as `0.0`, an unset optional sorts first, and NaN is `InvalidArgument`.
///
/// For another type, specialise this template as `CodecOf` describes. The type can then also be
/// part of a tuple or struct key. It must be default-constructible.
template <class T>
struct KeyCodec {
  using BuiltIn = T;  ///< identifies the built-in codec, so a specialisation leaves it out

  /// The name of `T` in the stored schema, the same on every compiler.
  static std::string name() { return detail::typeName<KeyCodec, T>(); }
  /// The version of the encoding.
  static int version() { return 1; }

  /// Appends bytes that sort as `key` does. NaN is `InvalidArgument`.
  static absl::Status encode(const T& key, std::string& out) { return detail::appendKey(key, out); }

  /// The key that has exactly those bytes, or `DataLoss`.
  static absl::StatusOr<T> decode(std::string_view bytes) {
    detail::ByteReader in(bytes);
    T key{};
    RANGELINE_DETAIL_TRY(detail::readKey(in, key));
    if (!in.finished()) return detail::dataLoss("the bytes are not a key of type {}", name());
    return key;
  }
};

}  // namespace rangeline
