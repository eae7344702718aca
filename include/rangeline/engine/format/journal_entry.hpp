#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/query/detail/progress.hpp"

// The bytes of the journal; see docs/file-format.md.

namespace rangeline::detail {

/// One record with all that the processors made of it, so that replaying it needs no host code.
struct JournalRecord {
  static constexpr unsigned kHasValue = 1;
  static constexpr unsigned kIsLatest = 2;  ///< it won the point index
  static constexpr unsigned kIsPurge = 4;
  static constexpr unsigned kIsLogged = 8;     ///< it has `previous` and `origin`
  static constexpr unsigned kIsRedacted = 16;  ///< a purge has left only its origin

  unsigned flags = 0;
  std::string_view key = {};
  std::string_view row = {};
  /// The point index's rank, then each range index's range value and id, each after its length.
  std::string_view effects = {};
  /// The key's entry in the point index, if it had one and that was looked up.
  std::string_view previous = {};
  std::string_view origin = {};  ///< a `RecordOrigin`, or empty

  bool has(unsigned flag) const { return (flags & flag) != 0; }

  void appendTo(std::string& out) const {
    const std::size_t start = out.size();
    out.resize(start + 1 + sizedBytes(key) +
               (has(kHasValue) ? sizedBytes(row) + sizedBytes(effects) : 0) +
               (has(kIsLogged) ? sizedBytes(previous) + sizedBytes(origin) : 0));
    out[start] = static_cast<char>(flags);
    char* next = putSized(&out[start + 1], key);
    if (has(kHasValue)) next = putSized(putSized(next, row), effects);
    if (has(kIsLogged)) putSized(putSized(next, previous), origin);
  }

  static JournalRecord read(ByteReader& in) {
    JournalRecord record{in.byte(), in.sized()};
    if (record.has(kHasValue)) {
      record.row = in.sized();
      record.effects = in.sized();
    }
    if (record.has(kIsLogged)) {
      record.previous = in.sized();
      record.origin = in.sized();
    }
    if (record.flags >= 2 * kIsRedacted) in.fail();
    return record;
  }
};

/// One commit: a batch of records, a step of sealing, or a change to the position.
struct JournalEntry {
  std::uint64_t layout = 0;
  std::uint64_t sequenceBefore = 0;
  std::uint64_t bytesBefore = 0;  ///< the size of all earlier entries
  std::uint64_t writesAfter = 0;
  std::optional<std::string_view> resetTopic = {};
  Offsets offsets = {};
  /// The first and last key, each after its length, of each span of keys whose tails were sealed.
  std::string_view sealed = {};
  std::uint64_t recordCount = 0;
  std::string_view records = {};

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

  std::string encode() const {
    constexpr std::size_t kUsualHeaderBytes = 64;
    std::string out;
    out.reserve(kUsualHeaderBytes + sealed.size() + records.size());
    for (const std::uint64_t number : {layout, sequenceBefore, bytesBefore, writesAfter})
      appendVarint(out, number);
    appendByte(out, resetTopic ? 1 : 0);
    if (resetTopic) appendSized(out, *resetTopic);
    offsets.appendTo(out);
    appendSized(out, sealed);
    appendVarint(out, recordCount);
    out.append(records);
    return out;
  }

  /// The entry points into `bytes`. Its records are checked only as they are read.
  static absl::StatusOr<JournalEntry> parse(std::string_view bytes) {
    ByteReader in(bytes);
    JournalEntry entry{in.varint(), in.varint(), in.varint(), in.varint()};
    if (in.byte() != 0) entry.resetTopic = in.sized();
    entry.offsets = Offsets::read(in);
    entry.sealed = in.sized();
    entry.recordCount = in.count();
    entry.records = in.rest();
    if (!in.ok()) return damaged("the journal");
    return entry;
  }
};

}  // namespace rangeline::detail
