#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <concepts>
#include <string>
#include <string_view>

namespace rangeline {

/// Turns a `T` into bytes and back. The functions may be static, and any thread may call them.
///
///  - `encode` appends to `out`; `decode` is given exactly those bytes, and returns an equal value.
///  - A codec for keys also keeps order: `a < b` exactly when the bytes of `a` sort first, as
///    unsigned bytes, and equal values have equal bytes. Framing and escaping are done for it.
///  - `name()` and `version()` are stored, and a mirror opens only with the same two.
template <class C, class T>
concept CodecOf = requires(const C& codec, const T& value, std::string& out, std::string_view in) {
  { codec.name() } -> std::convertible_to<std::string_view>;
  { codec.version() } -> std::convertible_to<int>;
  { codec.encode(value, out) } -> std::same_as<absl::Status>;
  { codec.decode(in) } -> std::same_as<absl::StatusOr<T>>;
};

/// The default codec of keys and indexed values; see key_codec.hpp.
template <class T>
struct KeyCodec;
/// The default codec of values; see value_codec.hpp.
template <class T>
struct ValueCodec;

}  // namespace rangeline
