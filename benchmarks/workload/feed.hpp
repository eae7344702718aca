#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "records.hpp"

namespace bench {

enum class Arrival {
  kMostlyInOrder,  ///< 1% of the rows are late; no two rows of a key have the same time
  kNewestFirst,
  kAllAtOneTime,
};

struct Shape {
  std::string name;
  std::size_t keys = 10'000;
  std::size_t rowsPerKey = 200;
  std::size_t batchRows = 1000;
  ValueType values = ValueType::kQuote;
  Arrival arrival = Arrival::kMostlyInOrder;

  std::size_t records() const { return keys * rowsPerKey; }
};

/// The records of a shape, each worked out from its place in the order of arrival. They come in
/// rounds, and a round has one record for each key from 0 up, shuffled.
class Feed {
 public:
  /// A late row belongs at most this many rounds back.
  static constexpr std::size_t kMostRoundsLate = 10;

  explicit Feed(Shape shape);

  const Shape& shape() const { return shape_; }

  Key key(std::size_t index) const;
  Time time(std::size_t index) const;
  double price(std::size_t index) const;
  Quote quote(std::size_t index) const;
  Trade trade(std::size_t index) const;

  void addTo(Digest& digest, std::size_t index) const;

  /// Lasts until the next call.
  Batch batch(std::size_t first, std::size_t count);

 private:
  std::size_t cents(std::size_t index) const;

  Shape shape_;
  std::vector<Key> shuffledKeys_;
  std::vector<rangeline::Record<Key, Quote>> quotes_;
  std::vector<rangeline::Record<Key, Trade>> trades_;
};

/// A number below `limit` that looks random, and is the same for the same `index` and `stream`.
std::size_t draw(std::size_t index, unsigned stream, std::size_t limit);

/// The keys from 0 up, in an order that looks random and is always the same.
std::vector<Key> shuffledKeys(std::size_t count);

}  // namespace bench
