#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/engine/format/journal_record.hpp"
#include "rangeline/engine/format/record_packing.hpp"
#include "rangeline/query/detail/progress.hpp"

// The bytes of the journal; see docs/file-format.md.

namespace rangeline::detail {

/// A batch of records or part of one, a step of sealing, or a change to the position.
struct JournalEntry {
  std::uint64_t layout = 0;
  std::uint64_t sequenceBefore = 0;
  std::uint64_t bytesBefore = 0;  ///< the size of all earlier entries
  std::uint64_t writesAfter = 0;
  std::optional<std::string_view> resetTopic = {};
  Offsets offsets = {};
  /// The first and last key, each after its length, of each span of keys whose tails were sealed.
  std::string_view sealed = {};
  /// The `StoredIndex::tail` that they are of. With none, they are of the point and range indexes.
  std::optional<std::uint64_t> sealedTail = {};
  std::uint64_t recordCount = 0;
  std::string_view records = {};
  std::shared_ptr<const std::string> unpacked = {};  ///< holds `records` if they were stored packed

  std::uint64_t sequenceAfter() const { return sequenceBefore + recordCount; }

  /// Visits each record, with its sequence number. Returns false if the records are damaged.
  bool forEachRecord(absl::FunctionRef<void(std::uint64_t, const JournalRecord&)> visit) const {
    ByteReader in(records);
    for (std::uint64_t n = 1; n <= recordCount; ++n) {
      const JournalRecord record = JournalRecord::read(in);
      if (!in.ok()) return false;
      visit(sequenceBefore + n, record);
    }
    return in.finished();
  }

  /// The size of the entry with its records unpacked, which is what the journal's limits count.
  std::size_t plainBytes() const { return encodeHeader(0, 0).size() + records.size(); }

  std::string encode() const { return std::move(encodeHeader(0, records.size()).append(records)); }

  /// The entry with its records packed, which needs `kPackedJournalFormat`.
  [[gnu::noinline]] std::string encode(RecordPacker& packer) const {
    std::string out = encodeHeader(kIsPacked, records.size() / 2);
    packer.append(out, records, recordCount);
    return out;
  }

  /// The entry points into `bytes`. Its records are checked only as they are read.
  static absl::StatusOr<JournalEntry> parse(std::string_view bytes) {
    ByteReader in(bytes);
    JournalEntry entry;
    const unsigned flags = entry.readHeader(in);
    entry.records = in.rest();
    if ((flags & kIsPacked) != 0) {
      entry.unpacked = std::make_shared<const std::string>(unpackRecords(in, entry.recordCount));
      entry.records = *entry.unpacked;
    }
    if (!in.ok() || entry.recordCount > entry.records.size()) return damaged("the journal");
    return entry;
  }

  /// Reads all but the records, and returns the flags. Bad bytes fail `in`.
  unsigned readHeader(ByteReader& in) {
    for (std::uint64_t* number : {&layout, &sequenceBefore, &bytesBefore, &writesAfter})
      *number = in.varint();
    const unsigned flags = in.byte();
    if (flags >= 2 * kNamesTail) in.fail();
    if ((flags & kResetsTopic) != 0) resetTopic = in.sized();
    offsets = Offsets::read(in);
    sealed = in.sized();
    if ((flags & kNamesTail) != 0) sealedTail = in.varint();
    recordCount = in.varint();
    return flags;
  }

 private:
  static constexpr unsigned kResetsTopic = 1;
  static constexpr unsigned kIsPacked = 2;
  static constexpr unsigned kNamesTail = 4;

  /// All but the records, with room for `moreBytes`.
  std::string encodeHeader(unsigned flags, std::size_t moreBytes) const {
    std::array<char, 4 * kMaxVarintBytes + 1> numbers;
    char* end = numbers.data();
    for (const std::uint64_t number : {layout, sequenceBefore, bytesBefore, writesAfter})
      end = putVarint(end, number);
    *end++ =
        static_cast<char>(flags | (resetTopic ? kResetsTopic : 0) | (sealedTail ? kNamesTail : 0));

    constexpr std::size_t kUsualOffsetBytes = 24;
    const auto numberBytes = static_cast<std::size_t>(end - numbers.data());
    std::string out;
    out.reserve(numberBytes + kWordBytes + kUsualOffsetBytes * offsets.all().size() +
                sealed.size() + moreBytes);
    out.append(numbers.data(), numberBytes);
    if (resetTopic) appendSized(out, *resetTopic);
    offsets.appendTo(out);
    appendSized(out, sealed);
    if (sealedTail) appendVarint(out, *sealedTail);
    appendVarint(out, recordCount);
    return out;
  }
};

}  // namespace rangeline::detail
