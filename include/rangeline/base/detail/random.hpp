#pragma once

#include <cstdint>
#include <random>

namespace rangeline::detail {

/// A random number, for identities that must differ between processes. Too slow to call for each
/// request.
inline std::uint64_t randomWord() {
  std::random_device device;
  return std::uint64_t{device()} << 32 | device();
}

}  // namespace rangeline::detail
