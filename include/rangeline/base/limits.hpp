#pragma once

#include <cstddef>

namespace rangeline {

// Past a limit a call fails with `InvalidArgument` and writes nothing.

/// The most bytes in an encoded key or indexed value.
inline constexpr std::size_t kMaxKeyBytes = std::size_t{64} << 10;
/// The most bytes in an encoded value.
inline constexpr std::size_t kMaxValueBytes = std::size_t{64} << 20;
/// The most bytes in an encoded batch.
inline constexpr std::size_t kMaxBatchBytes = std::size_t{256} << 20;
/// The most bytes in a page, position or resume token.
inline constexpr std::size_t kMaxTokenBytes = std::size_t{1} << 20;

}  // namespace rangeline
