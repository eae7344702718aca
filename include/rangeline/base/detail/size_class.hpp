#pragma once

#include <bit>
#include <cstddef>

namespace rangeline::detail {

/// Rounds the size of an allocation up, by at most an eighth. With few distinct sizes, freed blocks
/// fit later requests, and malloc need not search for one and split it.
inline std::size_t sizeClassOf(std::size_t bytes) {
  const std::size_t step = std::bit_floor(bytes | 64) / 8;
  return (bytes + step - 1) & ~(step - 1);
}

}  // namespace rangeline::detail
