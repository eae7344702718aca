#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "model/reading.hpp"

// A query as plain data, which both the model and a mirror can be asked.
namespace rangeline::testing::model {

struct Row {
  Key key;
  Point range;                ///< the indexed value, if the row is of an index
  std::uint64_t arrival = 0;  ///< 0 outside a history, where a key has one row
  Reading value;
};

struct Limit {
  Point at;
  bool isTextAlone = false;  ///< then it stands for every point with that text
  bool isExclusive = false;

  std::strong_ordering placeOf(const Point& point) const {
    const std::strong_ordering texts = std::get<0>(point).compare(std::get<0>(at)) <=> 0;
    return isTextAlone || std::is_neq(texts) ? texts : std::get<1>(point) <=> std::get<1>(at);
  }
};

struct Span {
  std::optional<Limit> lower;
  std::optional<Limit> upper;

  bool isBounded() const { return lower || upper; }
  bool contains(const Point& point) const {
    if (lower && (lower->isExclusive ? std::is_lteq : std::is_lt)(lower->placeOf(point)))
      return false;
    return !upper || (upper->isExclusive ? std::is_lt : std::is_lteq)(upper->placeOf(point));
  }
};

/// A `where` that refuses about one row in `oneIn`.
struct Filter {
  std::uint64_t oneIn = 2;
  bool readsKey = false;

  bool operator()(const Key& key, const Reading& value) const {
    const auto number = static_cast<std::uint64_t>(readsKey ? std::get<1>(key) : value.time);
    return (number + value.id) % oneIn != 0;
  }
};

struct Question {
  enum Source : std::uint8_t { kLatest, kHistory, kSecondary };

  // At most one of these three selects the keys.
  Span keyRange;
  std::optional<std::vector<Key>> keys;
  std::optional<std::string> prefix;

  Source source = kLatest;
  Field field = kTime;
  Span range;
  std::optional<std::uint64_t> lastPerKey;

  bool descendingKeys = false;
  bool descendingRange = false;
  bool byRange = false;  ///< always so for `kSecondary`

  std::vector<Filter> filters;
  std::optional<std::uint64_t> limit;
  std::optional<Row> after;          ///< the last row of the page before
  std::optional<std::string> token;  ///< what that page's cursor gave

  bool selects(const Key& key) const {
    if (keys) return std::ranges::find(*keys, key) != keys->end();
    return prefix ? std::get<0>(key) == *prefix : keyRange.contains(key);
  }

  bool precedes(const Row& a, const Row& b) const {
    const std::strong_ordering ofKeys = descendingKeys ? b.key <=> a.key : a.key <=> b.key;
    if (!byRange && std::is_neq(ofKeys)) return std::is_lt(ofKeys);
    const std::strong_ordering ofRanges = a.range <=> b.range;
    if (std::is_neq(ofRanges)) return std::is_lt(ofRanges) != descendingRange;
    if (std::is_neq(ofKeys)) return std::is_lt(ofKeys);
    return descendingRange ? b.arrival < a.arrival : a.arrival < b.arrival;
  }
};

template <class T>
Bound<T> boundOf(const std::optional<Limit>& limit) {
  if (!limit) return std::nullopt;
  const auto wrap = [&](const auto& value) {
    return limit->isExclusive ? Bound<T>(exclusive(value)) : Bound<T>(value);
  };
  if constexpr (std::is_integral_v<T>) {
    return wrap(std::get<1>(limit->at));
  } else if constexpr (std::is_same_v<T, std::string>) {
    return wrap(std::get<0>(limit->at));
  } else {
    return limit->isTextAlone ? wrap(std::get<0>(limit->at)) : wrap(limit->at);
  }
}

inline Query selectKeys(const Question& question) {
  if (question.prefix) return Query::withPrefix(*question.prefix);
  if (!question.keys) {
    if (!question.keyRange.isBounded()) return Query::withNoBounds();
    return Query::withRange(boundOf<Key>(question.keyRange.lower),
                            boundOf<Key>(question.keyRange.upper));
  }
  if (question.keys->size() == 1) return Query::withKey(question.keys->front());
  return Query::withKeys(*question.keys);
}

template <class R>
Query useIndex(const Query& query, const Question& question) {
  const Bound<R> from = boundOf<R>(question.range.lower);
  const Bound<R> to = boundOf<R>(question.range.upper);
  const bool isBounded = question.range.isBounded();
  if (question.source == Question::kSecondary) {
    const SecondaryIndexRef<Reading, R> index(secondaryName(question.field));
    return isBounded ? query.by(index, from, to) : query.by(index);
  }
  const RangeIndexRef<Reading, R> index(historyName(question.field));
  if (question.lastPerKey == 1U && isBounded && !question.range.lower) return query.asOf(index, to);
  const Query history = isBounded ? query.over(index, from, to) : query.over(index);
  return question.lastPerKey ? Query(history.withLastPerKey(*question.lastPerKey)) : history;
}

inline Query queryOf(const Question& question) {
  constexpr std::array kUseIndex = {useIndex<std::int64_t>, useIndex<std::int32_t>,
                                    useIndex<std::string>, useIndex<Point>};
  Query query = selectKeys(question);
  if (question.source != Question::kLatest) query = kUseIndex[question.field](query, question);
  if (question.descendingKeys) query = query.withDescendingKeys();
  if (question.descendingRange) query = query.withDescendingRange();
  if (question.byRange && question.source == Question::kHistory) query = query.orderedByRange();
  for (const Filter& filter : question.filters) query = query.where(filter);
  if (question.limit) query = query.withLimit(*question.limit);
  return query.after(question.token);
}

}  // namespace rangeline::testing::model
