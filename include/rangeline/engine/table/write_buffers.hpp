#pragma once

#include <cstddef>
#include <string>

namespace rangeline::detail {

/// Buffers that are kept from one write to the next, so that a small write allocates little.
struct WriteBuffers {
  std::string records;
  std::string key;
  std::string row;
  std::string effects;
  std::string field;
  std::string origin;
  std::string moves;
  std::string previous;

  std::size_t capacity() const {
    return records.capacity() + key.capacity() + row.capacity() + effects.capacity() +
           field.capacity() + origin.capacity() + moves.capacity() + previous.capacity();
  }
};

}  // namespace rangeline::detail
