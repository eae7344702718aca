#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "../../engines/binary_row.hpp"
#include "engine.hpp"

namespace bench::keys {

/// Keys as bytes that sort as they do.
template <class K>
struct KeyBytes;

template <>
struct KeyBytes<Key> {
  static auto encode(Key key) {
    std::array<char, sizeof key> bytes;
    storeOrdered(key, bytes.data());
    return bytes;
  }
  static Key decode(std::string_view bytes) { return loadOrdered<Key>(bytes.data()); }
};

/// A string is read in place.
template <>
struct KeyBytes<std::string> {
  static std::string_view encode(const std::string& key) { return key; }
  static std::string_view decode(std::string_view bytes) { return bytes; }
};

template <>
struct KeyBytes<TupleKey> {
  static constexpr std::size_t kSecond = sizeof(std::int32_t);

  static auto encode(const TupleKey& key) {
    std::array<char, kSecond + sizeof(std::int64_t)> bytes;
    storeOrdered(std::get<0>(key), bytes.data());
    storeOrdered(std::get<1>(key), &bytes[kSecond]);
    return bytes;
  }
  static TupleKey decode(std::string_view bytes) {
    return {loadOrdered<std::int32_t>(bytes.data()), loadOrdered<std::int64_t>(&bytes[kSecond])};
  }
};

template <class Bytes>
std::string_view viewOf(const Bytes& bytes) {
  return {bytes.data(), bytes.size()};
}

/// One entry for each key in a store of ordered bytes. A `Store` is opened on a folder, and has
/// these calls, in which keys and rows are string views:
///
///     write(fill)           commits as one all that `fill(put)` passes to `put(key, row)`
///     get(key, visit)       calls `visit(row)` if the key is there
///     ascend(from, visit)   calls `visit(key, row)` while it returns true; from "", for all keys
///     descend(from, visit)  the same, downwards from the last key at or before `from`
template <class Store, class K, class V>
class RowEngine final : public Engine<K, V> {
 public:
  explicit RowEngine(const std::filesystem::path& folder) : store_(folder) {}

  void write(std::span<const rangeline::Record<K, V>> batch) override {
    store_.write([&](const auto& putRow) {
      for (const auto& record : batch) encode(record.key, *record.value, putRow);
    });
  }

  void put(const K& key, const V& value) override {
    store_.write([&](const auto& putRow) { encode(key, value, putRow); });
  }

  Digest get(const K& key) override {
    Digest digest;
    store_.get(viewOf(Bytes::encode(key)), [&](std::string_view row) { add(key, row, digest); });
    return digest;
  }

  Digest range(const K& lower, const K& upper) override {
    Digest digest;
    store_.ascend(viewOf(Bytes::encode(lower)),
                  addWhile([&](const auto& key) { return key <= upper; }, digest));
    return digest;
  }

  Digest rangeDown(const K& lower, const K& upper) override {
    Digest digest;
    store_.descend(viewOf(Bytes::encode(upper)),
                   addWhile([&](const auto& key) { return key >= lower; }, digest));
    return digest;
  }

  Digest scan() override {
    Digest digest;
    store_.ascend("", addWhile([](const auto& /*key*/) { return true; }, digest));
    return digest;
  }

  double sum() override {
    double total = 0;
    store_.ascend("", [&](std::string_view /*key*/, std::string_view row) {
      total += priceOf(row.data());
      return true;
    });
    return total;
  }

 private:
  using Bytes = KeyBytes<K>;

  void encode(const K& key, const V& value, const auto& putRow) {
    putRow(viewOf(Bytes::encode(key)), encodeRow(value, buffer_));
  }

  void add(const auto& key, std::string_view row, Digest& digest) {
    decodeRow(row, value_);
    digest.add(wordOf(key), value_);
  }

  /// A visitor that digests rows, and stops at the first key that is not wanted.
  auto addWhile(auto isWanted, Digest& digest) {
    return [this, isWanted, &digest](std::string_view keyBytes, std::string_view row) {
      const auto key = Bytes::decode(keyBytes);
      if (!isWanted(key)) return false;
      add(key, row, digest);
      return true;
    };
  }

  Store store_;
  std::string buffer_;
  V value_;
};

}  // namespace bench::keys
