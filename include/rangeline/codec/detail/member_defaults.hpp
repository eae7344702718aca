#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

#include "rangeline/codec/detail/value_encoding.hpp"

namespace rangeline::detail {

/// The cells of `value`, or nothing if its codec refuses it. That matters only if older rows come
/// to need it as a default, and the opening fails then.
template <class T>
std::string encodedDefault(const T& value) {
  std::string bytes;
  if (!appendValue(value, bytes).ok()) bytes.clear();
  return bytes;
}

/// Appends the default of each member of each struct inside `value`, in the order in which
/// `typeName` names them. `Outer` is as it is there.
template <class T, class... Outer>
void appendMemberDefaults([[maybe_unused]] const T& value,
                          [[maybe_unused]] std::vector<std::string>& defaults) {
  if constexpr (HostCoded<T, ValueCodec> || (std::same_as<T, Outer> || ...) || ByteString<T>) {
    return;
  } else if constexpr (Optional<T>) {
    using Held = typename T::value_type;
    if (value) return appendMemberDefaults<Held, Outer...>(*value, defaults);
    appendMemberDefaults<Held, Outer...>(Held{}, defaults);
  } else if constexpr (Variant<T>) {
    forEachAlternative<T>([&]<std::size_t I>(std::integral_constant<std::size_t, I>) {
      using Held = std::variant_alternative_t<I, T>;
      appendMemberDefaults<Held, Outer...>(Held{}, defaults);
    });
  } else if constexpr (HasFields<T>) {
    forEachField(value, [&]<class Member>(std::string_view /*name*/, const Member& member) {
      defaults.push_back(encodedDefault(member));
      appendMemberDefaults<Member, T, Outer...>(member, defaults);
    });
  } else if constexpr (Tuple<T>) {
    std::apply(
        [&]<class... Part>(const Part&... part) {
          (appendMemberDefaults<Part, Outer...>(part, defaults), ...);
        },
        value);
  } else if constexpr (Container<T> || kIsArray<T>) {
    using Item = typename ItemOf<T>::type;
    appendMemberDefaults<Item, Outer...>(Item{}, defaults);
  }
}

}  // namespace rangeline::detail
