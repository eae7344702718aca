#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>

namespace rangeline::testing {

/// Bytes that do not compress, and that depend on `seed` alone.
inline std::string noiseOf(std::uint64_t seed, std::size_t bytes) {
  std::mt19937_64 random(seed);
  std::string noise(bytes, '\0');
  for (char& byte : noise) byte = static_cast<char>(random());
  return noise;
}

}  // namespace rangeline::testing
