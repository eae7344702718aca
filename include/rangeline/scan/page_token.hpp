#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/scan/scan.hpp"
#include "rangeline/scan/token.hpp"

namespace rangeline::detail {

/// A hash of the mirror, index and order that a page token belongs to.
RANGELINE_DETAIL_LINKAGE std::uint64_t pageOwner(std::string_view mirror, const QueryShape& shape);

/// The token that resumes after `mark`, or at the beginning if there is no mark.
RANGELINE_DETAIL_LINKAGE std::string encodePageToken(std::uint64_t owner,
                                                     const std::optional<Mark>& mark);

/// The shape that gives the same rows in the exactly reversed order.
RANGELINE_DETAIL_LINKAGE QueryShape reversed(QueryShape shape);

/// Moves a mark of the reversed order to the other side of its row, which `scan` then gives first.
RANGELINE_DETAIL_LINKAGE void turnAround(Mark& mark, const Scan& scan);

/// Has `scan` go on from the place of a token, which is of its own order or of the reversed one. It
/// gives the scan an empty list of keys if nothing lies that way.
RANGELINE_DETAIL_LINKAGE absl::Status resumeFrom(std::string_view token, std::string_view mirror,
                                                 Scan& scan);

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/scan/page_token_definitions.hpp"
#endif
