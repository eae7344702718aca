#pragma once

#include <absl/status/status.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/engine/catalog/garbage.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline {

/// Deletes a mirror with all its indexes and its position, and gives back their space. The name is
/// then free for any type. A crash leaves the mirror whole or gone.
///
/// `NotFound` if the store has no such mirror, and `FailedPrecondition` while it is open.
inline absl::Status dropMirror(std::shared_ptr<Store> store, const std::string& name) {
  const auto drop = [&]() -> absl::Status {
    RANGELINE_DETAIL_ASSIGN(
        const auto claim,
        detail::NameClaim::take(store, name, "it is open; destroy every copy of its Mirror first"));
    RANGELINE_DETAIL_ASSIGN(const auto schema, detail::readSchema(*store->snapshot(), name));
    if (schema) {
      const std::lock_guard lock(claim->headerMutex());
      RANGELINE_DETAIL_ASSIGN(auto header, detail::CatalogHeader::read(*store->snapshot()));
      header.dropped.push_back(schema->id);
      StoreBatch batch{{detail::schemaKey(name), std::nullopt}};
      header.addTo(batch);
      RANGELINE_DETAIL_TRY(store->write(std::move(batch)));
    }
    RANGELINE_DETAIL_TRY(detail::deleteDroppedMirrors(*claim));
    return schema ? absl::OkStatus() : detail::notFound("the store has no mirror of that name");
  };
  return detail::annotate(drop(), "cannot drop mirror " + detail::quote(name));
}

}  // namespace rangeline
