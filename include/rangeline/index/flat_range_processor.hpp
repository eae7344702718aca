#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/codec/flat_key_codec.hpp"
#include "rangeline/codec/value_codec.hpp"
#include "rangeline/index/detail/field_projection.hpp"
#include "rangeline/index/processor.hpp"
#include "rangeline/query/bound.hpp"
#include "rangeline/query/detail/arguments.hpp"
#include "rangeline/query/detail/narrow.hpp"
#include "rangeline/scan/token.hpp"

namespace rangeline {

/// A history in Quick's layout: one entry for each record, under a `FlatKeyCodec` key. That key has
/// no room for two records of equal range value, so the newer replaces the older.
///
/// It is written on `Processor` alone, as any custom processor is. `RangeIndexProcessor` is faster
/// and smaller, and follows changes to `V`'s fields, which this does not.
template <FlatKeyPart K, class V, FlatRangePart R>
class FlatRangeProcessor final : public Processor<K, V> {
 public:
  /// Indexes the member `field`. Passing `keys` lets all three template arguments be deduced.
  FlatRangeProcessor(std::string name, R V::* field, FlatKeyCodec<K, R> keys = FlatKeyCodec<K, R>())
      : name_(std::move(name)), field_(field), keys_(keys) {}

  std::string name() const override { return name_; }
  /// A hash of the layout. It changes with the field, the width and `V`, so that entries are never
  /// misread.
  int version() const override {
    const detail::DefaultValueFormat<V> format;
    const std::string layout =
        fmt::format("{} {} {} {}", keys_.width(), detail::codecName(ValueCodec<V>{}), sizeof(R),
                    detail::FieldProjection<V>(field_).describe(format).field);
    return static_cast<int>(detail::checksum(layout) >> 33);
  }

  absl::Status process(const ProcessedRecord<K, V>& record, IndexWriter& entries) const override {
    if (record.value != nullptr) {
      std::string bytes;
      RANGELINE_DETAIL_TRY(ValueCodec<V>{}.encode(*record.value, bytes));
      entries.put(keys_.encode(record.key, record.value->*field_), std::move(bytes));
    } else if (record.isPurge) {
      RANGELINE_DETAIL_ASSIGN(const Rows rows, find(entries, record.key, kLeast, kGreatest));
      for (const auto& [range, bytes] : rows) entries.erase(keys_.encode(record.key, range));
    }
    return absl::OkStatus();
  }

  /// The values of `key` with range values from `from` to `to`, in order.
  absl::StatusOr<std::vector<V>> history(const IndexReader& entries,
                                         const detail::KeyArgument<K>& key,
                                         const Bound<R>& from = {}, const Bound<R>& to = {}) const {
    const K* exact = detail::exactKey<K>(key);
    const std::optional<R> first = innermost(from, 1, kLeast);
    const std::optional<R> last = innermost(to, -1, kGreatest);
    std::vector<V> values;
    if (exact == nullptr || !first || !last) return values;
    RANGELINE_DETAIL_ASSIGN(const Rows rows, find(entries, *exact, *first, *last));
    for (const auto& [range, bytes] : rows) {
      RANGELINE_DETAIL_ASSIGN(values.emplace_back(), ValueCodec<V>{}.decode(bytes));
    }
    return values;
  }

 private:
  using Rows = std::vector<std::pair<R, std::string>>;

  static constexpr R kLeast = std::numeric_limits<R>::min();
  static constexpr R kGreatest = std::numeric_limits<R>::max();

  /// The first value inside `bound`, going `inward`; nothing if no `R` is inside.
  static std::optional<R> innermost(const Bound<R>& bound, int inward, R unbounded) {
    const auto& limit = detail::Access::internals(bound);
    if (!limit) return unbounded;
    if (!detail::excludesLimit(bound, inward > 0 ? detail::End::kLower : detail::End::kUpper))
      return limit->value;
    if (limit->value == (inward > 0 ? kGreatest : kLeast)) return std::nullopt;
    return limit->value + inward;
  }

  absl::StatusOr<Rows> find(const IndexReader& entries, const K& key, R first, R last) const {
    Rows rows;
    // Another key can fall between this one's entries: `a_0000000005` does, between those of `a`.
    const auto collect = [&](std::string_view text, std::string_view bytes) {
      const auto parts = keys_.decode(text);
      if (parts.ok() && parts->first == key) rows.emplace_back(parts->second, bytes);
      return true;
    };
    // The text of negative values sorts by magnitude, so their stretch runs backwards.
    if (first < 0) {
      RANGELINE_DETAIL_TRY(entries.scan(keys_.encode(key, std::min<R>(last, -1)),
                                        keys_.encode(key, first), collect));
      std::reverse(rows.begin(), rows.end());
    }
    if (last >= 0) {
      RANGELINE_DETAIL_TRY(
          entries.scan(keys_.encode(key, std::max<R>(first, 0)), keys_.encode(key, last), collect));
    }
    return rows;
  }

  std::string name_;
  R V::* field_;
  FlatKeyCodec<K, R> keys_;
};

}  // namespace rangeline
