#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "rangeline/codec/detail/field_list.hpp"

// The families of types that the codecs know.

namespace rangeline::detail {

template <class T, template <class...> class Template>
inline constexpr bool kIsInstance = false;
template <template <class...> class Template, class... Args>
inline constexpr bool kIsInstance<Template<Args...>, Template> = true;

template <class T>
inline constexpr bool kIsArray = false;
template <class T, std::size_t N>
inline constexpr bool kIsArray<std::array<T, N>> = true;

template <class T>
inline constexpr bool kNever = false;

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8;

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept Number = Integer<T> || Real<T>;

template <class T>
concept Byte = std::same_as<T, unsigned char> || std::same_as<T, std::byte>;

template <class T>
concept ByteString =
    std::same_as<T, std::string> || (kIsInstance<T, std::vector> && Byte<typename T::value_type>);

template <class T>
concept ByteArray = kIsArray<T> && Byte<typename T::value_type>;

template <class T>
concept Optional = kIsInstance<T, std::optional>;

template <class T>
concept Variant = kIsInstance<T, std::variant>;

template <class T>
concept Tuple =
    (kIsInstance<T, std::tuple> || kIsInstance<T, std::pair>) && std::tuple_size<T>::value > 0;

/// A type made of a fixed number of parts: a tuple, a pair or a struct with a field list.
template <class T>
concept Product = Tuple<T> || HasFields<T>;

template <class T>
concept Container = std::ranges::sized_range<T> && requires(T items, typename T::value_type item) {
  items.clear();
  items.insert(items.end(), std::move(item));
};

template <class T>
concept Map = Container<T> && requires { typename T::mapped_type; };

/// What a container holds, in a form that can be assigned to.
template <class T>
struct ItemOf : std::type_identity<typename T::value_type> {};
template <Map T>
struct ItemOf<T> : std::type_identity<std::pair<typename T::key_type, typename T::mapped_type>> {};

template <class T>
struct WithoutOptional : std::type_identity<T> {};
template <class T>
struct WithoutOptional<std::optional<T>> : std::type_identity<T> {};

/// References to the parts of a product.
template <class T>
constexpr auto partsOf(T& value) {
  if constexpr (HasFields<std::remove_const_t<T>>) {
    return std::apply([&](const auto&... field) { return std::tie(value.*field.member...); },
                      kFieldsOf<std::remove_const_t<T>>);
  } else {
    return std::apply([](auto&... part) { return std::tie(part...); }, value);
  }
}

template <Product T>
using Parts = decltype(partsOf(std::declval<T&>()));

template <Product T>
inline constexpr std::size_t kPartCount = std::tuple_size_v<Parts<T>>;

template <Product T, std::size_t I>
using PartOf = std::remove_cvref_t<std::tuple_element_t<I, Parts<T>>>;

/// Calls `visit(std::type_identity<Part>{})` for the type of each part.
template <Product T, class Visit>
void forEachPartType(Visit visit) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (visit(std::type_identity<PartOf<T, I>>{}), ...);
  }(std::make_index_sequence<kPartCount<T>>{});
}

/// Calls `visit(std::integral_constant<std::size_t, I>{})` for the index of each alternative.
template <Variant T, class Visit>
void forEachAlternative(Visit visit) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (visit(std::integral_constant<std::size_t, I>{}), ...);
  }(std::make_index_sequence<std::variant_size_v<T>>{});
}

/// Whether the host has specialised `Codec` for `T`, perhaps by inheriting another type's codec.
template <class T, template <class> class Codec>
concept HostCoded = !requires { requires std::same_as<typename Codec<T>::BuiltIn, T>; };

template <class T>
std::string_view bytesOf(const T& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace rangeline::detail
