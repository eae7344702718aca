#pragma once

#include <absl/hash/hash.h>

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "rangeline/codec/fields.hpp"
#include "rangeline/query/record.hpp"

namespace bench {

using Key = std::int64_t;
using Time = std::int64_t;

struct Quote {
  Time time = 0;
  double price = 0;
  double ask = 0;
  std::int32_t size = 0;
  std::int32_t askSize = 0;
};
RANGELINE_FIELDS(Quote, time, price, ask, size, askSize);

struct Tick {
  Time time = 0;
  double price = 0;
  std::int32_t size = 0;
  std::int32_t askSize = 0;
};
RANGELINE_FIELDS(Tick, time, price, size, askSize);

struct Trade {
  Time time = 0;
  double price = 0;
  std::string venue;    ///< one of a few
  std::string orderId;  ///< never repeated
};
RANGELINE_FIELDS(Trade, time, price, venue, orderId);

enum class ValueType { kQuote, kTrade };

template <class V>
using Records = std::span<const rangeline::Record<Key, V>>;

/// Every record has a value.
using Batch = std::variant<Records<Quote>, Records<Trade>>;

/// An answer in two words. It depends on every field of every row, and on their order.
class Digest {
 public:
  void add(Key key, const Quote& quote) {
    addRow(key, quote.time, quote.price, std::bit_cast<std::uint64_t>(quote.ask) + sizesOf(quote));
  }

  void add(Key key, const Tick& tick) { addRow(key, tick.time, tick.price, sizesOf(tick)); }

  void add(Key key, const Trade& trade) {
    addTrade(key, trade.time, trade.price, trade.venue, trade.orderId);
  }

  /// Adds a `Trade` whose strings lie elsewhere.
  void addTrade(Key key, Time time, double price, std::string_view venue,
                std::string_view orderId) {
    addRow(key, time, price, absl::HashOf(venue, orderId));
  }

  std::uint64_t rows() const { return rows_; }
  bool operator==(const Digest&) const = default;

 private:
  static std::uint64_t sizesOf(const auto& value) {
    return std::uint64_t(value.size) << 32 | std::uint32_t(value.askSize);
  }

  void addRow(Key key, Time time, double price, std::uint64_t rest) {
    const std::uint64_t row = std::rotl(std::uint64_t(key), 43) + std::uint64_t(time) +
                              std::rotl(std::bit_cast<std::uint64_t>(price), 21) + rest;
    hash_ = hash_ * 0x9e3779b97f4a7c15 + row;
    ++rows_;
  }

  std::uint64_t rows_ = 0;
  std::uint64_t hash_ = 0;
};

}  // namespace bench
