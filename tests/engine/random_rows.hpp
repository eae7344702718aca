#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/rows/edge.hpp"
#include "rangeline/rows/row_cells.hpp"
#include "rangeline/rows/run.hpp"
#include "support/noise.hpp"

// Rows of a number and a text, and the map that the holders of rows are compared with.

namespace rangeline::detail::random_rows {

inline constexpr std::array kKinds{ColumnKind::kUnsigned, ColumnKind::kBytes, ColumnKind::kUnsigned,
                                   ColumnKind::kUnsigned, ColumnKind::kBytes};

struct Where {
  std::string key;
  std::uint64_t head = 0;

  Edge edge() const { return {key, PlaceView{head}}; }
  friend auto operator<=>(const Where&, const Where&) = default;
};

struct Row {
  std::uint64_t sequence = 0;
  std::uint64_t number = 0;
  std::string text;

  friend bool operator==(const Row&, const Row&) = default;
};

using Model = std::map<Where, Row>;
using Rows = std::vector<std::pair<Where, Row>>;

/// They point into `row`, whose text is their last cell.
inline RowCells cellsOf(const Where& where, const Row& row) {
  RowCells cells(1);
  cells.setPlace({where.head, {}, row.sequence}, row.text);
  cells.setValue(row.number);
  return cells;
}

/// Appends the rows of `run`, in its direction.
inline void appendRows(const Run& run, Rows& rows) {
  KeyBytes room;
  for (std::size_t n = 0; n < run.size(); ++n) {
    const std::size_t at = run.row(n);
    rows.emplace_back(Where{std::string(run.keyOf(at, room)), run.head(n)},
                      Row{run.place(n).sequence, run.values()[0].word(at),
                          std::string(run.values()[1].bytes(at))});
  }
}

/// The seed also decides the keys' sizes, and how often a cell is 0 or empty.
class Dice {
 public:
  Dice(unsigned seed, std::size_t keys) : random_(seed), seed_(seed), keys_(keys) {}

  std::size_t below(std::size_t limit) { return random_() % limit; }

  /// The keys all have one size of up to a word or of more, or else many sizes and perhaps long
  /// equal starts. As with encoded keys, none starts with another.
  std::string key() {
    const std::size_t number = below(keys_);
    const std::array<std::size_t, 4> sizes{2, kWordBytes, 13,
                                           number % 7 == 1 ? 2 + number % 97 : 3};
    std::string key{static_cast<char>(number * 37 % 256), static_cast<char>(number / 256)};
    key.resize(sizes[seed_ % sizes.size()], number % 2 == 0 ? '\0' : '\xff');
    return seed_ % 5 == 4 ? std::string(number % 3 * 5, '/').append("-").append(key) : key;
  }

  Row row() {
    const bool isSparse = seed_ / 4 % 2 == 0 && below(30) != 0;
    if (isSparse) return {++sequence_, 0, ""};
    const std::size_t bytes = below(300) == 0 ? 40'000 : below(24);
    return {++sequence_, random_(), testing::noiseOf(random_(), bytes)};
  }

 private:
  std::mt19937_64 random_;
  unsigned seed_;
  std::size_t keys_;
  std::uint64_t sequence_ = 0;
};

}  // namespace rangeline::detail::random_rows
