#include "feed.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <limits>
#include <numeric>
#include <utility>

namespace bench {
namespace {

enum Stream : unsigned {
  kShuffle,
  kRotation,
  kIsLate,
  kJitter,
  kBasePrice,
  kPriceMove,
  kSpread,
  kSize,
  kAskSize,
  kVenue,
  kOrderId,
};

constexpr Time kStartMillis = 1'700'000'000'000;
constexpr Time kRoundMillis = 1000;
constexpr std::array kVenues = {"Amsterdam", "Frankfurt", "Hong Kong", "London",
                                "New York",  "Sydney",    "Tokyo",     "Toronto"};

double fromCents(std::size_t cents) { return static_cast<double>(cents) / 100; }

}  // namespace

std::size_t draw(std::size_t index, unsigned stream, std::size_t limit) {
  // SplitMix64, which can jump to any place in its sequence.
  std::uint64_t bits = ((std::uint64_t{stream} << 48) + index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return (bits ^ bits >> 31) % limit;
}

std::vector<Key> shuffledKeys(std::size_t count) {
  std::vector<Key> keys(count);
  std::iota(keys.begin(), keys.end(), 0);
  // std::shuffle differs between standard libraries.
  for (std::size_t i = 1; i < count; ++i) std::swap(keys[i], keys[draw(i, kShuffle, i + 1)]);
  return keys;
}

Feed::Feed(Shape shape) : shape_(std::move(shape)), shuffledKeys_(shuffledKeys(shape_.keys)) {}

Key Feed::key(std::size_t index) const {
  return shuffledKeys_[(index + draw(index / shape_.keys, kRotation, shape_.keys)) % shape_.keys];
}

Time Feed::time(std::size_t index) const {
  if (shape_.arrival == Arrival::kAllAtOneTime) return kStartMillis;
  const auto round = static_cast<Time>(index / shape_.keys);
  const auto jitter = static_cast<Time>(draw(index, kJitter, kRoundMillis / 2));
  if (shape_.arrival == Arrival::kNewestFirst) return kStartMillis - round * kRoundMillis + jitter;
  if (draw(index, kIsLate, 100) != 0) return kStartMillis + round * kRoundMillis + jitter;
  // Late rows fall in the second half of a round, each at a place that no other can take.
  const Time late = 1 + jitter % Time{kMostRoundsLate};
  return kStartMillis + (round - late) * kRoundMillis + kRoundMillis / 2 + late;
}

std::size_t Feed::cents(std::size_t index) const {
  return 1000 + draw(key(index), kBasePrice, 50'000) + draw(index, kPriceMove, 500);
}

double Feed::price(std::size_t index) const { return fromCents(cents(index)); }

Quote Feed::quote(std::size_t index) const {
  const std::size_t bid = cents(index);
  return {.time = time(index),
          .price = fromCents(bid),
          .ask = fromCents(bid + 1 + draw(index, kSpread, 10)),
          .size = static_cast<std::int32_t>(1 + draw(index, kSize, 1000)),
          .askSize = static_cast<std::int32_t>(1 + draw(index, kAskSize, 1000))};
}

Trade Feed::trade(std::size_t index) const {
  const std::size_t id = draw(index, kOrderId, std::numeric_limits<std::size_t>::max());
  return {.time = time(index),
          .price = price(index),
          .venue = kVenues[draw(index, kVenue, kVenues.size())],
          .orderId = fmt::format("order-{:016x}", id)};
}

void Feed::addTo(Digest& digest, std::size_t index) const {
  if (shape_.values == ValueType::kQuote) {
    digest.add(key(index), quote(index));
  } else {
    digest.add(key(index), trade(index));
  }
}

Batch Feed::batch(std::size_t first, std::size_t count) {
  if (shape_.values == ValueType::kQuote) {
    quotes_.clear();
    for (std::size_t i = first; i < first + count; ++i) quotes_.push_back({key(i), quote(i)});
    return Records<Quote>(quotes_);
  }
  trades_.clear();
  for (std::size_t i = first; i < first + count; ++i) trades_.push_back({key(i), trade(i)});
  return Records<Trade>(trades_);
}

}  // namespace bench
