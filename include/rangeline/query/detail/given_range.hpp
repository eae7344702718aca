#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/codec/detail/show.hpp"
#include "rangeline/query/bound.hpp"
#include "rangeline/query/detail/narrow.hpp"
#include "rangeline/scan/byte_range.hpp"
#include "rangeline/scan/index_identity.hpp"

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
  std::string limit = showLimit(*Access::internals(bound));
  if (Access::internals(bound)->openBytes > 0) limit = "prefix(" + limit + ")";
  return excludesLimit(bound, end) ? "exclusive(" + limit + ")" : limit;
}

template <class T>
std::string showBounds(const Bound<T>& lower, const Bound<T>& upper) {
  return showBound(lower, End::kLower) + ", " + showBound(upper, End::kUpper);
}

using ShowEdge = std::string (*)(std::string_view edge);

/// The least `R` at or above an edge of a `ByteRange`, unless the edge lies within a string.
template <class R>
std::optional<R> valueAtEdge(std::string_view edge) {
  const std::string padded = std::string(edge).append(4 * kWordBytes, '\0');
  ByteReader in(padded);
  R value{};
  return readKey(in, value).ok() && in.ok() ? std::optional(std::move(value)) : std::nullopt;
}

/// That value as text, or else the edge's bytes.
template <class R>
std::string showEdge(std::string_view edge) {
  const std::optional<R> value = valueAtEdge<R>(edge);
  return value ? show(*value) : quote(edge);
}

/// What a call that names an index takes beside it.
enum class Ends : std::uint8_t { kNone, kTwo, kMoment };

/// The bounds that a query was given on its index, kept with their type for printing.
class GivenRange {
 public:
  virtual ~GivenRange() = default;

  /// The bounds as text, one call for each pair.
  virtual std::string calls(const IndexIdentity& index) const = 0;
  virtual ShowEdge edgePrinter() const = 0;
  virtual bool isBounded(End end) const = 0;
};

template <class R>
class GivenRangeOf final : public GivenRange {
 public:
  GivenRangeOf(Bound<R> from, Bound<R> to, Ends ends, std::shared_ptr<const GivenRange> earlier)
      : from_(std::move(from)), to_(std::move(to)), ends_(ends), earlier_(std::move(earlier)) {}

  std::string calls(const IndexIdentity& index) const override {
    const std::string before = earlier_ ? earlier_->calls(index) : "";
    if (ends_ == Ends::kMoment)
      return fmt::format("{}.asOf({}, {})", before, quote(index.name), showBound(to_, End::kUpper));
    const bool hasBound = from_.isBounded() || to_.isBounded();
    return fmt::format("{}.{}({}{})", before, index.kind == IndexKind::kRange ? "over" : "by",
                       quote(index.name), hasBound ? ", " + showBounds(from_, to_) : "");
  }

  ShowEdge edgePrinter() const override { return showEdge<R>; }

  bool isBounded(End end) const override {
    return (end == End::kLower ? from_ : to_).isBounded() || (earlier_ && earlier_->isBounded(end));
  }

 private:
  Bound<R> from_;
  Bound<R> to_;
  Ends ends_;
  std::shared_ptr<const GivenRange> earlier_;
};

}  // namespace rangeline::detail
