#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/rows/run.hpp"

// Where rows lie in an index, which is by key and then by place.

namespace rangeline::detail {

/// A place, or none for the end of a key's history.
using Fence = std::optional<PlaceView>;

/// A cut between the rows of an index. It points to its key and its place.
struct Edge {
  std::string_view key;  ///< with the least place, also a part of a key
  /// The key's rows from here on lie after the edge. With none, all its rows lie before.
  Fence place = PlaceView();

  static Edge after(std::string_view key) { return {key, std::nullopt}; }
};

inline bool isBefore(const Edge& a, const Edge& b) {
  if (const int order = compareBytes(a.key, b.key); order != 0) return order < 0;
  return a.place && (!b.place || isBefore(*a.place, *b.place));
}

/// Bytes that sort as edges do, after some prefix: the key, and then nothing for the least place,
/// 0 and the place for any other, and 1 for none. They allocate only for a long key.
class EdgeBytes {
 public:
  [[gnu::always_inline]] explicit EdgeBytes(const Edge& edge) : EdgeBytes({}, edge) {}

  [[gnu::always_inline]] EdgeBytes(std::string_view prefix, const Edge& edge) {
    const std::size_t most = prefix.size() + edge.key.size() + 1 + 2 * kWordBytes +
                             (edge.place ? edge.place->rest.size() : 0);
    if (most > short_.size()) [[unlikely]]
      long_ = std::make_unique_for_overwrite<char[]>(most);
    char* const start = long_ ? long_.get() : short_.data();
    char* end = putBytes(putBytes(start, prefix), edge.key);
    if (!edge.place) {
      *end++ = 1;
    } else if (!isLeast(*edge.place)) {
      *end++ = 0;
      end = putBigEndian(putBytes(putBigEndian(end, edge.place->head), edge.place->rest),
                         edge.place->sequence);
    }
    size_ = static_cast<std::size_t>(end - start);
  }

  std::string_view view() const { return {long_ ? long_.get() : short_.data(), size_}; }

  /// Moves the bytes of an edge with no place past the entry that is stored under them.
  void passEqual() { ++(long_ ? long_.get() : short_.data())[size_ - 1]; }

 private:
  std::size_t size_ = 0;
  std::unique_ptr<char[]> long_;
  std::array<char, 80> short_;
};

/// The rows between two edges, in a direction.
struct Span {
  Edge from = {};
  std::optional<Edge> to = {};  ///< none for the end of the index
  bool backward = false;

  bool isEmpty() const { return to && !isBefore(from, *to); }

  /// Leaves only the rows that come after `edge` in its direction.
  void resumeAt(const Edge& edge) {
    if (backward ? !to || isBefore(edge, *to) : isBefore(from, edge))
      (backward ? to.emplace() : from) = edge;
  }
};

/// The places in [`from`, `to`) of one key's history.
struct Interval {
  Place from;
  std::optional<Place> to;

  Fence end() const { return to ? Fence(*to) : std::nullopt; }
  bool isEmpty() const { return to && !isBefore(from, *to); }
  Span of(std::string_view key, bool backward = false) const {
    return {{key, from}, Edge{key, end()}, backward};
  }

  void startAt(PlaceView place) {
    if (isBefore(from, place)) from = place;
  }
  void endBefore(PlaceView place) {
    if (!to || isBefore(place, *to)) to = place;
  }
};

/// The first row of `run`'s columns that lies after `edge`, or else `run.end`.
inline std::size_t lowerBound(const Run& run, const Edge& edge) {
  std::size_t begin = run.begin;
  std::size_t end = run.end;
  if (run.keys == nullptr) {
    if (const int order = compareBytes(run.key, edge.key); order != 0)
      return order < 0 ? end : begin;
  } else {
    begin = run.keys->lowerBound(begin, end, edge.key);
    if (begin == end || (edge.place && isLeast(*edge.place))) return begin;
    if (run.keys->compare(begin, edge.key) != 0) return begin;
    end = begin + run.keys->countEqual(begin, end - begin);
  }
  if (!edge.place || isLeast(*edge.place)) return edge.place ? begin : end;
  return lowerBound(run.columns, begin, end, *edge.place);
}

/// Removes the rows of `run` before `edge`, and says whether there were any.
inline bool cutBefore(Run& run, const Edge& edge) {
  const std::size_t row = lowerBound(run, edge);
  if (std::exchange(run.begin, row) == row) return false;
  run.totals = nullptr;
  return true;
}

/// Removes the rows of `run` after `edge`, and says whether there were any.
inline bool cutAfter(Run& run, const Edge& edge) {
  if (run.empty() || run.compareKey(run.end - 1, edge.key) < 0) return false;
  const std::size_t row = lowerBound(run, edge);
  if (std::exchange(run.end, row) == row) return false;
  run.totals = nullptr;
  return true;
}

}  // namespace rangeline::detail
