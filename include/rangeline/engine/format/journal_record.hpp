#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include <cstdint>
#include "rangeline/base/detail/bytes.hpp"

namespace rangeline::detail {

/// One record with all that the processors made of it, so that replaying it needs no host code.
struct JournalRecord {
  static constexpr unsigned kHasValue = 1;
  static constexpr unsigned kIsLatest = 2;  ///< it won the point index
  static constexpr unsigned kIsPurge = 4;
  static constexpr unsigned kIsLogged = 8;  ///< it has `previous` and `origin`
  static constexpr unsigned kIsRedacted =
      16;  ///< a purge has left its origin, and any `LostDelete`
  /// Its effects are a rank alone, which is the time of the delete in the versioned index.
  static constexpr unsigned kIsTimedDelete = 32;
  /// Its effects are a rank and a `RetractedRow`. Any value is that of an older row, which becomes
  /// the current one and joins no range index.
  static constexpr unsigned kIsRetraction = 64;
  /// Its effects start with what it moves in the secondary indexes.
  static constexpr unsigned kHasMoves = 128;
  static constexpr unsigned kHasEffects = kHasValue | kIsTimedDelete | kIsRetraction | kHasMoves;

  unsigned flags = 0;
  std::string_view key = {};
  std::string_view row = {};
  /// What the indexes took from it, which only `Edit` reads.
  std::string_view effects = {};
  /// The key's `CurrentRow`, encoded, if it had one and a reader of changes needs it.
  std::string_view previous = {};
  std::string_view origin = {};  ///< a `RecordOrigin`, or empty

  bool has(unsigned flag) const { return (flags & flag) != 0; }

  [[gnu::flatten]] void appendTo(std::string& out) const {
    // Most records are short, and are put together here, so that `out` grows only once.
    std::array<char, 256> room;
    const std::size_t most = 1 + 5 * kMaxVarintBytes + key.size() + row.size() + effects.size() +
                             previous.size() + origin.size();
    if (most <= room.size())
      return void(
          out.append(room.data(), static_cast<std::size_t>(put(room.data()) - room.data())));
    const std::size_t start = out.size();
    out.resize(start + most);
    out.resize(static_cast<std::size_t>(put(&out[start]) - out.data()));
  }

  char* put(char* out) const {
    *out++ = static_cast<char>(flags);
    out = putSized(out, key);
    if (has(kHasValue)) out = putSized(out, row);
    if (has(kHasEffects)) out = putSized(out, effects);
    return has(kIsLogged) ? putSized(putSized(out, previous), origin) : out;
  }

  [[gnu::always_inline]] static JournalRecord read(ByteReader& in) {
    const unsigned flags = in.byte();

    const auto part = [&](unsigned flag) __attribute__((always_inline)) {
      return (flags & flag) != 0 ? in.sized() : std::string_view();
    };
    return {flags,           in.sized(),     part(kHasValue), part(kHasEffects),
            part(kIsLogged), part(kIsLogged)};
  }
};

/// What a purge leaves, as `previous`, of a record that deleted its key's value. A subscriber that
/// has read as far as `since`, and not as far as that record, may hold the key for good.
struct LostDelete {
  std::uint64_t since = 0;  ///< the record that gave the key a value, or 1 if that is not kept
  std::uint64_t purge = 0;  ///< counts the mirror's purges, from 1

  void appendTo(std::string& out) const {
    appendVarint(out, since);
    appendVarint(out, purge);
  }

  /// Whether `record` is one, of a later purge than `knownPurges`, to a subscriber at `sequence`.
  static bool isMissed(const JournalRecord& record, std::uint64_t sequence,
                       std::uint64_t knownPurges) {
    if (!record.has(JournalRecord::kIsRedacted) || record.previous.empty()) return false;
    ByteReader in(record.previous);
    const LostDelete lost{in.varint(), in.varint()};
    return lost.since <= sequence && lost.purge > knownPurges;
  }
};

/// What a retraction removes from one range index. Its effects have one for each.
struct RetractedRow {
  std::string_view range;  ///< empty if the index has no such row
  std::uint64_t sequence = 0;
  /// Whether the earlier rows go too. They are trimmed, and must not come into force again.
  bool isBelowCutoff = false;

  void appendTo(std::string& out) const {
    appendSized(out, range);
    appendVarint(out, sequence);
    appendByte(out, isBelowCutoff ? 1 : 0);
  }

  static RetractedRow read(ByteReader& in) { return {in.sized(), in.varint(), in.byte() != 0}; }
};

}  // namespace rangeline::detail
