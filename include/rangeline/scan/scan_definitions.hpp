#pragma once

#include <string>

#include "rangeline/base/detail/sort.hpp"
#include "rangeline/scan/scan.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

void Scan::narrowKeys(const ByteRange& wanted) {
  keys.startAt(wanted.from);
  if (wanted.to) keys.endBefore(*wanted.to);
  if (!keyList) return;
  keyList->erase(std::remove_if(keyList->begin(), keyList->end(),
                                [&](const std::string& key) { return !wanted.contains(key); }),
                 keyList->end());
}

void Scan::sortKeyList() {
  if (!keyList) return;
  sortDistinct(*keyList);
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
