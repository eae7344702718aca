#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/rows/run.hpp"

// A key's sealed history is a chain of chunks. Each covers the places in (low, high], and is stored
// under the key and its high fence. The first has no low fence and the last, the open chunk, no
// high one. A chunk with neither may also hold the whole, short histories of the keys before its
// own, which are its packed keys. So one seek finds the chunk of any key and place.

namespace rangeline::detail {

using Fence = std::optional<PlaceView>;
inline constexpr Fence kNoFence = std::nullopt;

inline constexpr std::size_t kMaxChunkRows = std::size_t{1} << 16;

/// A chunk is cut once its strings take this much, however few its rows.
inline constexpr std::size_t kChunkDataBytes = std::size_t{32} << 10;

inline void appendChunkKey(std::string& out, std::string_view key, const Fence& high) {
  out.append(key);
  appendByte(out, high ? 0 : 1);
  if (high) appendPlace(out, *high);
}

/// A key whose rows lie in a later key's chunk.
struct PackedKey {
  std::string_view key;
  std::uint64_t rows = 0;

  void appendTo(std::string& out) const {
    const std::size_t start = out.size();
    out.resize(start + sizedBytes(key) + varintBytes(rows));
    putVarint(putSized(&out[start], key), rows);
  }
  static PackedKey read(ByteReader& in) { return {in.sized(), in.varint()}; }
};

struct ChunkHeader {
  static constexpr unsigned kPackedEncoding = 0;

  std::uint64_t layout = 0;
  std::uint64_t keyBytes = 0;  ///< how much of the chunk's key is the record's key
  Fence low = {};
  std::uint64_t rows = 0;  ///< counts the packed keys' rows too, which come first
  std::uint64_t packedKeyCount = 0;
  std::string_view packedKeys = {};
  std::string_view totals = {};  ///< see `RunTotals`

  void appendTo(std::string& out) const {
    appendByte(out, kPackedEncoding);
    appendVarint(out, layout);
    appendVarint(out, keyBytes);
    appendVarint(out, low ? 2 * kWordBytes + low->rest.size() : 0);
    if (low) appendPlace(out, *low);
    appendVarint(out, rows);
    appendVarint(out, packedKeyCount);
    appendSized(out, packedKeys);
    appendSized(out, totals);
  }

  static ChunkHeader read(ByteReader& in) {
    const unsigned encoding = in.byte();
    ChunkHeader header{in.varint(), in.varint()};
    const std::string_view low = in.sized();
    header.low = readPlace(low);
    header.rows = in.varint();
    header.packedKeyCount = in.count();
    header.packedKeys = in.sized();
    header.totals = in.sized();
    if (encoding != kPackedEncoding || (!low.empty() && !header.low) ||
        header.rows > kMaxChunkRows || header.packedKeyCount > header.rows)
      in.fail();
    return header;
  }
};

}  // namespace rangeline::detail
