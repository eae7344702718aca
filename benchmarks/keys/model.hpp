#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "../harness/meters.hpp"
#include "../harness/suite.hpp"
#include "../workload/feed.hpp"
#include "key_types.hpp"

namespace bench::keys {

/// Every key is written once in random order, and then some are overwritten at random.
struct Load {
  std::size_t keys = 1'000'000;
  std::size_t overwrites = keys;
  std::size_t batchRows = 1000;
  std::size_t paddingBytes = 0;  ///< random bytes that are added to a `Trade`'s id

  std::size_t writes() const { return keys + overwrites; }
  Load scaled(const Settings& settings) const {
    return {settings.scaled(keys), settings.scaled(overwrites), batchRows, paddingBytes};
  }
};

/// What a table holds after a load, in two numbers a key and without sorting. A key is worked out
/// from its *rank*, which is its place in key order, and a value from the number of its write.
class UntypedModel {
 public:
  explicit UntypedModel(const Load& load);

  const Load& load() const { return load_; }

  /// The key that a write goes to. Writes past the load are further overwrites.
  std::size_t rankWrittenBy(std::size_t write) const;
  std::size_t lastWriteTo(std::size_t rank) const { return lastWrites_[rank]; }

  /// Makes the model as if `write` were the last to that key.
  void setLastWrite(std::size_t rank, std::size_t write) { lastWrites_[rank] = write; }

 protected:
  /// Rises with the rank, by at least 2. Each falls at random in its own share of the 64 bits.
  std::uint64_t numberAt(std::size_t rank) const;
  Tick tick(std::size_t write) const;
  Trade trade(std::size_t write) const;

 private:
  Load load_;
  Feed values_;
  std::vector<Key> firstRanks_;
  std::vector<std::size_t> lastWrites_;
};

template <class K, class V>
class Model : public UntypedModel {
 public:
  using Record = rangeline::Record<K, V>;
  using UntypedModel::UntypedModel;

  K keyAt(std::size_t rank) const { return keyOf(numberAt(rank)); }
  /// Lies between that key and the next.
  K absentKeyAfter(std::size_t rank) const { return keyOf(numberAt(rank) + 1); }
  V valueAt(std::size_t rank) const { return valueOf(lastWriteTo(rank)); }
  Record recordOf(std::size_t write) const { return {keyAt(rankWrittenBy(write)), valueOf(write)}; }

  /// Of `rows` keys from the rank `first` up, read in either direction.
  Digest digest(std::size_t first, std::size_t rows, bool descends = false) const {
    Digest answer;
    for (std::size_t n = 0; n < rows; ++n) {
      const std::size_t rank = first + (descends ? rows - 1 - n : n);
      answer.add(wordOf(keyAt(rank)), valueAt(rank));
    }
    return answer;
  }

  double sum() const {
    double total = 0;
    for (std::size_t rank = 0; rank < load().keys; ++rank) total += valueAt(rank).price;
    return total;
  }

  /// Passes the load to `write` in batches, timing only that. `pause` is called now and then.
  template <class Write>
  Measurement ingest(const Write& write, const std::function<void()>& pause = [] {}) const {
    constexpr std::size_t kBatchesBetweenPauses = 250;
    Measurement total{.items = load().writes()};
    std::vector<Record> batch;
    for (std::size_t next = 0, batches = 0; next < total.items; ++batches) {
      const std::size_t end = std::min(next + load().batchRows, total.items);
      for (batch.clear(); next < end; ++next) batch.push_back(recordOf(next));
      total.seconds += secondsFor([&] { write(batch); });
      if (batches % kBatchesBetweenPauses == 0) pause();
    }
    return total;
  }

 private:
  /// Keeps the order of the numbers.
  static K keyOf(std::uint64_t number) {
    if constexpr (std::same_as<K, std::string>) {
      return fmt::format("{:0{}x}", number, kStringKeyBytes);
    } else if constexpr (std::same_as<K, TupleKey>) {
      constexpr int kSecondBits = 54;  // That leaves 1,024 values of the first part.
      return {static_cast<std::int32_t>(number >> kSecondBits),
              static_cast<std::int64_t>(number % (std::uint64_t{1} << kSecondBits))};
    } else {
      return static_cast<Key>(number - (std::uint64_t{1} << 63));
    }
  }

  V valueOf(std::size_t write) const {
    if constexpr (std::same_as<V, Trade>) {
      return trade(write);
    } else {
      return tick(write);
    }
  }
};

}  // namespace bench::keys
