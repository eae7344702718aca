#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/codec/detail/show.hpp"
#include "rangeline/query/detail/filter/field_condition.hpp"
#include "rangeline/query/detail/fit.hpp"

// The fields and constants of a field filter, from their types to bytes.

namespace rangeline::detail {

/// `T` without the optionals around it.
template <class T>
struct BareOf : std::type_identity<T> {};
template <class T>
  requires(!HostCoded<std::optional<T>, ValueCodec>)
struct BareOf<std::optional<T>> : BareOf<T> {};
template <class T>
using Bare = typename BareOf<T>::type;

/// A type whose stored cells are in the order of its values.
template <class T>
concept OrderedField = !HostCoded<T, ValueCodec> &&
                       (PlainNumber<T> || HasStoredAs<T> || ByteString<T> || ByteArray<T>);

/// A constant that a field of type `T` can be compared with.
template <class A, class T>
concept ConstantFor =
    OrderedField<Bare<T>> && (std::same_as<A, std::nullopt_t> ||
                              (Number<Bare<T>> && Number<Bare<A>>) || fitsPart<Bare<A>, Bare<T>>());

/// A member of `V`. Of a type with no order, only the presence can be tested.
template <class V, class T>
FieldRef refTo(T V::* member) {
  FieldRef field{offsetOfMember<V>(member), sizeof(T), {}, {ColumnKind::kPresence}};
  if constexpr (OrderedField<Bare<T>>) {
    field.type = typeName<ValueCodec, T>();
    field.kinds = columnKindsOf<T>();
    field.append = [](const void* held, std::string& out) {
      appendValue(*static_cast<const T*>(held), out).IgnoreError();  // No such type can fail.
    };
  } else if constexpr (Optional<T>) {
    field.type = "optional";
    field.append = [](const void* held, std::string& out) {
      appendByte(out, static_cast<const T*>(held)->has_value() ? 1 : 0);
    };
  }
  return field;
}

/// The name of a member in `RANGELINE_FIELDS`, or else its type and place.
template <class V>
std::string nameOfField(const FieldRef& field) {
  std::string found = fmt::format("the {} at byte {}", field.type, field.offset);
  if constexpr (HasFields<V>) {
    const V probe{};
    forEachField(probe, [&](std::string_view name, const auto& member) {
      if (offsetIn(probe, member) == field.offset) found = name;
    });
  }
  return found;
}

inline absl::Status notStored(std::string_view field) {
  return invalidArgument(
      "{} of the value is not stored, so no row has it; add that member to RANGELINE_FIELDS",
      field);
}

/// `constant` as a `T`, which is bare. Nothing if it meets no comparison.
template <class T, class A>
std::optional<FittedConstant> fitConstant(const A& constant) {
  const auto encode = [](const auto& fitted) -> std::optional<FittedConstant> {
    FittedConstant made{{}, fitted.side};
    // NaN is the one value that differs from itself.
    if (fitted.value != fitted.value ||  // NOLINT(misc-redundant-expression)
        !appendValue(fitted.value, made.encoded).ok())
      return std::nullopt;
    return made;
  };
  if constexpr (std::same_as<A, std::nullopt_t>) {
    return std::nullopt;
  } else if constexpr (Optional<A>) {
    return constant ? fitConstant<T>(*constant) : std::nullopt;
  } else if constexpr (Real<T>) {
    return encode(fitReal<T>(constant));
  } else if constexpr (Integer<T> && Real<A>) {
    if (std::isnan(constant)) return std::nullopt;
    const double floor = std::floor(std::clamp<double>(constant, -0x1p100, 0x1p100));
    Fit<T> fitted = fitInteger<T>(static_cast<Int128>(floor));
    if (fitted.side == 0 && floor != constant) fitted.side = 1;
    return encode(fitted);
  } else {
    if constexpr (std::is_pointer_v<A>) {
      if (constant == nullptr) return std::nullopt;
    }
    return encode(fitPart<T>(constant));
  }
}

template <class A>
std::string showConstant(const A& constant) {
  if constexpr (std::same_as<A, std::nullopt_t>) {
    return "null";
  } else if constexpr (Optional<A>) {
    return constant ? showConstant(*constant) : "null";
  } else if constexpr (std::is_pointer_v<A>) {
    return constant != nullptr ? quote(constant) : "null";
  } else if constexpr (std::convertible_to<const A&, std::string_view>) {
    return quote(constant);
  } else {
    return show(constant);
  }
}

}  // namespace rangeline::detail
