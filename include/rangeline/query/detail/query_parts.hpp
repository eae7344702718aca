#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "rangeline/query/detail/filter/field_condition.hpp"
#include "rangeline/query/detail/narrow.hpp"
#include "rangeline/query/detail/position_bound.hpp"

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/query/detail/arguments.hpp"
#include "rangeline/query/detail/given_range.hpp"
#include "rangeline/scan/page_token.hpp"
#include "rangeline/scan/scan.hpp"

namespace rangeline::detail {

inline absl::Status checkShape(const QueryShape& shape) {
  if (!shape.index && (shape.order.byRange || shape.order.descendingRange)) {
    return invalidArgument("the query has a range order but no index; add over(index)");
  }
  if (!shape.isHistory() && shape.lastPerKey != kUnlimited) {
    return invalidArgument("withLastPerKey needs a history; add over(index)");
  }
  return absl::OkStatus();
}

template <class K>
absl::Status encodeKey(const KeyFormat<K>& format, const K& key, std::string& out) {
  const std::size_t start = out.size();
  absl::Status status = format.append(key, out, kWhole);
  if (status.ok()) status = checkKeySize(out.size() - start);
  return status.ok() ? status : annotate(status, "key");
}

class RowFilter;

/// What a `RangeQuery` holds. Keys stay typed, because the mirror chooses their codec.
template <class K, class V>
struct QueryParts {
  using Filter = std::function<bool(const K&, const V&)>;

  Bound<K> lower;
  Bound<K> upper;
  bool isOneKey = false;      ///< both bounds are the same whole key
  bool isPrefix = false;      ///< both bounds are the same prefix
  bool hasNullRange = false;  ///< the keys or the index were given ends, and all were null
  std::shared_ptr<const std::vector<K>> keys;
  std::shared_ptr<const Filter> filter;  ///< the host's callables
  std::shared_ptr<const FieldCondition> fieldFilter;
  /// Makes the filter for those two. `where` sets it, so that no other query compiles it.
  absl::StatusOr<std::unique_ptr<RowFilter>> (*filterFactory)(
      const std::shared_ptr<const RecordCodec<K, V>>&, const QueryParts&) = nullptr;
  std::string pageToken;
  QueryShape shape;
  std::shared_ptr<const GivenRange> givenRange;
  absl::Status firstError;

  template <class R>
  void useIndex(const IndexRef& index, const Bound<R>& from, const Bound<R>& to,
                Ends ends = Ends::kTwo) {
    if (shape.index && *shape.index != *identityOf(index)) {
      firstError.Update(invalidArgument("a query reads one index, but this one names {} and {}",
                                        quote(shape.index->name), quote(index.name())));
    }
    shape.index = identityOf(index);
    hasNullRange |= ends != Ends::kNone && isNull(from) && isNull(to);
    givenRange = std::make_shared<GivenRangeOf<R>>(from, to, ends, std::move(givenRange));
    if (const absl::Status status = narrow(shape.range, from, to, appendKey<R>); !status.ok()) {
      firstError.Update(annotate(status, "index " + quote(index.name())));
    }
  }

  void checkMoment() {
    if (shape.reading != Reading::kMoment || shape.lastPerKey == 1) return;
    firstError.Update(
        invalidArgument("asOf gives one row of each key; for more, write over(index, std::nullopt, "
                        "at).withLastPerKey(rows)"));
  }

  void addFilter(Filter keep) {
    if (filter) {
      keep = [first = filter, second = std::move(keep)](const K& key, const V& value) {
        return (*first)(key, value) && second(key, value);
      };
    }
    filter = std::make_shared<const Filter>(std::move(keep));
  }

  void addFieldFilter(const FieldCondition& added) {
    auto joined = std::make_shared<FieldCondition>(fieldFilter ? *fieldFilter : added);
    if (fieldFilter) joined->join(RowCondition::Op::kAnd, added);
    fieldFilter = std::move(joined);
  }

  bool isFiltered() const { return filter || fieldFilter; }

  /// Converts a count of rows. A negative one is an error, since it would wrap round to no limit at
  /// all.
  template <std::integral Count>
  std::uint64_t rowCount(std::string_view call, Count rows) {
    if (std::cmp_greater_equal(rows, 0)) return static_cast<std::uint64_t>(rows);
    firstError.Update(invalidArgument("{} was given {}, but needs 0 or more rows", call, rows));
    return 0;
  }

  /// Fills an empty `scan` for the mirror of that name and key format.
  absl::Status encode(std::string_view mirror, const KeyFormat<K>& format, Scan& scan) const {
    RANGELINE_DETAIL_TRY(firstError);
    RANGELINE_DETAIL_TRY(checkShape(shape));
    static_cast<QueryShape&>(scan) = shape;
    if (!pageToken.empty()) {
      RANGELINE_DETAIL_TRY(resumeFrom(pageToken, mirror, scan));
      if (scan.keyList) return absl::OkStatus();
    }
    if (isOneKey) {
      return encodeKey(format, Access::internals(lower)->value,
                       scan.keyList.emplace().emplace_back());
    }
    if (keys) {
      Scan::KeyList& list = scan.keyList.emplace();
      for (const K& key : *keys) RANGELINE_DETAIL_TRY(encodeKey(format, key, list.emplace_back()));
      scan.sortKeyList();
      return absl::OkStatus();
    }
    return narrow(scan.keys, lower, upper, [&](const K& key, std::string& out, std::size_t parts) {
      return format.append(key, out, parts);
    });
  }
};

}  // namespace rangeline::detail
