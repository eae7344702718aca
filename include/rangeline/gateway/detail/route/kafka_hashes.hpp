#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/codec/detail/type_kinds.hpp"

namespace rangeline::detail {

/// MurmurHash2 with Kafka's seed.
inline std::uint32_t murmur2(std::string_view bytes) {
  constexpr std::uint32_t kSeed = 0x9747b28c;
  constexpr std::uint32_t kMultiplier = 0x5bd1e995;
  std::uint32_t hash = kSeed ^ static_cast<std::uint32_t>(bytes.size());
  ByteReader in(bytes);
  while (in.rest().size() >= 4) {
    const auto word = static_cast<std::uint32_t>(in.littleEndian(4)) * kMultiplier;
    hash = (hash * kMultiplier) ^ ((word ^ (word >> 24)) * kMultiplier);
  }
  if (!in.rest().empty())
    hash = (hash ^ static_cast<std::uint32_t>(in.littleEndian(in.rest().size()))) * kMultiplier;
  hash = (hash ^ (hash >> 13)) * kMultiplier;
  return hash ^ (hash >> 15);
}

/// The CRC-32 of zlib. abseil has only CRC-32C.
inline std::uint32_t crc32(std::string_view bytes) {
  constexpr std::uint32_t kPolynomial = 0xedb88320;
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * kPolynomial);
  }
  return ~crc;
}

/// What Kafka's own serializers write: integers in big-endian two's complement, text and bytes as
/// they are.
struct KafkaSerde {
  template <class K>
    requires Integer<K> || ByteString<K> || ByteArray<K>
  std::string operator()(const K& key) const {
    if constexpr (Integer<K>) {
      std::string bytes;
      appendBigEndian(bytes, static_cast<std::uint64_t>(key), sizeof(K));
      return bytes;
    } else {
      return std::string(bytesOf(key));
    }
  }
};

}  // namespace rangeline::detail
