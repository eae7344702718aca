#pragma once

#include <algorithm>
#include <concepts>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "rangeline/base/detail/advice.hpp"
#include "rangeline/query/detail/fit.hpp"

// Parameter types. Callers never name them; they pass whatever converts.

namespace rangeline::detail {

/// A key argument of a type whose own conversions may narrow.
template <class K>
struct CheckedKey : Fit<K> {
  template <FitsWhole<K> A>
  CheckedKey(const A& key) : Fit<K>(fit<K>(key)) {}

  template <class... Args>
    requires(sizeof...(Args) > 1 && FitsWhole<std::tuple<const Args&...>, K>)
  CheckedKey(const Args&... parts) : Fit<K>(fitLeadingParts<K>(parts...)) {}

  RANGELINE_DETAIL_REFUSE(CheckedKey(...),
                          "this is not a whole key of type K, or converting it could change it; "
                          "pass a K, or all its parts in braces");
};

/// One whole key, never silently narrowed.
template <class K>
using KeyArgument = std::conditional_t<Narrowable<K>, CheckedKey<K>, K>;

/// The key, or null if the argument equals no `K`.
template <class K>
const K* exactKey(const KeyArgument<K>& argument) {
  if constexpr (Narrowable<K>) {
    return argument.isExact() ? &argument.value : nullptr;
  } else {
    return &argument;
  }
}

/// The keys among some arguments, less those that equal no `K`.
template <class K, class Arguments>
std::vector<K> exactKeys(Arguments&& arguments) {
  std::vector<K> keys;
  for (auto&& item : std::forward<Arguments>(arguments)) {
    const KeyArgument<K>& argument = item;
    if (const K* key = exactKey<K>(argument)) keys.push_back(*key);
  }
  return keys;
}

/// The start of a string or byte key, or the leading parts of a tuple or struct key.
template <class K>
struct PrefixArgument : Fit<K> {
  template <Fits<K> A>
    requires(Product<K> || ByteString<K>)
  PrefixArgument(const A& prefix) : Fit<K>(fit<K>(prefix)) {
    if constexpr (ByteString<K>) this->parts = this->value.size();
  }

  template <class... Args>
    requires(sizeof...(Args) > 1 && fitsLeadingParts<K, Args...>())
  PrefixArgument(const Args&... leading) : Fit<K>(fitLeadingParts<K>(leading...)) {}

  template <std::ranges::sized_range Bytes>
    requires(ByteArray<K> &&
             std::same_as<std::ranges::range_value_t<Bytes>, typename K::value_type>)
  PrefixArgument(const Bytes& bytes) {
    this->parts = std::min(std::ranges::size(bytes), this->value.size());
    this->side = std::ranges::size(bytes) > this->parts ? 1 : 0;
    std::copy_n(std::ranges::begin(bytes), this->parts, this->value.begin());
  }

  template <class Key = K>
    requires(ByteArray<Key> || (ByteString<Key> && !std::same_as<Key, std::string>))
  PrefixArgument(std::initializer_list<typename Key::value_type> bytes)
      : PrefixArgument(std::vector<typename Key::value_type>(bytes)) {}
};

/// Text that may be missing, as a web parameter is. Missing text reads as empty.
struct OptionalText {
  OptionalText(std::nullopt_t /*missing*/) {}
  OptionalText(const char* given) : text(given == nullptr ? "" : given) {}
  OptionalText(std::string_view given) : text(given) {}
  OptionalText(const std::string& given) : text(given) {}
  template <std::convertible_to<std::string_view> Text>
  OptionalText(const std::optional<Text>& given)
      : OptionalText(given ? OptionalText(*given) : OptionalText("")) {}

  std::string_view text;
};

}  // namespace rangeline::detail
