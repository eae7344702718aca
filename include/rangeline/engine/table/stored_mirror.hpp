#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/engine/catalog/catalog.hpp"
#include "rangeline/engine/journal/journal.hpp"
#include "rangeline/engine/journal/timelines.hpp"
#include "rangeline/engine/tail/tail_writer.hpp"
#include "rangeline/mirror/mirror_options.hpp"

namespace rangeline::detail {

/// What opening a mirror would find in one snapshot. Reading it needs no types and no claim on the
/// name, writes nothing, and shares no tail or cache with an open mirror.
struct StoredMirror {
  Schema schema;
  TableView view;
  std::uint64_t nextEntry = 0;  ///< of its journal

  static absl::StatusOr<StoredMirror> read(std::shared_ptr<Store> store,
                                           const std::shared_ptr<const StoreSnapshot>& stored,
                                           const std::string& name) {
    RANGELINE_DETAIL_ASSIGN(std::optional<Schema> schema, readSchema(*stored, name));
    if (!schema) return notFound("the store has no mirror of that name");
    TableView view{makeTable(std::move(store), name, *schema), {}, stored};
    TableState& state = view.state.edit();
    TailWriter tail(*view.table, MirrorOptions().chunkRows);
    Journal journal(*schema);
    RANGELINE_DETAIL_ASSIGN(state.commitPoint, journal.open(*stored));
    RANGELINE_DETAIL_TRY(journal.replay(
        *stored, [&](const JournalEntry& entry) { return tail.apply(entry, state); }));
    RANGELINE_DETAIL_TRY(Timelines().open(*stored, *schema, state.commitPoint.sequence));
    return StoredMirror{*std::move(schema), std::move(view), journal.next()};
  }
};

}  // namespace rangeline::detail
