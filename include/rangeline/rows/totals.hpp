#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/base/detail/bytes.hpp"

#include "rangeline/rows/column_totals.hpp"
#include "rangeline/rows/order.hpp"
#include "rangeline/rows/run.hpp"

namespace rangeline::detail {

/// What a `Summary` holds. The first and last cells keep their places, so that totals merge in any
/// order.
struct Totals {
  struct Number {
    Mark mark;
    std::uint64_t cell = 0;
  };

  ColumnTotals column;
  std::optional<Number> first;
  std::optional<Number> last;

  explicit Totals(ColumnKind kind) : column(kind) {}

  std::uint64_t count() const { return column.count(); }

  /// Offers the first and last numbers of an ascending run. If it has one key, its heads are within
  /// the two given. `cellAt(row)` gives a row's number, if it has one. Most runs lie between the
  /// first and last numbers so far, and their rows need no look.
  template <class CellAt>
  void offerEdges(const Run& run, std::uint64_t firstHead, std::uint64_t lastHead, CellAt cellAt) {
    const Column& heads = run.columns[kHeadColumn];
    // The range values of several keys go up and down, so any row may be the first or the last.
    const bool ascends =
        run.keys == nullptr || (heads.mask == 0 && run.columns[kRestColumn].isZero());
    KeyBytes room;
    if (!ascends || mayPrecedeFirst(run.keyOf(run.begin, room), firstHead)) {
      for (std::size_t row = run.begin; row < run.end; ++row) {
        if ((first && heads.word(row) > first->mark.place.head) || !cellAt(row)) continue;
        offerFirst(run.keyOf(row, room), placeOf(run.columns, row), *cellAt(row));
        if (ascends) break;
      }
    }
    if (!ascends || !last || lastHead >= last->mark.place.head) {
      for (std::size_t row = run.end; row-- > run.begin;) {
        if ((last && heads.word(row) < last->mark.place.head) || !cellAt(row)) continue;
        offerLast(run.keyOf(row, room), placeOf(run.columns, row), *cellAt(row));
        if (ascends) break;
      }
    }
  }

  void offerFirst(std::string_view key, PlaceView place, std::uint64_t cell) {
    if (!first || kOrder.precedes(key, place, first->mark.key, first->mark.place))
      set(first, key, place, cell);
  }
  void offerLast(std::string_view key, PlaceView place, std::uint64_t cell) {
    if (!last || !kOrder.precedes(key, place, last->mark.key, last->mark.place))
      set(last, key, place, cell);
  }

  void merge(const Totals& other) {
    column.merge(other.column);
    if (other.first) offerFirst(other.first->mark.key, other.first->mark.place, other.first->cell);
    if (other.last) offerLast(other.last->mark.key, other.last->mark.place, other.last->cell);
  }

  void appendTo(std::string& out) const {
    column.appendTo(out);
    for (const std::optional<Number>* edge : {&first, &last}) {
      appendByte(out, *edge ? 1 : 0);
      if (!*edge) continue;
      const Mark& mark = (*edge)->mark;
      appendSized(out, mark.key);
      appendVarint(out, mark.place.head);
      appendSized(out, mark.place.rest);
      appendVarint(out, mark.place.sequence);
      appendVarint(out, (*edge)->cell);
    }
  }

  /// Merges what `appendTo` wrote.
  void mergeFrom(ByteReader& in) {
    column.merge(ColumnTotals::read(column.kind(), in));
    for (const auto offer : {&Totals::offerFirst, &Totals::offerLast}) {
      if (in.byte() == 0) continue;
      const std::string_view key = in.sized();
      const PlaceView place{in.varint(), in.sized(), in.varint()};
      (this->*offer)(key, place, in.varint());
    }
  }

 private:
  static constexpr Order kOrder{.byRange = true};

  /// Many keys often start at the same time, and then all but the least are ruled out here.
  bool mayPrecedeFirst(std::string_view key, std::uint64_t head) const {
    if (!first) return true;
    const Mark& mark = first->mark;
    if (head != mark.place.head) return head < mark.place.head;
    return !mark.place.rest.empty() || compareBytes(key, mark.key) <= 0;
  }

  static void set(std::optional<Number>& edge, std::string_view key, PlaceView place,
                  std::uint64_t cell) {
    if (!edge) edge = Number();
    edge->mark.assign(key, place);
    edge->cell = cell;
  }
};

}  // namespace rangeline::detail
