#pragma once

#include <fmt/format.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/codec/detail/show.hpp"
#include "rangeline/query/bound.hpp"
#include "rangeline/query/detail/narrow.hpp"
#include "rangeline/scan/byte_range.hpp"

namespace rangeline::detail {

template <class T>
std::string showLimit(const Fit<T>& limit) {
  if constexpr (Product<T>) {
    return showParts(limit.value, limit.parts);
  } else if constexpr (ByteArray<T>) {
    return quote(bytesOf(limit.value).substr(0, limit.parts));
  } else {
    return show(limit.value);
  }
}

template <class T>
std::string showBound(const Bound<T>& bound, End end) {
  if (!bound.isBounded()) return "null";
  const std::string limit = showLimit(*Access::internals(bound));
  return excludesLimit(bound, end) ? "exclusive(" + limit + ")" : limit;
}

template <class T>
std::string showBounds(const Bound<T>& lower, const Bound<T>& upper) {
  return showBound(lower, End::kLower) + ", " + showBound(upper, End::kUpper);
}

using ShowEdge = std::string (*)(std::string_view edge);

/// The least `R` at or above an edge of a `ByteRange`, or else the edge's bytes.
template <class R>
std::string showEdge(std::string_view edge) {
  const std::string padded = std::string(edge).append(4 * kWordBytes, '\0');
  ByteReader in(padded);
  R value{};
  return readKey(in, value).ok() && in.ok() ? show(value) : quote(edge);
}

/// The bounds that a query was given on its index, kept with their type for printing.
class GivenRange {
 public:
  virtual ~GivenRange() = default;

  /// The bounds as text, one call for each pair. `opening` is the text up to the index's name.
  virtual std::string calls(std::string_view opening) const = 0;
  virtual ShowEdge edgePrinter() const = 0;
  virtual bool isBounded(End end) const = 0;
};

template <class R>
class GivenRangeOf final : public GivenRange {
 public:
  GivenRangeOf(Bound<R> from, Bound<R> to, std::shared_ptr<const GivenRange> earlier)
      : from_(std::move(from)), to_(std::move(to)), earlier_(std::move(earlier)) {}

  std::string calls(std::string_view opening) const override {
    const bool hasBound = from_.isBounded() || to_.isBounded();
    return fmt::format("{}{}{})", earlier_ ? earlier_->calls(opening) : "", opening,
                       hasBound ? ", " + showBounds(from_, to_) : "");
  }

  ShowEdge edgePrinter() const override { return showEdge<R>; }

  bool isBounded(End end) const override {
    return (end == End::kLower ? from_ : to_).isBounded() || (earlier_ && earlier_->isBounded(end));
  }

 private:
  Bound<R> from_;
  Bound<R> to_;
  std::shared_ptr<const GivenRange> earlier_;
};

}  // namespace rangeline::detail
