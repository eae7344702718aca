#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace rangeline::detail {

static_assert(std::endian::native == std::endian::little,
              "rangeline supports little-endian machines only");

inline constexpr std::size_t kWordBytes = 8;
inline constexpr std::size_t kMaxVarintBytes = 10;
inline constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

[[gnu::always_inline]] inline std::uint64_t loadWord(const char* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, kWordBytes);
  return word;
}

/// The `Part` at `offset`, in the place that it has in a word of those bytes.
template <class Part>
[[gnu::always_inline]] inline std::uint64_t loadAt(const char* bytes, std::size_t offset) {
  Part part = 0;
  std::memcpy(&part, bytes + offset, sizeof(Part));
  return std::uint64_t{part} << (8 * offset);
}

/// The first 8 bytes, padded with zeros, as a number that orders as they do.
[[gnu::always_inline]] inline std::uint64_t leadingWord(std::string_view bytes) {
  if (bytes.size() >= kWordBytes) return __builtin_bswap64(loadWord(bytes.data()));
  // Loads that may overlap cover every length without a loop.
  const std::size_t size = bytes.size();
  if (size >= 4)
    return __builtin_bswap64(loadAt<std::uint32_t>(bytes.data(), 0) |
                             loadAt<std::uint32_t>(bytes.data(), size - 4));
  if (size == 0) return 0;
  return __builtin_bswap64(loadAt<std::uint8_t>(bytes.data(), 0) |
                           loadAt<std::uint8_t>(bytes.data(), size / 2) |
                           loadAt<std::uint8_t>(bytes.data(), size - 1));
}

/// The first `count` bytes, or all if there are fewer.
[[gnu::always_inline]] inline std::string_view firstBytes(std::string_view bytes,
                                                          std::size_t count) {
  return {bytes.data(), count < bytes.size() ? count : bytes.size()};
}

/// What follows those. Unlike `substr`, these two cannot throw, and so are always inlined.
[[gnu::always_inline]] inline std::string_view bytesAfter(std::string_view bytes,
                                                          std::size_t count) {
  const std::size_t skipped = firstBytes(bytes, count).size();
  return {bytes.data() + skipped, bytes.size() - skipped};
}

/// `compareBytes`, for two that have the same leading word.
[[gnu::noinline]] inline int compareLongBytes(std::string_view a, std::string_view b) {
  const std::size_t common = std::min(a.size(), b.size());
  if (common < kWordBytes || common > 4 * kWordBytes) return a.compare(b);
  for (std::size_t at = 0; at + kWordBytes < common;) {
    at = std::min(at + kWordBytes, common - kWordBytes);
    const std::uint64_t wordA = __builtin_bswap64(loadWord(a.data() + at));
    const std::uint64_t wordB = __builtin_bswap64(loadWord(b.data() + at));
    if (wordA != wordB) return wordA < wordB ? -1 : 1;
  }
  return static_cast<int>(a.size() > b.size()) - static_cast<int>(a.size() < b.size());
}

/// Compares as `a.compare(b)` does, with no function call for the usual short keys.
[[gnu::always_inline]] inline int compareBytes(std::string_view a, std::string_view b) {
  const std::uint64_t wordA = leadingWord(a);
  const std::uint64_t wordB = leadingWord(b);
  if (wordA != wordB) return wordA < wordB ? -1 : 1;
  return a.size() == b.size() && a.size() <= kWordBytes ? 0 : compareLongBytes(a, b);
}

inline void appendByte(std::string& out, unsigned byte) { out.push_back(static_cast<char>(byte)); }

/// Appends the low `width` bytes of `word`, least significant first.
inline void appendLittleEndian(std::string& out, std::uint64_t word,
                               std::size_t width = kWordBytes) {
  out.append(std::bit_cast<std::array<char, kWordBytes>>(word).data(), width);
}

/// Appends the low `width` bytes of `word`, most significant first.
inline void appendBigEndian(std::string& out, std::uint64_t word, std::size_t width = kWordBytes) {
  appendLittleEndian(out, __builtin_bswap64(word << (64 - 8 * width)), width);
}

// The `put` functions write to memory that has room, and return the end of what they wrote.

[[gnu::always_inline]] inline char* putVarint(char* out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) *out++ = static_cast<char>(number | 0x80);
  *out++ = static_cast<char>(number);
  return out;
}

inline char* putBigEndian(char* out, std::uint64_t word) {
  word = __builtin_bswap64(word);
  std::memcpy(out, &word, kWordBytes);
  return out + kWordBytes;
}

[[gnu::always_inline]] inline char* putBytes(char* out, std::string_view bytes) {
  const std::size_t size = bytes.size();
  // Two copies of a fixed size, which may overlap, spare the usual keys and rows a call.
  const auto copyEnds = [&](std::size_t part) __attribute__((always_inline)) {
    std::memcpy(out, bytes.data(), part);
    std::memcpy(out + size - part, bytes.data() + size - part, part);
  };
  if (size >= kWordBytes && size <= 4 * kWordBytes) {
    size < 2 * kWordBytes ? copyEnds(kWordBytes) : copyEnds(2 * kWordBytes);
  } else if (size > 0) {
    std::memcpy(out, bytes.data(), size);
  }
  return out + size;
}

[[gnu::always_inline]] inline char* putSized(char* out, std::string_view bytes) {
  return putBytes(putVarint(out, bytes.size()), bytes);
}

inline std::size_t varintBytes(std::uint64_t number) {
  return (static_cast<std::size_t>(std::bit_width(number | 1)) + 6) / 7;
}

inline std::size_t sizedBytes(std::string_view bytes) {
  return varintBytes(bytes.size()) + bytes.size();
}

[[gnu::noinline]] inline void appendVarint(std::string& out, std::uint64_t number) {
  if (number < 0x80) return out.push_back(static_cast<char>(number));
  std::array<char, kMaxVarintBytes> bytes{};
  out.append(bytes.data(),
             static_cast<std::size_t>(putVarint(bytes.data(), number) - bytes.data()));
}

/// Appends `bytes` after their length.
inline void appendSized(std::string& out, std::string_view bytes) {
  appendVarint(out, bytes.size());
  out.append(bytes);
}

/// Maps small magnitudes of either sign to small numbers, for varints.
inline std::uint64_t zigzag(std::int64_t number) {
  return (static_cast<std::uint64_t>(number) << 1) ^ static_cast<std::uint64_t>(number >> 63);
}

inline std::int64_t unzigzag(std::uint64_t number) {
  return static_cast<std::int64_t>((number >> 1) ^ (0 - (number & 1)));
}

/// Reads untrusted bytes. A read past the end yields zero or nothing and clears `ok()` for good, so
/// a parser checks once, before it acts on what it read.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool ok() const { return ok_; }
  /// True when every byte was read and no read failed.
  bool finished() const { return ok_ && rest_.empty(); }
  std::string_view rest() const { return rest_; }

  [[gnu::always_inline]] void fail() {
    ok_ = false;
    rest_.remove_prefix(rest_.size());
  }

  [[gnu::always_inline]] std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) [[unlikely]] {
      fail();
      return rest_;
    }
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::uint8_t byte() {
    const std::string_view taken = take(1);
    return taken.empty() ? 0 : static_cast<std::uint8_t>(taken[0]);
  }

  std::uint64_t bigEndian(std::size_t width = kWordBytes) {
    return leadingWord(take(width)) >> (64 - 8 * width);
  }

  std::uint64_t littleEndian(std::size_t width = kWordBytes) {
    return __builtin_bswap64(leadingWord(take(width)));
  }

  [[gnu::always_inline]] std::uint64_t varint() {
    const bool isShort = !rest_.empty() && static_cast<std::uint8_t>(rest_[0]) < 0x80;
    const Varint read =
        isShort ? Varint{static_cast<std::uint8_t>(rest_[0]), 1} : longVarint(rest_);
    take(read.bytes);
    return read.number;
  }

  [[gnu::always_inline]] std::string_view sized() { return take(varint()); }

  /// Reads a count of items that take a byte or more each, so it is safe to allocate by.
  std::size_t count() {
    const std::uint64_t items = varint();
    if (items <= rest_.size()) return items;
    fail();
    return 0;
  }

 private:
  struct Varint {
    std::uint64_t number;
    std::size_t bytes;  ///< more than there are, if it is cut short or too long
  };

  /// It takes no pointer to the reader, which can then stay in registers.
  [[gnu::noinline]] static Varint longVarint(std::string_view bytes) {
    const auto at = [&](std::size_t i) {
      return std::uint64_t{static_cast<std::uint8_t>(bytes[i])};
    };
    if (bytes.size() >= 2 && at(1) < 0x80) return {(at(0) & 0x7f) | at(1) << 7, 2};
    constexpr std::uint64_t kMoreBits = 0x8080'8080'8080'8080;
    const std::uint64_t word = __builtin_bswap64(leadingWord(bytes));
    // One that ends within a word needs no loop, whose length a processor could not predict.
    if (const std::uint64_t ends = ~word & kMoreBits; ends != 0) [[likely]] {
      std::uint64_t bits = word & (ends ^ (ends - 1)) & ~kMoreBits;
      bits = (bits & 0x007f'007f'007f'007f) | (bits & 0x7f00'7f00'7f00'7f00) >> 1;
      bits = (bits & 0x0000'3fff'0000'3fff) | (bits & 0x3fff'0000'3fff'0000) >> 2;
      return {(bits & 0x0fff'ffff) | (bits >> 32) << 28,
              static_cast<std::size_t>(std::countr_zero(ends)) / 8 + 1};
    }
    std::uint64_t number = 0;
    for (std::size_t i = 0; i < std::min(kMaxVarintBytes, bytes.size()); ++i) {
      number |= (at(i) & 0x7f) << (7 * i);
      if (at(i) < 0x80) return {number, i + 1};
    }
    return {0, bytes.size() + 1};
  }

  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace rangeline::detail
