#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "rangeline/base/detail/bytes.hpp"

namespace rangeline::detail {

/// LevelDB's log format: blocks of records, each after a checksum, a length and a type. A record
/// that does not fit its block is split into pieces.
struct LevelDbLog {
  static constexpr std::size_t kBlockBytes = 32768;
  static constexpr std::size_t kHeaderBytes = 7;
  enum Type : char { kWholeRecord = 1, kFirstPiece, kMiddlePiece, kLastPiece };

  enum class Checksums : bool { kSkip, kVerify };

  /// How far a log could be read.
  struct Extent {
    std::size_t bytes = 0;   ///< up to the end of the last whole record
    bool isDamaged = false;  ///< false if it merely ends, even within a record or in zeros
  };

  /// CRC-32C, masked as LevelDB stores it.
  static std::uint32_t checksum(std::string_view bytes) {
    static constexpr auto kOfByte = [] {
      std::array<std::uint32_t, 256> table{};
      for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; ++bit)
          table[byte] = (table[byte] >> 1) ^ ((table[byte] & 1) * 0x82f63b78U);
      }
      return table;
    }();
    std::uint32_t crc = ~0U;
    for (const unsigned char byte : bytes) crc = (crc >> 8) ^ kOfByte[(crc ^ byte) & 0xff];
    return (~crc >> 15 | ~crc << 17) + 0xa282ead8U;
  }

  /// Visits the records up to the first that is not whole.
  static Extent read(std::string_view log, Checksums checksums,
                     absl::FunctionRef<void(std::string_view)> visit) {
    std::string record;
    std::size_t wholeBytes = 0;
    bool isSplit = false;
    for (std::size_t at = 0;;) {
      if (roomAt(at) < kHeaderBytes) at += roomAt(at);
      // LevelDB takes zeros for the end of a block.
      if (log.find_first_not_of('\0', at) >= at + kHeaderBytes)
        return {wholeBytes, log.find_first_not_of('\0', at + roomAt(at)) != std::string_view::npos};
      ByteReader in(log.substr(at, roomAt(at)));
      const std::uint64_t sum = in.littleEndian(4);
      const std::string_view typed = in.take(in.littleEndian(2) + 1);
      if (!in.ok()) return {wholeBytes, log.size() > at + roomAt(at)};
      const char type = typed[0];
      const bool isInTurn = isSplit ? type == kMiddlePiece || type == kLastPiece
                                    : type == kWholeRecord || type == kFirstPiece;
      if (!isInTurn || (checksums == Checksums::kVerify && checksum(typed) != sum))
        return {wholeBytes, true};
      at += kHeaderBytes + typed.size() - 1;
      record.append(typed.substr(1));
      isSplit = type == kFirstPiece || type == kMiddlePiece;
      if (isSplit) continue;
      visit(record);
      record.clear();
      wholeBytes = at;
    }
  }

  /// False if a failed write has left part of a record at the end.
  static bool endsWithRecord(std::string_view log) {
    return !log.empty() &&
           read(log, Checksums::kSkip, [](std::string_view /*record*/) {}).bytes == log.size();
  }

  /// The bytes that add a short `record` to a log of `logBytes`.
  static std::string frame(std::string_view record, std::size_t logBytes) {
    std::string bytes;
    if (roomAt(logBytes) < kHeaderBytes) bytes.resize(roomAt(logBytes));
    const std::size_t room = roomAt(logBytes + bytes.size()) - kHeaderBytes;
    if (record.size() <= room) return bytes + piece(kWholeRecord, record);
    return bytes + piece(kFirstPiece, record.substr(0, room)) +
           piece(kLastPiece, record.substr(room));
  }

 private:
  static std::size_t roomAt(std::size_t offset) { return kBlockBytes - offset % kBlockBytes; }

  static std::string piece(Type type, std::string_view part) {
    const std::string typed = std::string(1, type).append(part);
    std::string bytes;
    appendLittleEndian(bytes, checksum(typed), 4);
    appendLittleEndian(bytes, part.size(), 2);
    return bytes + typed;
  }
};

}  // namespace rangeline::detail
