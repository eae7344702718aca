#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/codec/codec.hpp"
#include "rangeline/codec/detail/stored_as.hpp"
#include "rangeline/codec/detail/type_kinds.hpp"

// Key encodings keep order, and none is a prefix of another of its type. So a tuple is its parts
// one after another, and its leading parts are a prefix of it.

namespace rangeline::detail {

/// Fails to compile, once for each type however often it is used.
template <class T>
void refuseKeyType() {
  static_assert(kNever<T>,
                "rangeline cannot use this type as a key or an indexed value. For a struct, write "
                "RANGELINE_FIELDS(Type, member, ...) beside it; for any other type, specialise "
                "rangeline::KeyCodec<Type> with name(), version(), encode() and decode().");
}

/// Appends `bytes` with each 00 written as 00 ff, which leaves 00 01 to end a string.
inline void appendEscaped(std::string& out, std::string_view bytes) {
  for (std::size_t zero = bytes.find('\0'); zero != bytes.npos; zero = bytes.find('\0')) {
    out.append(bytes.substr(0, zero + 1)).push_back('\xff');
    bytes.remove_prefix(zero + 1);
  }
  out.append(bytes);
}

inline void appendTerminated(std::string& out, std::string_view bytes) {
  appendEscaped(out, bytes);
  out.append("\0\1", 2);
}

inline void readTerminated(ByteReader& in, std::string& out) {
  const std::string_view first = in.take(in.rest().find('\0'));
  // One string takes key after key, which mostly have one size.
  if (out.size() != first.size()) out.resize(first.size());
  putBytes(out.data(), first);
  for (std::uint64_t escape = 0; (escape = in.bigEndian(2)) != 0x0001;) {
    if (escape != 0x00ff) return in.fail();
    out.append(1, '\0').append(in.take(in.rest().find('\0')));
  }
}

template <class C, class T>
absl::Status appendHostKey(const C& codec, const T& key, std::string& out) {
  std::string bytes;
  RANGELINE_DETAIL_TRY(codec.encode(key, bytes));
  appendTerminated(out, bytes);
  return absl::OkStatus();
}

template <class C, class T>
absl::Status readHostKey(const C& codec, ByteReader& in, T& key) {
  std::string bytes;
  readTerminated(in, bytes);
  if (!in.ok()) return absl::OkStatus();
  RANGELINE_DETAIL_ASSIGN(key, codec.decode(bytes));
  return absl::OkStatus();
}

template <class T>
inline constexpr std::uint64_t kTopBit = std::uint64_t{1} << (8 * sizeof(T) - 1);

template <Real T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// Appends the bits of `key`, which is not NaN, changed so that they sort as it does.
template <Real T>
void appendRealKey(std::string& out, T key) {
  const std::uint64_t bits = std::bit_cast<BitsOf<T>>(key == 0 ? T{0} : key);
  appendBigEndian(out, (bits & kTopBit<T>) != 0 ? ~bits : bits | kTopBit<T>, sizeof(T));
}

/// The real whose key, read as a number, is `ordinal`. It is NaN beyond the infinities.
template <Real T>
T realOfOrdinal(std::uint64_t ordinal) {
  return std::bit_cast<T>(
      static_cast<BitsOf<T>>((ordinal & kTopBit<T>) != 0 ? ordinal ^ kTopBit<T> : ~ordinal));
}

/// The same of a real of that many bytes.
inline double realOfOrdinal(std::uint64_t ordinal, std::size_t bytes) {
  return bytes == sizeof(float) ? realOfOrdinal<float>(ordinal) : realOfOrdinal<double>(ordinal);
}

/// Fails `in` on bytes that `appendRealKey` never writes.
template <Real T>
T readRealKey(ByteReader& in) {
  const T key = realOfOrdinal<T>(in.bigEndian(sizeof(T)));
  if (std::isnan(key) || (key == 0 && std::signbit(key))) in.fail();
  return key;
}

/// The count of leading parts that stands for a whole key.
inline constexpr std::size_t kWhole = std::numeric_limits<std::size_t>::max();

/// Appends `key`, or only its first `parts` parts. The parts of a string or array are its items.
template <class T>
absl::Status appendKey(const T& key, std::string& out,
                       [[maybe_unused]] std::size_t parts = kWhole) {
  if constexpr (HostCoded<T, KeyCodec>) {
    static_assert(CodecOf<KeyCodec<T>, T>, "a KeyCodec needs all that rangeline::CodecOf lists");
    if (parts != kWhole) return invalidArgument("a key with its own KeyCodec has no prefixes");
    return appendHostKey(KeyCodec<T>{}, key, out);
  } else if constexpr (std::same_as<T, bool>) {
    appendByte(out, key ? 1 : 0);
  } else if constexpr (Integer<T>) {
    const std::uint64_t bits = static_cast<std::make_unsigned_t<T>>(key);
    appendBigEndian(out, std::is_signed_v<T> ? bits ^ kTopBit<T> : bits, sizeof(T));
  } else if constexpr (Real<T>) {
    if (std::isnan(key)) return invalidArgument("NaN has no place in an order");
    appendRealKey(out, key);
  } else if constexpr (ByteString<T>) {
    (parts == kWhole ? appendTerminated : appendEscaped)(out, bytesOf(key));
  } else if constexpr (HasStoredAs<T>) {
    return appendKey(StoredAs<T>::from(key), out);
  } else if constexpr (Optional<T>) {
    appendByte(out, key ? 1 : 0);
    if (key) return appendKey(*key, out);
  } else if constexpr (Product<T>) {
    absl::Status status;
    const auto add = [&](const auto& part) {
      return parts-- > 0 && (status = appendKey(part, out)).ok();
    };
    std::apply([&](const auto&... part) { static_cast<void>((add(part) && ...)); }, partsOf(key));
    return status;
  } else if constexpr (kIsArray<T>) {
    for (std::size_t i = 0; i < key.size() && i < parts; ++i) {
      RANGELINE_DETAIL_TRY(appendKey(key[i], out));
    }
  } else {
    refuseKeyType<T>();
  }
  return absl::OkStatus();
}

/// Reads a byte that must be 0 or 1.
inline bool readFlag(ByteReader& in) {
  const std::uint8_t flag = in.byte();
  if (flag > 1) in.fail();
  return flag == 1;
}

/// Reads a key, and returns any error of a host's codec. Bytes that do not parse show in `in.ok()`.
template <class T>
absl::Status readKey(ByteReader& in, T& key) {
  if constexpr (HostCoded<T, KeyCodec>) {
    return readHostKey(KeyCodec<T>{}, in, key);
  } else if constexpr (std::same_as<T, bool>) {
    key = readFlag(in);
  } else if constexpr (Integer<T>) {
    key = static_cast<T>(in.bigEndian(sizeof(T)) ^ (std::is_signed_v<T> ? kTopBit<T> : 0));
  } else if constexpr (Real<T>) {
    key = readRealKey<T>(in);
  } else if constexpr (std::same_as<T, std::string>) {
    readTerminated(in, key);
  } else if constexpr (ByteString<T>) {
    std::string bytes;
    readTerminated(in, bytes);
    const auto* first = reinterpret_cast<const typename T::value_type*>(bytes.data());
    key.assign(first, first + bytes.size());
  } else if constexpr (HasStoredAs<T>) {
    typename StoredAs<T>::Type stored{};
    RANGELINE_DETAIL_TRY(readKey(in, stored));
    key = StoredAs<T>::restore(stored);
    if (!isStoredAs(key, stored)) in.fail();
  } else if constexpr (Optional<T>) {
    if (readFlag(in)) return readKey(in, key.emplace());
    key.reset();
  } else if constexpr (Product<T>) {
    absl::Status status;
    std::apply(
        [&](auto&... part) { static_cast<void>(((status = readKey(in, part)).ok() && ...)); },
        partsOf(key));
    return status;
  } else if constexpr (kIsArray<T>) {
    for (auto& item : key) RANGELINE_DETAIL_TRY(readKey(in, item));
  } else {
    refuseKeyType<T>();
  }
  return absl::OkStatus();
}

}  // namespace rangeline::detail
