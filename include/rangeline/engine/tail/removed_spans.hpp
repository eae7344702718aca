#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/cow.hpp"
#include "rangeline/base/detail/cow_map.hpp"
#include "rangeline/rows/edge.hpp"

namespace rangeline::detail {

/// A part of one key's history.
struct RemovedSpan {
  std::string key;
  Interval places;

  Edge from() const { return {key, places.from}; }
  Edge to() const { return {key, places.end()}; }
  std::size_t memoryBytes() const { return 256 + 2 * key.size(); }
};

/// Where the sealed rows of a range index no longer count, because they were retracted, purged,
/// erased or trimmed. The spans never overlap. Cheap to copy.
class RemovedSpans {
 public:
  using Spans = CowMap<Cow<RemovedSpan>>;

  bool empty() const { return spans_.empty(); }
  std::size_t memoryBytes() const { return bytes_; }

  /// The spans, each under the bytes of its end.
  const Spans& all() const { return spans_; }

  /// The first span that ends after `edge`, or null.
  const RemovedSpan* after(const Edge& edge) const {
    Spans::Iterator span(spans_);
    seekAfter(span, edge);
    return span.valid() ? &*span.value() : nullptr;
  }

  /// The last span that starts before `edge`, or null.
  const RemovedSpan* before(const Edge& edge) const {
    Spans::Iterator span(spans_);
    seekAfter(span, edge);
    if (!span.valid()) {
      span.seekLast();
    } else if (!isBefore(span.value()->from(), edge)) {
      span.previous();
    }
    return span.valid() ? &*span.value() : nullptr;
  }

  /// Adds a span, which takes in those that it overlaps.
  void add(RemovedSpan added) {
    for (const RemovedSpan* other = after(added.from());
         other != nullptr && isBefore(other->from(), added.to()); other = after(added.from())) {
      if (isBefore(other->from(), added.from())) added.places.from = other->places.from;
      if (isBefore(added.to(), other->to())) added.places.to = other->places.to;
      bytes_ -= other->memoryBytes();
      spans_.erase(EdgeBytes(other->to()).view());
    }
    bytes_ += added.memoryBytes();
    Cow<RemovedSpan>& held = spans_.edit(EdgeBytes(added.to()).view());
    held.edit() = std::move(added);
  }

  /// Moves the spans of the keys from `first` to `last` to `taken`, or else drops them.
  void takeKeys(std::string_view first, std::string_view last, RemovedSpans* taken) {
    spans_.eraseSpan(first, EdgeBytes(Edge::after(last)).view(),
                     [&](std::string_view end, const Cow<RemovedSpan>& span) {
                       bytes_ -= span->memoryBytes();
                       if (taken == nullptr) return;
                       taken->bytes_ += span->memoryBytes();
                       taken->spans_.edit(end) = span;
                     });
  }

 private:
  static void seekAfter(Spans::Iterator& span, const Edge& edge) {
    const EdgeBytes bytes(edge);
    span.seek(bytes.view());
    if (span.valid() && span.key() == bytes.view()) span.next();
  }

  Spans spans_;
  std::size_t bytes_ = 0;
};

}  // namespace rangeline::detail
