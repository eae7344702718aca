#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "support/mirror_fixture.hpp"

// Searches a store for what should be gone.

namespace rangeline::testing {

/// Letters that do not compress, so that a search of the files would find them.
inline constexpr std::string_view kSecret = "qzXv7Kp2WmJ9rT4bYc8HdL3nFg6S";

/// The keys of the store's entries that hold `text`.
inline std::vector<std::string> entriesHolding(const Store& store, std::string_view text) {
  std::vector<std::string> keys;
  const auto entry = store.snapshot()->iterator();
  REQUIRE_OK(entry->seek(""));
  while (entry->valid()) {
    if (entry->key().find(text) != text.npos || entry->value().find(text) != text.npos)
      keys.emplace_back(entry->key());
    REQUIRE_OK(entry->next());
  }
  return keys;
}

/// The entries and the files that hold `text`.
inline std::vector<std::string> tracesOf(const MirrorFixture& fixture, std::string_view text) {
  std::vector<std::string> places = entriesHolding(*fixture.store(), text);
  if (fixture.folder() == nullptr) return places;
  for (const auto& file : std::filesystem::directory_iterator(*fixture.folder())) {
    std::ostringstream bytes;
    bytes << std::ifstream(file.path(), std::ios::binary).rdbuf();
    if (bytes.view().find(text) != text.npos) places.push_back(file.path().filename().string());
  }
  return places;
}

}  // namespace rangeline::testing
