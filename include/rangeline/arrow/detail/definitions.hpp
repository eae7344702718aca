#pragma once

#include <absl/status/status.h>

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/arrow/detail/stream.hpp"
#include "rangeline/arrow/export_arrow.hpp"  // NOLINT(misc-header-include-cycle): it declares these
#include "rangeline/mirror/detail/show_stored.hpp"

namespace rangeline::detail::columnar {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

absl::Status exportRows(ArrowArrayStream* stream, const TableInfo& table, RowStream rows,
                        std::function<std::string(std::string_view)> showKey,
                        ArrowOptions options) {
  if (!showKey)
    showKey = [type = table.spec.keyType](std::string_view key) {
      return showStoredEdge(type, key);
    };
  return Stream::fill(stream,
                      BatchReader::open(table, std::move(rows), std::move(showKey), options));
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail::columnar
