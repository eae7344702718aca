#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <tuple>

#include "../workload/records.hpp"

// A key is a `Key`, a `std::string` of `kStringKeyBytes` or a `TupleKey`.

namespace bench::keys {

inline constexpr std::size_t kStringKeyBytes = 16;

using TupleKey = std::tuple<std::int32_t, std::int64_t>;

/// Stands for a key in a `Digest`. It depends on the whole key.
inline Key wordOf(Key key) { return key; }

inline Key wordOf(std::string_view key) {
  std::array<std::uint64_t, 2> halves{};
  if (key.size() == sizeof halves) std::memcpy(halves.data(), key.data(), sizeof halves);
  return static_cast<Key>(halves[0] + std::rotl(halves[1], 29));
}

inline Key wordOf(const TupleKey& key) { return Key{std::get<0>(key)} << 32 ^ std::get<1>(key); }

/// Of a range of pairs of key and value.
template <class Rows>
Digest digestOf(Rows&& rows) {
  Digest digest;
  for (const auto& [key, value] : rows) digest.add(wordOf(key), value);
  return digest;
}

}  // namespace bench::keys
