#pragma once

#include <absl/status/statusor.h>
#include <fmt/format.h>

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/query/detail/arguments.hpp"
#include "rangeline/query/detail/progress.hpp"
#include "rangeline/query/detail/text/text_scanning.hpp"
#include "rangeline/query/record.hpp"
#include "rangeline/scan/token.hpp"

namespace rangeline {

/// How far a mirror has got: the last offset applied of each partition, and a count of its own
/// writes. An immutable value.
class Position {
 public:
  /// The position before anything.
  Position() = default;

  /// The last offset applied in a partition, if any was. A consumer resumes at one more.
  RANGELINE_DETAIL_LINKAGE std::optional<std::int64_t> offset(std::string_view topic,
                                                              std::int32_t partition) const;

  /// Every partition's last offset, in order of topic and partition.
  std::vector<Origin> offsets() const { return progress_.offsets.all(); }

  /// The count of writes. It grows by one for each record applied, with or without an origin, and
  /// for each other change to the data. In a merged position, the total over its mirrors.
  RANGELINE_DETAIL_LINKAGE std::uint64_t writes() const;

  /// This position, raised to at least `offset` in one partition.
  [[nodiscard]] RANGELINE_DETAIL_LINKAGE Position withOffset(std::string topic,
                                                             std::int32_t partition,
                                                             std::int64_t offset) const;

  /// The position that has the greater of this and `other` in each partition and mirror.
  [[nodiscard]] RANGELINE_DETAIL_LINKAGE Position mergedWith(const Position& other) const;

  /// URL-safe text that `fromToken` reads back, in this or another process.
  RANGELINE_DETAIL_LINKAGE std::string token() const;

  /// Reads what `token` wrote. A missing or blank token is the position before anything. A damaged
  /// one is `InvalidArgument`.
  RANGELINE_DETAIL_LINKAGE static absl::StatusOr<Position> fromToken(detail::OptionalText token);

  friend bool operator==(const Position&, const Position&) = default;

  /// Prints as fmt does, for a stream or a test framework.
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const Position& item) {
    return detail::print(out, item);
  }

 private:
  friend struct detail::Access;

  explicit Position(detail::Progress progress) : progress_(std::move(progress)) {}
  const detail::Progress& internals() const { return progress_; }

  detail::Progress progress_;
};

namespace detail {

/// The text that fmt prints.
RANGELINE_DETAIL_LINKAGE std::string describe(const Position& position);

}  // namespace detail
}  // namespace rangeline

/// Prints as `{"orders"/0: 7, "orders"/1: 3, 12 writes}`.
template <>
struct fmt::formatter<rangeline::Position> : rangeline::detail::TextFormatter {
  auto format(const rangeline::Position& position, auto& context) const {
    return write(rangeline::detail::describe(position), context);
  }
};

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/query/detail/position_definitions.hpp"
#endif
