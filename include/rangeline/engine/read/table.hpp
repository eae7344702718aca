#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/boundary/table_reader.hpp"
#include "rangeline/engine/cache/page_cache.hpp"
#include "rangeline/engine/format/table_format.hpp"
#include "rangeline/engine/read/open_cursors.hpp"
#include "rangeline/engine/tail/table_state.hpp"

// A mirror's data, without its types: what is fixed while it is open, and what each write changes.

namespace rangeline::detail {

/// All that stays fixed while a mirror is open.
struct Table : TableInfo, TableFormat {
  static constexpr std::size_t kUsualPageRows = 128;

  /// With no `memoryBytes` it caches nothing.
  [[gnu::cold]] Table(std::shared_ptr<Store> inStore, std::string ofName, const Schema& schema,
                      TableSpec declared, std::size_t pageRows = kUsualPageRows,
                      std::size_t memoryBytes = 0, std::shared_ptr<MemoryPool> pool = nullptr)
      : TableInfo{std::move(ofName), {}, std::move(inStore), std::move(declared), {}},
        TableFormat(schema, spec, pageRows),
        cache(std::make_unique<PageCache>(memoryBytes, std::move(pool))) {
    appendLittleEndian(identity, schema.instance);
    rowKinds.assign(layouts.declaredRowKinds().begin(), layouts.declaredRowKinds().end());
  }

  absl::StatusOr<const StoredIndex*> findIndex(const IndexIdentity& wanted) const {
    const StoredIndex* index = storedIndex(wanted.name);
    if (index != nullptr && index->spec.kind == wanted.kind &&
        index->spec.projection.type == wanted.type)
      return index;
    return checkIndex(wanted);
  }

  std::unique_ptr<PageCache> cache;
  std::unique_ptr<OpenCursors> cursors = std::make_unique<OpenCursors>();
};

/// A mirror at one moment. Cheap to copy, safe on any thread, and keeps alive what it reads.
struct TableView {
  std::shared_ptr<const Table> table;
  Cow<TableState> state;
  std::shared_ptr<const StoreSnapshot> stored;

  const Tail& tailOf(const StoredIndex& index) const { return state->tails[index.tail]; }

  /// The encoded cutoff of the range index of that name, or empty.
  std::string_view cutoffOf(std::string_view index) const {
    return state->cutoffOf(table->storedIndex(index)->numberInKind);
  }

  absl::StatusOr<TableUsage> usage() const {
    TableUsage used{.tailBytes = state->tailBytes()};
    for (const StoredIndex& index : table->ranges)
      used.tailRows += tailOf(index).leaves().rowCount();
    RANGELINE_DETAIL_ASSIGN(used.storedBytes,
                            table->store->approximateBytes(table->firstKey, table->limitKey));
    return used;
  }

  Position position() const { return table->positionAt(state->commitPoint); }
};

/// A view that is shared by copying one pointer.
using SharedView = std::shared_ptr<const TableView>;

inline SharedView share(TableView view) {
  return std::make_shared<const TableView>(std::move(view));
}

}  // namespace rangeline::detail
