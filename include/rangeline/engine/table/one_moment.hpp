#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "rangeline/engine/table/live_table.hpp"

namespace rangeline::detail {

/// Freezes each of `readers`, which may repeat. Those that are live are frozen at one moment.
inline std::vector<std::shared_ptr<const TableReader>> freezeTogether(
    std::span<const TableReader* const> readers) {
  std::vector<const LiveTable*> live;
  for (const TableReader* reader : readers) {
    if (static_cast<const ViewReader*>(reader)->isLive() &&
        std::find(live.begin(), live.end(), reader) == live.end())
      live.push_back(static_cast<const LiveTable*>(reader));
  }
  const std::vector<TableView> views = LiveTable::viewTogether(live);
  std::vector<std::shared_ptr<const TableReader>> frozen;
  for (const TableReader* reader : readers) {
    if (const auto table = std::find(live.begin(), live.end(), reader); table != live.end()) {
      frozen.push_back(std::make_shared<FrozenTable>(views[table - live.begin()]));
    } else {
      frozen.push_back(reader->view());
    }
  }
  return frozen;
}

}  // namespace rangeline::detail
