#pragma once

#include <absl/strings/numbers.h>
#include <doctest/doctest.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

namespace rangeline::testing::model {

/// `usualCount` seeds from 1, unless `RANGELINE_SEED` names the first or `RANGELINE_SEEDS` how
/// many.
inline std::vector<std::uint64_t> seeds(std::uint64_t usualCount) {
  const auto setting = [](const char* name, std::uint64_t value) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment
    const char* text = std::getenv(name);
    if (text != nullptr)
      REQUIRE_MESSAGE(absl::SimpleAtoi(text, &value), std::string(name), " must be a number");
    return value;
  };
  std::vector<std::uint64_t> all(setting("RANGELINE_SEEDS", usualCount));
  std::uint64_t next = setting("RANGELINE_SEED", 1);
  for (std::uint64_t& seed : all) seed = next++;
  return all;
}

}  // namespace rangeline::testing::model
