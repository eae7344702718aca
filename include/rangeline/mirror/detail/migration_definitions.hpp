#pragma once

#include <optional>
#include <string>
#include <utility>

#include "rangeline/mirror/migration.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

Migration Migration::renameField(const std::string& from, const std::string& to) const {
  return with([&](Plan& plan) { plan.renamedFields[from] = to; });
}

Migration Migration::removeField(const std::string& name) const {
  return with([&](Plan& plan) { plan.removedFields.insert(name); });
}

Migration Migration::dropIndex(const std::string& index) const {
  return with([&](Plan& plan) { plan.droppedIndexes.insert(index); });
}

Migration Migration::dropChangelog() const {
  return with([](Plan& plan) { plan.dropsChangelog = true; });
}

Migration Migration::fillFromLatest(const std::string& index) const {
  return with([&](Plan& plan) { plan.fills[index] = std::nullopt; });
}

Migration Migration::fillFromHistory(const std::string& index, const std::string& source) const {
  return with([&](Plan& plan) { plan.fills[index] = source; });
}

Migration Migration::withProgress(ProgressCallback onProgress) const {
  return with([&](Plan& plan) { plan.onProgress = std::move(onProgress); });
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline
