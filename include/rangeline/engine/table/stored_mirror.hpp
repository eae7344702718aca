#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/engine/boundary/timelines.hpp"
#include "rangeline/engine/catalog/catalog.hpp"
#include "rangeline/engine/journal/journal.hpp"
#include "rangeline/engine/read/table.hpp"
#include "rangeline/engine/tail/tail_writer.hpp"

namespace rangeline::detail {

/// What opening a mirror would find in one snapshot. Reading it needs no types and no claim on the
/// name, writes nothing, and shares no tail or cache with an open mirror.
struct StoredMirror {
  Schema schema;
  TableView view;
  std::uint64_t nextEntry = 0;  ///< of its journal

  /// `declared` gives the indexes their numbers, for a caller that has a `RecordCoder`.
  static absl::StatusOr<StoredMirror> read(std::shared_ptr<Store> store,
                                           const std::shared_ptr<const StoreSnapshot>& stored,
                                           const std::string& name,
                                           const TableSpec* declared = nullptr) {
    RANGELINE_DETAIL_ASSIGN(std::optional<Schema> schema, readSchema(*stored, name));
    if (!schema) return notFound("the store has no mirror of that name");
    TableView view{std::make_shared<const Table>(std::move(store), name, *schema,
                                                 declared != nullptr ? *declared : schema->spec()),
                   {},
                   stored};
    TableState& state = view.state.edit();
    TailWriter tail(*view.table, kMaxChunkRows);
    Journal journal(*schema);
    RANGELINE_DETAIL_ASSIGN(state.commitPoint, journal.open(*stored));
    RANGELINE_DETAIL_TRY(journal.replay(
        *stored, [&](const JournalEntry& entry) { return tail.apply(entry, state); }));
    RANGELINE_DETAIL_ASSIGN(const auto timelines, stored->get(schema->timelinesKey()));
    RANGELINE_DETAIL_TRY(
        Timelines().open(timelines, schema->instance, state.commitPoint.sequence, 0));
    return StoredMirror{*std::move(schema), std::move(view), journal.next()};
  }
};

}  // namespace rangeline::detail
