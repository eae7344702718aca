#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/engine/boundary/timelines.hpp"
#include "rangeline/engine/catalog/catalog.hpp"
#include "rangeline/engine/read/table.hpp"
#include "rangeline/engine/table/recovery.hpp"

namespace rangeline::detail {

/// What opening a mirror would find in one snapshot. Reading it needs no types and no claim on the
/// name, writes nothing, and shares no tail or cache with an open mirror.
struct StoredMirror {
  Schema schema;
  TableView view;
  std::uint64_t nextEntry = 0;  ///< the number of its journal's next entry

  /// `declared` gives the indexes their numbers, for a caller that has a `RecordCoder`.
  [[gnu::cold]] static absl::StatusOr<StoredMirror> read(
      std::shared_ptr<Store> store, const std::shared_ptr<const StoreSnapshot>& stored,
      const std::string& name, const TableSpec* declared = nullptr, std::size_t cacheBytes = 0) {
    RANGELINE_DETAIL_ASSIGN(Schema schema, readExistingSchema(*stored, name));
    TableView view{std::make_shared<const Table>(std::move(store), name, schema,
                                                 declared != nullptr ? *declared : schema.spec(),
                                                 Table::kUsualPageRows, cacheBytes),
                   {},
                   stored};
    view.state = TableState::empty(*view.table);
    TailWriter tail(*view.table);
    Journal journal(schema);
    Timelines timelines;
    RANGELINE_DETAIL_TRY(
        recoverState(*stored, schema, *view.table, journal, tail, view.state.edit(), timelines));
    return StoredMirror{std::move(schema), std::move(view), journal.next()};
  }
};

}  // namespace rangeline::detail
