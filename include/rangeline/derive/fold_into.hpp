#pragma once

#include <tuple>
#include <utility>
#include "rangeline/derive/detail/typed_fold.hpp"
#include "rangeline/derive/windows.hpp"
#include "rangeline/index/fold_processor.hpp"
#include "rangeline/mirror/mirror.hpp"

namespace rangeline {

namespace detail {

template <class K, class R, class A, class V>
FoldProcessor<V> foldWindows(const Mirror<std::tuple<K, R, R>, A>& target,
                             const RangeIndexRef<V, R>& index, const WindowSpec& windows,
                             FoldCode<V, A> code) {
  using Key = std::tuple<K, R, R>;
  WindowPlan plan{identityOf(index), resolveWindows(windows, RangeScale::of<R>()),
                  typeName<KeyCodec, K>(), typeName<KeyCodec, Key>()};
  if (windows.kind == WindowSpec::Kind::kSessions && !code.merge)
    plan.rule =
        invalidArgument("sessions can join; pass merge(A&, const A&) to foldInto, after add");
  return TypedFold<V, Key, A>::make(target, std::move(code), std::move(plan));
}

}  // namespace detail

RANGELINE_DETAIL_BEGIN_MODE

/// Keeps a total of each key's rows of `index` for each of `windows`, in `target`, whose keys are
/// (key, start, end). Pass the result to the source's `Mirror::open`, beside the index. The target
/// is a mirror of the same store, and changes in the commit of the source's record.
///
///     foldInto(volumes, byTime, Windows::tumbling(absl::Minutes(1)),
///              [](std::int64_t& volume, const Trade& trade) { volume += trade.size; })
///
/// A total starts as `A{}`, and rows reach `add` in no promised order. When a row is replaced or
/// retracted its windows are folded again, unless they are closed or lie below the cutoff. `add`
/// may read mirrors, but not write to them. If it throws, the write leaves no trace.
template <class K, detail::Measurable R, class A, class V, detail::ChangesTotal<A, V> Add>
FoldProcessor<V> foldInto(const Mirror<std::tuple<K, R, R>, A>& target,
                          const RangeIndexRef<V, R>& index, const Windows& windows, Add add) {
  return detail::foldWindows(target, index, detail::Access::internals(windows),
                             detail::FoldCode<V, A>{std::move(add)});
}

/// As above, for sessions. When a row joins two, `merge` adds the later one's total to the earlier.
template <class K, detail::Measurable R, class A, class V, detail::ChangesTotal<A, V> Add,
          detail::ChangesTotal<A, A> Merge>
FoldProcessor<V> foldInto(const Mirror<std::tuple<K, R, R>, A>& target,
                          const RangeIndexRef<V, R>& index, const Windows& windows, Add add,
                          Merge merge) {
  return detail::foldWindows(target, index, detail::Access::internals(windows),
                             detail::FoldCode<V, A>{std::move(add), {}, std::move(merge)});
}

RANGELINE_DETAIL_REFUSE(auto foldInto(detail::AnyArgument, detail::AnyArgument,
                                      detail::AnyArgument = 0, detail::AnyArgument = 0, ...),
                        "write foldInto(target, index, windows, add), where target is a "
                        "Mirror<std::tuple<K, R, R>, A>, R is exactly the type that the index "
                        "orders by, and add takes (A&, const V&)");

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline
