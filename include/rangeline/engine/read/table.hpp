#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/boundary/table_reader.hpp"
#include "rangeline/engine/cache/sealed_cache.hpp"
#include "rangeline/engine/format/table_format.hpp"
#include "rangeline/engine/read/open_cursors.hpp"
#include "rangeline/engine/tail/table_state.hpp"

// A mirror's data, without its types: what is fixed while it is open, and what each write changes.

namespace rangeline::detail {

/// All that stays fixed while a mirror is open.
struct Table : TableInfo, TableFormat {
  /// With no `memoryBytes` it caches nothing.
  [[gnu::cold]] Table(std::shared_ptr<Store> inStore, std::string ofName, const Schema& schema,
                      TableSpec declared, std::size_t memoryBytes = 0,
                      std::shared_ptr<MemoryPool> pool = nullptr)
      : TableInfo{std::move(ofName), {}, std::move(inStore), std::move(declared), {}},
        TableFormat(schema, spec),
        cache(std::make_unique<SealedCache>(memoryBytes, std::move(pool), !ranges.empty())) {
    appendLittleEndian(identity, schema.instance);
    rowKinds.assign(layouts.declaredRowKinds().begin(), layouts.declaredRowKinds().end());
  }

  absl::StatusOr<const StoredIndex*> findIndex(IndexKind kind, std::string_view index) const {
    RANGELINE_DETAIL_TRY(checkIndex(kind, index));
    return storedIndex(index);
  }

  absl::StatusOr<const StoredIndex*> findIndex(const IndexIdentity& wanted) const {
    const StoredIndex* index = storedIndex(wanted.name);
    if (index != nullptr && index->spec.kind == wanted.kind &&
        index->spec.source.type == wanted.type)
      return index;
    return checkIndex(wanted);
  }

  std::unique_ptr<SealedCache> cache;
  std::unique_ptr<OpenCursors> cursors = std::make_unique<OpenCursors>();
};

/// A mirror at one moment. Cheap to copy, safe on any thread, and keeps alive what it reads.
struct TableView {
  std::shared_ptr<const Table> table;
  Cow<TableState> state;
  std::shared_ptr<const StoreSnapshot> stored;

  const KeyTail* findTail(std::string_view key) const { return state->findTail(key); }

  /// The key's entry in the point index, or empty. It lies in `buffer` or in this view.
  absl::StatusOr<std::string_view> findLatest(std::string_view key, const KeyTail* tail,
                                              std::string& buffer) const {
    if (tail != nullptr && tail->hasLatest()) return tail->latest();
    if (!table->cache->findLatest(key, state->epoch, buffer))
      RANGELINE_DETAIL_TRY(loadLatest(key, buffer));
    return std::string_view(buffer);
  }

  /// Reads the key's sealed entry in the point index from the store, and caches it.
  absl::Status loadLatest(std::string_view key, std::string& entry) const {
    RANGELINE_DETAIL_ASSIGN(auto found, stored->get(table->latest.storeKey(key)));
    entry = std::move(found).value_or("");
    table->cache->addLatest(key, state->epoch, entry);
    return absl::OkStatus();
  }

  /// The encoded cutoff of the range index of that name, or empty.
  std::string_view cutoffOf(std::string_view index) const {
    return state->cutoffOf(table->storedIndex(index)->slot);
  }

  absl::StatusOr<TableUsage> usage() const {
    TableUsage used{.tailBytes = state->tailBytes};
    CowMap<Cow<KeyTail>>::Iterator key(state->tail);
    for (key.seek(""); key.valid(); key.next()) {
      for (const StoredIndex& index : table->ranges)
        used.tailRows += key.value()->history(index.slot).size();
    }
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
