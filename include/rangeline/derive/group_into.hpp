#pragma once

#include <absl/status/status.h>
#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include "rangeline/derive/detail/typed_fold.hpp"
#include "rangeline/index/detail/field_projection.hpp"
#include "rangeline/index/fold_processor.hpp"
#include "rangeline/mirror/mirror.hpp"

namespace rangeline {

namespace detail {

/// The value that a `groupOf` takes.
template <class GroupOf>
struct GroupedBy : Subject<GroupOf> {};
template <SeesKey GroupOf>
struct GroupedBy<GroupOf> : std::type_identity<ValueSeenBy<GroupOf>> {};

/// Appends what a `groupOf` gave as a key of the target, or nothing for an unset optional.
template <class G, class Group>
absl::Status encodeGroup(const KeyFormat<G>& format, const Group& group, std::string& out) {
  if constexpr (Optional<Group>) {
    return group ? encodeGroup(format, *group, out) : absl::OkStatus();
  } else if constexpr (std::same_as<Group, std::string_view>) {
    return encodeGroup(format, std::string(group), out);
  } else {
    const KeyArgument<G>& argument = group;
    RANGELINE_DETAIL_ASSIGN(const G* key, writableKey<G>(argument));
    return encodeKey(format, *key, out);
  }
}

}  // namespace detail

RANGELINE_DETAIL_BEGIN_MODE

/// Keeps a total of the source's current values for each group, in `target`. Pass the result to the
/// source's `Mirror::open`. The target is a mirror of the same store, and changes in the commit of
/// the source's record.
///
///     groupInto(usersByCity, &User::city, [](std::int64_t& n, const User&) { ++n; },
///               [](std::int64_t& n, const User&) { --n; })
///
/// `groupOf` is a member pointer or a callable that gives a value's group, which may take
/// `(const K&, const V&)` to see the key. It reads only stored
/// fields, and an unset optional is in no group. A total starts as `A{}`, `subtract` undoes `add`,
/// and an emptied group is deleted. If a function throws, the write leaves no trace.
template <class G, class A, class GroupOf, class V = typename detail::GroupedBy<GroupOf>::type,
          detail::ChangesTotal<A, V> Add, detail::ChangesTotal<A, V> Subtract>
FoldProcessor<V> groupInto(const Mirror<G, A>& target, GroupOf groupOf, Add add,
                           Subtract subtract) {
  detail::FieldProjection<V> described(groupOf, detail::tableOf(target)->info().spec.keyType);
  detail::FoldCode<V, A> code{std::move(add), std::move(subtract)};
  code.encodeGroup = [format = detail::Access::internals(target)->definition.codec->key,
                      groupOf = std::move(groupOf)](const void* key, const V& value,
                                                    std::string& out) {
    return detail::encodeGroup(*format, detail::invokeProjection(groupOf, key, value), out);
  };
  return detail::TypedFold<V, G, A>::make(target, std::move(code), std::nullopt,
                                          std::move(described));
}

RANGELINE_DETAIL_REFUSE(
    auto groupInto(detail::AnyArgument, detail::AnyArgument, detail::AnyArgument = 0,
                   detail::AnyArgument = 0),
    "write groupInto(target, groupOf, add, subtract), where groupOf is a member "
    "pointer or takes a const V& that is not auto, and the others take (A&, "
    "const V&) for a target Mirror<G, A>");

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline
