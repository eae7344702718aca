#include "model.hpp"

#include <limits>

namespace bench::keys {
namespace {

/// Apart from the feed's.
enum ModelStream : unsigned { kOverwrittenKey = 300, kKeyJitter, kPadding };

constexpr std::uint64_t kGreatestNumber = std::numeric_limits<std::uint64_t>::max();

}  // namespace

UntypedModel::UntypedModel(const Load& load)
    : load_(load),
      values_({.keys = 1000}),
      firstRanks_(shuffledKeys(load.keys)),
      lastWrites_(load.keys) {
  for (std::size_t write = 0; write < load.writes(); ++write) {
    setLastWrite(rankWrittenBy(write), write);
  }
}

std::size_t UntypedModel::rankWrittenBy(std::size_t write) const {
  return write < load_.keys ? firstRanks_[write] : draw(write, kOverwrittenKey, load_.keys);
}

std::uint64_t UntypedModel::numberAt(std::size_t rank) const {
  const std::uint64_t share = kGreatestNumber / load_.keys;
  return rank * share + draw(rank, kKeyJitter, share - 1);
}

Tick UntypedModel::tick(std::size_t write) const {
  const Quote quote = values_.quote(write);
  return {quote.time, quote.price, quote.size, quote.askSize};
}

Trade UntypedModel::trade(std::size_t write) const {
  Trade padded = values_.trade(write);
  padded.orderId.reserve(padded.orderId.size() + load_.paddingBytes);
  const std::size_t words = load_.paddingBytes / sizeof(std::uint64_t);
  for (std::size_t n = 0; n < words; ++n) {
    const std::uint64_t word = draw(write * words + n, kPadding, kGreatestNumber);
    padded.orderId.append(reinterpret_cast<const char*>(&word), sizeof word);
  }
  return padded;
}

}  // namespace bench::keys
