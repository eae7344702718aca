#pragma once

#include <cstdint>
#include <limits>

namespace rangeline {

/// The limits of a mirror's changelog. Pass one to `Mirror::open` to keep the mirror's latest
/// changes, for subscriptions that start in the past, resume or fall behind. Each write then also
/// reads and stores the key's previous value, which counts towards the limit on a batch.
///
/// Both limits apply, and may differ from one opening to the next. Once a mirror has a changelog,
/// it opens without one only by `Migration::dropChangelog`.
struct Changelog {
  /// The bytes to keep, counted before compression. A batch is kept while any of it is within this.
  std::uint64_t maxBytes = std::uint64_t{64} << 20;
  /// The number of changes to keep.
  std::uint64_t maxChanges = std::numeric_limits<std::uint64_t>::max();
};

}  // namespace rangeline
