#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/codec/codec.hpp"
#include "rangeline/codec/detail/column.hpp"
#include "rangeline/codec/detail/stored_as.hpp"
#include "rangeline/codec/detail/type_kinds.hpp"

// A value's encoding is a row of cells (see column.hpp). Containers and host-coded types take one
// bytes cell, so every type has a fixed number of columns. A variant is stored as an optional of
// each alternative.

namespace rangeline::detail {

/// Fails to compile, once for each type however often it is used.
template <class T>
void refuseValueType() {
  static_assert(
      kNever<T>,
      "rangeline cannot store this type. For a struct, write RANGELINE_FIELDS(Type, "
      "member, ...) beside it; for any other type, specialise rangeline::ValueCodec<Type> "
      "with name(), version(), encode() and decode().");
}

/// How deep containers may nest. It keeps a recursive type from overflowing the stack.
inline constexpr int kMaxContainerDepth = 100;

/// A number or `bool` that has the built-in encoding, which is one numeric cell.
template <class T>
concept PlainNumber = (Number<T> || std::same_as<T, bool>) && !HostCoded<T, ValueCodec>;

/// The kind of column that holds a number or `bool`.
template <class T>
inline constexpr ColumnKind kKindOf = Real<T>               ? ColumnKind::kReal
                                      : std::is_signed_v<T> ? ColumnKind::kSigned
                                                            : ColumnKind::kUnsigned;

template <class T>
void appendColumnKinds(ColumnKinds& kinds) {
  // A host's codec comes before every built-in kind.
  if constexpr (HostCoded<T, ValueCodec>) {
    kinds.push_back(ColumnKind::kBytes);
  } else if constexpr (PlainNumber<T>) {
    kinds.push_back(kKindOf<T>);
  } else if constexpr (HasStoredAs<T>) {
    appendColumnKinds<typename StoredAs<T>::Type>(kinds);
  } else if constexpr (Optional<T>) {
    kinds.push_back(ColumnKind::kPresence);
    appendColumnKinds<typename T::value_type>(kinds);
  } else if constexpr (std::same_as<T, std::monostate>) {
    kinds.push_back(ColumnKind::kUnsigned);
  } else if constexpr (Variant<T>) {
    forEachAlternative<T>([&]<std::size_t I>(std::integral_constant<std::size_t, I>) {
      kinds.push_back(ColumnKind::kPresence);
      appendColumnKinds<std::variant_alternative_t<I, T>>(kinds);
    });
  } else if constexpr (Product<T>) {
    forEachPartType<T>(
        [&]<class Part>(std::type_identity<Part>) { appendColumnKinds<Part>(kinds); });
  } else {
    kinds.push_back(ColumnKind::kBytes);
  }
}

template <class T>
const ColumnKinds& columnKindsOf() {
  static const ColumnKinds kKinds = [] {
    ColumnKinds kinds;
    appendColumnKinds<T>(kinds);
    return kinds;
  }();
  return kKinds;
}

/// Puts the length of everything from `start` on in front of it.
inline void insertLength(std::string& out, std::size_t start) {
  std::string length;
  appendVarint(length, out.size() - start);
  out.insert(start, length);
}

template <class C, class T>
absl::Status appendHostValue(const C& codec, const T& value, std::string& out) {
  std::string bytes;
  RANGELINE_DETAIL_TRY(codec.encode(value, bytes));
  appendSized(out, bytes);
  return absl::OkStatus();
}

template <class C, class T>
absl::Status readHostValue(const C& codec, std::string_view bytes, T& value) {
  RANGELINE_DETAIL_ASSIGN(value, codec.decode(bytes));
  return absl::OkStatus();
}

template <PlainNumber T>
char* putNumber(char* out, T number) {
  if constexpr (Real<T>) {
    const double wide = number;
    std::memcpy(out, &wide, kWordBytes);
    return out + kWordBytes;
  } else if constexpr (std::is_signed_v<T>) {
    return putVarint(out, zigzag(number));
  } else {
    return putVarint(out, number);
  }
}

/// Appends several numbers at once, since each append costs more than encoding a number does.
template <PlainNumber... T>
void appendNumbers(std::string& out, T... numbers) {
  std::array<char, sizeof...(T) * kMaxVarintBytes + 1> bytes{};
  char* end = bytes.data();
  ((end = putNumber(end, numbers)), ...);
  out.append(bytes.data(), static_cast<std::size_t>(end - bytes.data()));
}

template <class T>
absl::Status appendValue(const T& value, std::string& out, int depth = 0);

/// Appends the cells of an optional, which is unset if `value` is null.
template <class T>
absl::Status appendIfSet(const T* value, std::string& out, int depth) {
  appendVarint(out, value != nullptr ? 1 : 0);
  if (value != nullptr) return appendValue(*value, out, depth);
  for (const ColumnKind kind : columnKindsOf<T>()) {
    out.append(kind == ColumnKind::kReal ? kWordBytes : 1, '\0');
  }
  return absl::OkStatus();
}

template <class T>
absl::Status appendValue(const T& value, std::string& out, [[maybe_unused]] int depth) {
  if constexpr (HostCoded<T, ValueCodec>) {
    static_assert(CodecOf<ValueCodec<T>, T>,
                  "a ValueCodec needs all that rangeline::CodecOf lists");
    return appendHostValue(ValueCodec<T>{}, value, out);
  } else if constexpr (PlainNumber<T>) {
    appendNumbers(out, value);
  } else if constexpr (ByteString<T> || ByteArray<T>) {
    appendSized(out, bytesOf(value));
  } else if constexpr (HasStoredAs<T>) {
    return appendValue(StoredAs<T>::from(value), out);
  } else if constexpr (Optional<T>) {
    return appendIfSet(value ? std::addressof(*value) : nullptr, out, depth);
  } else if constexpr (std::same_as<T, std::monostate>) {
    appendVarint(out, 1);
  } else if constexpr (Variant<T>) {
    if (value.valueless_by_exception())
      return invalidArgument("a std::variant holds no value, since an exception left it so");
    absl::Status status;
    forEachAlternative<T>([&]<std::size_t I>(std::integral_constant<std::size_t, I>) {
      status.Update(appendIfSet(std::get_if<I>(&value), out, depth));
    });
    return status;
  } else if constexpr (Product<T>) {
    absl::Status status;
    std::apply(
        [&]<class... Part>(const Part&... part) {
          if constexpr ((PlainNumber<Part> && ...)) {
            appendNumbers(out, part...);
          } else {
            static_cast<void>(((status = appendValue(part, out, depth)).ok() && ...));
          }
        },
        partsOf(value));
    return status;
  } else if constexpr (Container<T> || kIsArray<T>) {
    if (depth == kMaxContainerDepth) {
      return invalidArgument("containers may nest at most {} deep", kMaxContainerDepth);
    }
    const std::size_t start = out.size();
    for (const typename T::value_type& item : value) {
      RANGELINE_DETAIL_TRY(appendValue(item, out, depth + 1));
    }
    insertLength(out, start);
  } else {
    refuseValueType<T>();
  }
  return absl::OkStatus();
}

template <class T>
absl::Status readItems(std::string_view bytes, T& items, int depth);

template <class T, class Cells>
[[gnu::always_inline]] inline T readInteger(Cells& in) {
  using Cell = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
  const Cell cell = std::is_signed_v<T> ? static_cast<Cell>(in.nextSigned())
                                        : static_cast<Cell>(in.nextUnsigned());
  const auto number = static_cast<T>(cell);
  if constexpr (Cells::kChecksCells) {
    if (Cell{number} != cell) in.fail();
  }
  return number;
}

/// Reads from `ColumnCells` or `EncodedCells`, overwriting every stored part of `value`.
template <class Cells, class T>
[[gnu::always_inline]] inline absl::Status readValue(Cells& in, T& value,
                                                     [[maybe_unused]] int depth = 0);

template <class Cells, class Tied, std::size_t... I>
[[gnu::always_inline]] inline absl::Status readParts(Cells& in, const Tied& parts, int depth,
                                                     std::index_sequence<I...> /*indexes*/) {
  absl::Status status;
  static_cast<void>(((status = readValue(in, std::get<I>(parts), depth)).ok() && ...));
  return status;
}

template <class Cells, Variant T>
absl::Status readVariant(Cells& in, T& value, int depth) {
  absl::Status status;
  std::size_t held = 0;
  forEachAlternative<T>([&]<std::size_t I>(std::integral_constant<std::size_t, I>) {
    if (!status.ok()) return;
    if (readInteger<bool>(in)) {
      ++held;
      status = readValue(in, value.index() == I ? std::get<I>(value) : value.template emplace<I>(),
                         depth);
    } else {
      for (const ColumnKind kind : columnKindsOf<std::variant_alternative_t<I, T>>()) in.skip(kind);
    }
  });
  return !status.ok() || held == 1 ? status : damaged("a stored variant");
}

template <class Cells, class T>
inline absl::Status readValue(Cells& in, T& value, [[maybe_unused]] int depth) {
  if constexpr (HostCoded<T, ValueCodec>) {
    return readHostValue(ValueCodec<T>{}, in.nextBytes(), value);
  } else if constexpr (Integer<T> || std::same_as<T, bool>) {
    value = readInteger<T>(in);
  } else if constexpr (Real<T>) {
    value = static_cast<T>(in.nextReal());
  } else if constexpr (ByteString<T> || ByteArray<T>) {
    const std::string_view bytes = in.nextBytes();
    const auto* first = reinterpret_cast<const typename T::value_type*>(bytes.data());
    if constexpr (ByteArray<T>) {
      if (bytes.size() != value.size()) return damaged("a stored array");
      std::copy_n(first, bytes.size(), value.data());
    } else if constexpr (std::same_as<T, std::string>) {
      value.assign(bytes);
    } else {
      value.assign(first, first + bytes.size());
    }
  } else if constexpr (HasStoredAs<T>) {
    typename StoredAs<T>::Type stored{};
    RANGELINE_DETAIL_TRY(readValue(in, stored));
    value = StoredAs<T>::restore(stored);
    if constexpr (Cells::kChecksCells) {
      if (!isStoredAs(value, stored)) in.fail();
    }
  } else if constexpr (Optional<T>) {
    if (readInteger<bool>(in)) return readValue(in, value ? *value : value.emplace(), depth);
    value.reset();
    for (const ColumnKind kind : columnKindsOf<typename T::value_type>()) in.skip(kind);
  } else if constexpr (std::same_as<T, std::monostate>) {
    readInteger<bool>(in);
  } else if constexpr (Variant<T>) {
    return readVariant(in, value, depth);
  } else if constexpr (Product<T>) {
    return readParts(in, partsOf(value), depth, std::make_index_sequence<kPartCount<T>>{});
  } else if constexpr (Container<T> || kIsArray<T>) {
    return readItems(in.nextBytes(), value, depth + 1);
  } else {
    refuseValueType<T>();
  }
  return absl::OkStatus();
}

template <class T>
absl::Status readItems(std::string_view bytes, T& items, int depth) {
  if (depth > kMaxContainerDepth) return damaged("a stored container");
  ByteReader in(bytes);
  EncodedCells cells(in);
  if constexpr (kIsArray<T>) {
    for (auto& item : items) RANGELINE_DETAIL_TRY(readValue(cells, item, depth));
  } else {
    items.clear();
    while (!in.rest().empty()) {
      typename ItemOf<T>::type item{};
      RANGELINE_DETAIL_TRY(readValue(cells, item, depth));
      items.insert(items.end(), std::move(item));
    }
  }
  return in.finished() ? absl::OkStatus() : damaged("a stored container");
}

}  // namespace rangeline::detail
