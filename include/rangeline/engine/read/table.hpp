#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/cow.hpp"
#include "rangeline/base/detail/cow_map.hpp"
#include "rangeline/engine/boundary/index_spec.hpp"
#include "rangeline/engine/cache/sealed_cache.hpp"
#include "rangeline/engine/format/key_space.hpp"
#include "rangeline/engine/format/row_layouts.hpp"
#include "rangeline/engine/tail/key_tail.hpp"
#include "rangeline/query/detail/row_stream.hpp"
#include "rangeline/query/position.hpp"
#include "rangeline/store/store.hpp"

// A mirror's data, without its types: what is fixed while it is open, and what each write changes.

namespace rangeline::detail {

struct StoredIndex {
  IndexSpec spec;
  KeySpace space;
  std::size_t slot = 0;   ///< its place among the mirror's indexes of its kind
  std::size_t width = 0;  ///< the columns in a row of a range index
  Replacement replacement;
};

struct TableView;

struct Table {
  std::string name;
  std::string identity;  ///< its schema's instance, since partitions and replicas may share a name
  std::shared_ptr<Store> store;
  RowLayouts layouts;
  KeySpace latest;
  std::vector<StoredIndex> ranges;
  std::vector<StoredIndex> others;  ///< secondary indexes and the host's processors
  std::unique_ptr<SealedCache> cache;
  /// It is `chooseSource`. Through a pointer, only a source file that opens a mirror compiles it.
  absl::StatusOr<std::unique_ptr<RowSource>> (*openSource)(TableView&&, Scan&&) = nullptr;

  absl::StatusOr<const StoredIndex*> findIndex(IndexKind kind, std::string_view index) const {
    for (const StoredIndex& stored : kind == IndexKind::kRange ? ranges : others) {
      if (stored.spec.name == index && stored.spec.kind == kind) return &stored;
    }
    return invalidArgument("mirror {} has no {} named {}; pass its processor to Mirror::open",
                           quote(name), nameOf(kind), quote(index));
  }

  absl::StatusOr<const StoredIndex*> findIndex(const IndexIdentity& wanted) const {
    RANGELINE_DETAIL_ASSIGN(const StoredIndex* index, findIndex(wanted.kind, wanted.name));
    if (index->spec.source.type == wanted.type) return index;
    return invalidArgument("index {} of mirror {} is over {}, but the query takes it to be over {}",
                           quote(wanted.name), quote(name), index->spec.source.type, wanted.type);
  }
};

/// How far a mirror has got.
struct CommitPoint {
  std::uint64_t sequence = 0;  ///< of the last record; they count from 1
  std::uint64_t writes = 0;
  Offsets offsets;
};

inline Position positionOf(const Table& table, const CommitPoint& commitPoint) {
  Progress progress{commitPoint.offsets, {}};
  if (commitPoint.writes > 0) progress.writes[table.identity] = commitPoint.writes;
  return Access::make<Position>(std::move(progress));
}

struct TableState {
  CowMap<Cow<KeyTail>> tail;
  std::size_t tailBytes = 0;
  std::uint64_t epoch = 0;  ///< see `SealedCache`
  CommitPoint commitPoint;
};

/// A mirror at one moment. Cheap to copy, safe on any thread, and keeps alive what it reads.
struct TableView {
  std::shared_ptr<const Table> table;
  Cow<TableState> state;
  std::shared_ptr<const StoreSnapshot> stored;

  const KeyTail* findTail(std::string_view key) const {
    const Cow<KeyTail>* tail = state->tail.find(key);
    if (tail == nullptr) return nullptr;
    tail->prefetch();
    return &**tail;
  }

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

  Position position() const { return positionOf(*table, state->commitPoint); }
};

}  // namespace rangeline::detail
