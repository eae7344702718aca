#pragma once

#include <fmt/format.h>

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "rangeline/codec/codec.hpp"
#include "rangeline/codec/detail/stored_as.hpp"
#include "rangeline/codec/detail/type_kinds.hpp"

namespace rangeline::detail {

template <class C>
std::string codecName(const C& codec) {
  return fmt::format("{} v{}", std::string_view(codec.name()), static_cast<int>(codec.version()));
}

/// The name of `T` in the stored schema, the same on every compiler. Types with equal names have
/// equal encodings. `Outer` lists the enclosing structs, innermost first, so that a recursive type
/// ends.
template <template <class> class Codec, class T, class... Outer>
std::string typeName() {
  if constexpr (HostCoded<T, Codec>) {
    return codecName(Codec<T>{});
  } else if constexpr ((std::same_as<T, Outer> || ...)) {
    std::size_t outward = 0;
    static_cast<void>(((++outward, std::same_as<T, Outer>) || ...));
    return fmt::format("enclosing {}", outward);
  } else if constexpr (std::same_as<T, bool>) {
    return "bool";
  } else if constexpr (Number<T>) {
    const char* family = Real<T> ? "float" : std::is_signed_v<T> ? "int" : "uint";
    return fmt::format("{}{}", family, 8 * sizeof(T));
  } else if constexpr (ByteString<T>) {
    return std::same_as<T, std::string> ? "string" : "bytes";
  } else if constexpr (ByteArray<T>) {
    return fmt::format("bytes[{}]", std::tuple_size_v<T>);
  } else if constexpr (requires { StoredAs<T>::kNamesType; }) {
    return fmt::format("{}<{}>", StoredAs<T>::name(),
                       typeName<Codec, typename StoredAs<T>::Type>());
  } else if constexpr (HasStoredAs<T>) {
    return StoredAs<T>::name();
  } else if constexpr (Optional<T>) {
    return fmt::format("optional<{}>", typeName<Codec, typename T::value_type, Outer...>());
  } else if constexpr (std::same_as<T, std::monostate>) {
    return "monostate";
  } else if constexpr (Variant<T>) {
    std::string alternatives;
    forEachAlternative<T>([&]<std::size_t I>(std::integral_constant<std::size_t, I>) {
      alternatives += I == 0 ? "" : ", ";
      alternatives += typeName<Codec, std::variant_alternative_t<I, T>, Outer...>();
    });
    return fmt::format("variant<{}>", alternatives);
  } else if constexpr (Product<T>) {
    std::string parts;
    const auto add = [&](std::string_view label, std::string_view type) {
      parts += fmt::format("{}{}{}{}", parts.empty() ? "" : ", ", label, label.empty() ? "" : ": ",
                           type);
    };
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      if constexpr (HasFields<T>) {
        (add(std::get<I>(kFieldsOf<T>).name, typeName<Codec, PartOf<T, I>, T, Outer...>()), ...);
      } else {
        (add("", typeName<Codec, PartOf<T, I>, Outer...>()), ...);
      }
    }(std::make_index_sequence<kPartCount<T>>{});
    return fmt::format("({})", parts);
  } else if constexpr (kIsArray<T>) {
    return fmt::format("{}[{}]", typeName<Codec, typename T::value_type, Outer...>(),
                       std::tuple_size_v<T>);
  } else if constexpr (Container<T>) {
    const char* family = Map<T> ? "map" : requires { typename T::key_type; } ? "set" : "list";
    return fmt::format("{}<{}>", family, typeName<Codec, typename ItemOf<T>::type, Outer...>());
  } else {
    return {};  // The encoder rejects the type.
  }
}

}  // namespace rangeline::detail
