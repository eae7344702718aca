#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/engine/maintenance/history_eraser.hpp"
#include "rangeline/engine/maintenance/index_filler.hpp"
#include "rangeline/engine/maintenance/key_eraser.hpp"
#include "rangeline/engine/maintenance/opening.hpp"
#include "rangeline/engine/table/batch_encoder.hpp"
#include "rangeline/query/detail/typed_filter.hpp"

// Joins a mirror's types to the byte-level opening, commit and erasers.

namespace rangeline::detail {

/// Code that fills indexes is compiled only where `Migrates`.
template <bool Migrates, class K, class V>
absl::StatusOr<std::shared_ptr<const Core<K, V>>> openCore(std::shared_ptr<Store> store,
                                                           const std::string& name,
                                                           Definition<K, V> definition) {
  const auto fill = [&]([[maybe_unused]] const TableView& source,
                        [[maybe_unused]] const std::shared_ptr<const Table>& target) {
    if constexpr (Migrates) {
      return IndexFiller<K, V>(definition, source, target).run();
    } else {
      return failedPrecondition("no Migration was passed");
    }
  };
  RANGELINE_DETAIL_ASSIGN(const TableSpec declared, definition.declare());
  RANGELINE_DETAIL_ASSIGN(auto engine,
                          Opening(declared, definition.options, definition.migration, fill)
                              .open(std::move(store), name));
  return std::make_shared<const Core<K, V>>(std::move(definition), std::move(engine));
}

/// A `DeleteKeys` for `core`, which must outlive it.
template <class K, class V>
auto keyDeleter(const Core<K, V>& core) {
  return [&core](std::span<const std::string> keys, unsigned flags) -> absl::Status {
    Stager<K, V> stager(core);
    for (const std::string& key : keys) RANGELINE_DETAIL_TRY(stager.erase(key, flags));
    return stager.commit();
  };
}

inline absl::Status checkErasure(const Scan& scan, bool hasFilter, Spare spare) {
  if (!scan.keyList && scan.keys.isEverything() && scan.range.isEverything() && !hasFilter) {
    return invalidArgument(
        "the query has no bound or filter, so it would erase everything; to do that, call clear()");
  }
  if (spare != Spare::kNothing && !scan.isHistory())
    return invalidArgument("only rows of a history can be spared; add over(index)");
  return absl::OkStatus();
}

template <class K, class V>
absl::StatusOr<std::uint64_t> eraseAll(const Core<K, V>& core, const QueryParts<K, V>& query,
                                       Spare spare) {
  Engine& engine = *core.engine;
  const std::shared_ptr<const RecordCodec<K, V>> codec = core.definition.codec;
  Scan scan;
  RANGELINE_DETAIL_TRY(query.encode(engine.table().name, *codec->key, scan));
  RANGELINE_DETAIL_TRY(checkErasure(scan, query.filter != nullptr, spare));
  if (!scan.isHistory()) {
    return eraseKeys(engine, {engine.live().open(std::move(scan)), makeFilter(codec, query)},
                     keyDeleter(core));
  }
  if (scan.bound) engine.live().waitFor(*scan.bound);
  RANGELINE_DETAIL_ASSIGN(TierGuard guard, TierGuard::take(engine));
  HistoryEraser eraser({&engine}, scan.index->name, &guard);
  return eraser.erase(rowsOf(engine.live().view()), std::move(scan), makeFilter(codec, query),
                      spare);
}

template <class K, class V>
absl::Status purgeKeys(const Core<K, V>& core, const std::vector<K>& keys) {
  RANGELINE_DETAIL_ASSIGN(TierGuard guard, TierGuard::take(*core.engine));
  std::vector<std::string> encoded;
  const WriteLock lock(*core.engine);
  RANGELINE_DETAIL_TRY(lock.status());
  {
    Stager<K, V> stager(core);
    for (const K& key : keys) {
      RANGELINE_DETAIL_TRY(encodeKey(*core.definition.codec->key, key, encoded.emplace_back()));
      RANGELINE_DETAIL_TRY(stager.add(key, nullptr, nullptr, JournalRecord::kIsPurge));
    }
    sortDistinct(encoded);
    RANGELINE_DETAIL_TRY(guard.checkHistories(core.engine->live().view(),
                                              Scan::KeyList(encoded.begin(), encoded.end())));
    RANGELINE_DETAIL_TRY(stager.commit());
  }
  return forgetKeys(*core.engine, encoded);
}

template <class K>
absl::StatusOr<const K*> writableKey(const KeyArgument<K>& argument) {
  if (const K* key = exactKey<K>(argument)) return key;
  return invalidArgument(
      "the key does not fit the mirror's key type; convert it first, or use a wider type");
}

}  // namespace rangeline::detail
