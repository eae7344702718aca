#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <string>
#include <string_view>

#include "rangeline/codec/codec.hpp"
#include "rangeline/codec/detail/type_name.hpp"
#include "rangeline/codec/detail/value_encoding.hpp"

namespace rangeline {

/// Encodes values.
///
/// Built in: all that `KeyCodec` has, NaN and `-0.0` included, plus variants, vectors, sets, maps
/// and other standard-like containers. The fields of a `RANGELINE_FIELDS` struct are stored by name
/// and packed by column.
///
/// For another type, such as a protobuf message, specialise this template as `CodecOf` describes.
/// The type can then also be a field of a struct. It must be default-constructible.
template <class T>
struct ValueCodec {
  using BuiltIn = T;  ///< identifies the built-in codec, so a specialisation leaves it out

  /// The name of `T` in the stored schema, the same on every compiler.
  static std::string name() { return detail::typeName<ValueCodec, T>(); }
  /// The version of the encoding.
  static int version() { return 1; }

  /// Appends the bytes of `value` to `out`.
  static absl::Status encode(const T& value, std::string& out) {
    return detail::appendValue(value, out);
  }

  /// The value that has exactly those bytes, or `DataLoss`.
  static absl::StatusOr<T> decode(std::string_view bytes) {
    detail::ByteReader in(bytes);
    detail::EncodedCells cells(in);
    T value{};
    RANGELINE_DETAIL_TRY(detail::readValue(cells, value));
    if (!in.finished()) return detail::dataLoss("the bytes are not a value of type {}", name());
    return value;
  }
};

}  // namespace rangeline
