#pragma once

#include <absl/status/statusor.h>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/engine/boundary.hpp"
#include "rangeline/mirror/mirror_stats.hpp"
#include "rangeline/scan/row_stream.hpp"

namespace rangeline::detail {

/// Counts the keys and rows of one moment of a mirror.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<MirrorStats> measureMirror(const TableReader& view);

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/mirror/detail/measure_mirror_definitions.hpp"
#endif
