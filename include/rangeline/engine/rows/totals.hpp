#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "rangeline/engine/rows/column_totals.hpp"
#include "rangeline/engine/rows/order.hpp"
#include "rangeline/engine/rows/run.hpp"

namespace rangeline::detail {

/// What a `Summary` holds. The first and last cells keep their places, so that totals merge in any
/// order.
struct Totals {
  struct Edge {
    Mark mark;
    std::uint64_t cell = 0;
  };

  ColumnTotals column;
  std::optional<Edge> first;
  std::optional<Edge> last;

  explicit Totals(ColumnKind kind) : column(kind) {}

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

 private:
  static constexpr Order kOrder{.byRange = true};

  static void set(std::optional<Edge>& edge, std::string_view key, PlaceView place,
                  std::uint64_t cell) {
    if (!edge) edge = Edge();
    edge->mark.assign(key, place);
    edge->cell = cell;
  }
};

}  // namespace rangeline::detail
