#pragma once

#include <cstddef>

namespace rangeline::detail {

/// The sizes of LevelDB's memtable and of its table files. Tests lower them, to reach its deeper
/// levels with little data.
struct LevelDbSizes {
  std::size_t writeBufferBytes = std::size_t{16} << 20;
  std::size_t tableBytes = std::size_t{8} << 20;
};

}  // namespace rangeline::detail
