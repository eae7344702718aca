#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

#include "../workload/records.hpp"

// One entry for each row, as one would write it by hand for a store of ordered bytes.

namespace bench {

inline constexpr Time kEndOfTime = std::numeric_limits<Time>::max();

/// To or from big-endian.
template <std::signed_integral Number>
Number bigEndian(Number number) {
  if constexpr (std::endian::native == std::endian::big) return number;
  if constexpr (sizeof number == 4) return static_cast<Number>(__builtin_bswap32(number));
  return static_cast<Number>(__builtin_bswap64(number));
}

/// Writes bytes that sort as the numbers do.
template <std::signed_integral Number>
void storeOrdered(Number number, char* bytes) {
  const Number word = bigEndian(number ^ std::numeric_limits<Number>::min());
  std::memcpy(bytes, &word, sizeof word);
}

template <std::signed_integral Number>
Number loadOrdered(const char* bytes) {
  Number word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return bigEndian(word) ^ std::numeric_limits<Number>::min();
}

/// A tag for the index, the key and, in the history, the time. The bytes sort as the numbers do.
class RowKey {
 public:
  static constexpr char kHistoryTag = 'h';
  static constexpr std::size_t kPrefixBytes = 9;

  /// In the index of latest values.
  explicit RowKey(Key key) : bytes_{'l'}, size_(kPrefixBytes) { storeOrdered(key, &bytes_[1]); }
  RowKey(Key key, Time time) : bytes_{kHistoryTag}, size_(bytes_.size()) {
    storeOrdered(key, &bytes_[1]);
    storeOrdered(time, &bytes_[kPrefixBytes]);
  }

  const char* data() const { return bytes_.data(); }
  std::size_t size() const { return size_; }

  static Key keyOf(const void* rowKey) {
    return loadOrdered<Key>(static_cast<const char*>(rowKey) + 1);
  }

 private:
  std::array<char, kPrefixBytes + sizeof(Time)> bytes_;
  std::size_t size_;
};

// All kinds of value start with the time and the price.
inline constexpr std::size_t kPriceOffset = sizeof(Time);
inline constexpr std::size_t kStringsOffset = kPriceOffset + sizeof(double);

/// A value whose row is its bytes in memory.
template <class V>
concept Flat = std::is_trivially_copyable_v<V>;

/// The bytes last as long as both arguments stay as they are.
std::string_view encodeRow(const Flat auto& value, std::string& /*buffer*/) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

inline std::string_view encodeRow(const Trade& trade, std::string& buffer) {
  buffer.assign(reinterpret_cast<const char*>(&trade.time), sizeof trade.time);
  buffer.append(reinterpret_cast<const char*>(&trade.price), sizeof trade.price);
  buffer.push_back(static_cast<char>(trade.venue.size()));
  return buffer.append(trade.venue).append(trade.orderId);
}

inline double priceOf(const void* row) {
  double price = 0;
  std::memcpy(&price, static_cast<const char*>(row) + kPriceOffset, sizeof price);
  return price;
}

void decodeRow(std::string_view row, Flat auto& value) {
  std::memcpy(&value, row.data(), sizeof value);
}

inline void decodeRow(std::string_view row, Trade& trade) {
  std::memcpy(&trade.time, row.data(), sizeof trade.time);
  trade.price = priceOf(row.data());
  const std::size_t venueBytes = static_cast<unsigned char>(row[kStringsOffset]);
  trade.venue = row.substr(kStringsOffset + 1, venueBytes);
  trade.orderId = row.substr(kStringsOffset + 1 + venueBytes);
}

/// Decodes rows into one reused value, and digests them.
template <class V>
class RowDigester {
 public:
  void add(Key key, const void* row, std::size_t size) {
    decodeRow({static_cast<const char*>(row), size}, value_);
    digest_.add(key, value_);
  }

  const Digest& digest() const { return digest_; }

 private:
  V value_;
  Digest digest_;
};

}  // namespace bench
