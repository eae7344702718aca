#pragma once

#include <memory>
#include <optional>
#include <string>

#include "rangeline/engine/catalog/source_record.hpp"
#include "rangeline/engine/format/tier_record.hpp"
#include "rangeline/engine/table/pending_commit.hpp"

namespace rangeline::detail {

/// Refuses the host's values while another mirror feeds this one, by a fold or as its real-time
/// tier.
[[gnu::cold]] inline absl::Status checkNotFed(Engine& engine) {
  const Schema& schema = engine.schema();
  const std::string& name = engine.table().name;
  const std::shared_ptr<const StoreSnapshot> stored = engine.store().snapshot();
  RANGELINE_DETAIL_ASSIGN(const bool isHistorical, TierRecord::isHistorical(*stored, schema));
  if (isHistorical) {
    return failedPrecondition("mirror {} is a historical tier; write to the real-time one",
                              quote(name));
  }
  RANGELINE_DETAIL_ASSIGN(const auto last, SourceRecord::read(*stored, schema));
  engine.mayBeFed() = last.has_value();

  RANGELINE_DETAIL_ASSIGN(const auto source, SourceRecord::readLive(*stored, schema, name));
  if (!source) return absl::OkStatus();
  return failedPrecondition(
      "mirror {} is the target of a fold of {}; write to that, or else only erase here",
      quote(name), quote(source->name));
}

/// As `checkNotFed`. The commit then deletes any record of a former source, so that no later fold
/// takes the host's values for its own.
[[gnu::cold]] inline absl::Status admitHostValues(PendingCommit& pending) {
  Engine& engine = pending.engine();
  RANGELINE_DETAIL_TRY(checkNotFed(engine));
  if (!engine.mayBeFed()) return absl::OkStatus();
  return pending.add(StoreWrite{SourceRecord::keyIn(engine.schema()), std::nullopt});
}

}  // namespace rangeline::detail
