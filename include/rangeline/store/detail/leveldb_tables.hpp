#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rangeline::detail {

/// One of LevelDB's table files.
struct LevelDbTable {
  std::uint64_t number = 0;  ///< grows with each file written; moving down a level keeps it
  int level = 0;
  /// LevelDB prints keys ambiguously, so one that holds text such as `\x00` may be misread.
  std::string firstKey;
  std::string lastKey;

  bool operator==(const LevelDbTable&) const = default;
};

/// Undoes LevelDB's `\xNN` for bytes that are not printable.
inline std::string unescapeLevelDbKey(std::string_view text) {
  std::string key;
  while (!text.empty()) {
    unsigned char byte = 0;
    const char* start = text.data();
    const bool escaped = text.size() >= 4 && text.starts_with("\\x") &&
                         std::from_chars(start + 2, start + 4, byte, 16).ptr == start + 4 &&
                         (byte < ' ' || byte > '~');
    key.push_back(escaped ? static_cast<char>(byte) : text[0]);
    text.remove_prefix(escaped ? 4 : 1);
  }
  return key;
}

/// Reads the `leveldb.sstables` property. After each `--- level 1 ---` it has a line for each file:
/// ` 17:1234['first' @ 5 : 1 .. 'last' @ 7 : 1]`.
[[gnu::cold]] inline std::vector<LevelDbTable> parseLevelDbTables(std::string_view text) {
  std::vector<LevelDbTable> tables;
  int level = -1;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    const auto takeUntil = [&line](std::string_view mark) {
      const std::string_view taken = line.substr(0, line.find(mark));
      line.remove_prefix(std::min(line.size(), taken.size() + mark.size()));
      return taken;
    };
    if (!takeUntil(" ").empty()) {
      ++level;
      continue;
    }
    LevelDbTable& table = tables.emplace_back();
    table.level = level;
    const std::string_view number = takeUntil("['");
    std::from_chars(number.data(), number.data() + number.size(), table.number);
    table.firstKey = unescapeLevelDbKey(takeUntil("' @ "));
    takeUntil(" .. '");
    table.lastKey = unescapeLevelDbKey(line.substr(0, line.rfind("' @ ")));
  }
  return tables;
}

}  // namespace rangeline::detail
