#pragma once

// The part of windows and groups that needs none of the host's types. Like the engine, it is
// compiled once with RANGELINE_SEPARATE_COMPILATION. fold_definitions.hpp holds the bodies.

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/derive/detail/fold_totals.hpp"
#include "rangeline/engine/boundary/fold.hpp"

namespace rangeline::detail {

RANGELINE_DETAIL_BEGIN_MODE

/// The windows of `spec` on an index, or why they do not suit it.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<WindowRule> resolveWindows(const WindowSpec& spec,
                                                                   const RangeScale& scale);

/// See `FoldDeclaration::describeOn`. Here and below, `windows` is null for groups.
RANGELINE_DETAIL_LINKAGE absl::Status describeFold(const WindowPlan* windows,
                                                   const TableSpec& source, const TableInfo& target,
                                                   IndexSpec& spec);

/// See `FoldDeclaration::start`. The fold has the `name` of its target, which must outlive it.
RANGELINE_DETAIL_LINKAGE std::unique_ptr<FoldWriter> startFold(
    const WindowPlan* windows, std::string_view name, PendingTable& source, PendingTable& target,
    FoldMemory& memory, std::unique_ptr<FoldTotals> totals);

/// See `FoldDeclaration::timeBytes`.
RANGELINE_DETAIL_LINKAGE std::size_t timeBytesOf(const WindowRule& rule);

/// See `FoldDeclaration::keptFrom`. `rule` and `target` must outlive the result.
RANGELINE_DETAIL_LINKAGE KeptFrom keptForWindows(const WindowRule& rule, const TableReader& target,
                                                 const std::string& cutoff,
                                                 std::shared_ptr<CustomEntries> entries);

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
#include "rangeline/derive/detail/fold_definitions.hpp"  // NOLINT(misc-header-include-cycle): it defines the above
#endif
