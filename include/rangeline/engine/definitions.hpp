#pragma once

// The bodies of the functions in boundary.hpp. Each hands over to the file that has the behaviour.

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/boundary.hpp"  // NOLINT(misc-header-include-cycle): it declares these
#include "rangeline/engine/boundary/clocks.hpp"
#include "rangeline/engine/boundary/timelines.hpp"
#include "rangeline/engine/catalog/garbage.hpp"
#include "rangeline/engine/maintenance/compaction.hpp"
#include "rangeline/engine/maintenance/event_time.hpp"
#include "rangeline/engine/maintenance/expiry.hpp"
#include "rangeline/engine/maintenance/fold_filler.hpp"
#include "rangeline/engine/maintenance/history_eraser.hpp"
#include "rangeline/engine/maintenance/index_filler.hpp"
#include "rangeline/engine/maintenance/key_purger.hpp"
#include "rangeline/engine/maintenance/opening.hpp"
#include "rangeline/engine/maintenance/store_copy.hpp"
#include "rangeline/engine/maintenance/trim.hpp"
#include "rangeline/engine/maintenance/verifier.hpp"
#include "rangeline/engine/read/view_lookups.hpp"
#include "rangeline/engine/table/commit.hpp"
#include "rangeline/engine/table/engine_metrics.hpp"
#include "rangeline/engine/table/one_moment.hpp"
#include "rangeline/engine/table/table_changes.hpp"
#include "rangeline/engine/table/transaction.hpp"
#include "rangeline/engine/tiers/paired_tiers.hpp"

namespace rangeline::detail {

RANGELINE_DETAIL_BEGIN_MODE

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

absl::StatusOr<std::unique_ptr<TableWriter>> openTable(std::shared_ptr<Store> store,
                                                       const std::string& name,
                                                       const TableDeclaration& declared,
                                                       RecordCoder& coder) {
  return Opening(declared, nullptr).open(std::move(store), name, coder);
}

absl::StatusOr<std::unique_ptr<TableWriter>> migrateTable(std::shared_ptr<Store> store,
                                                          const std::string& name,
                                                          const TableDeclaration& declared,
                                                          RecordCoder& coder) {
  const auto fill = [&](Engine& engine, Schema next, const SchemaIndex& index) {
    return index.spec.kind == IndexKind::kFold
               ? fillFold(declared, coder, engine, index.spec.name)
               : fillIndex(declared, coder, engine, std::move(next), index);
  };
  return Opening(declared, fill).open(std::move(store), name, coder);
}

absl::StatusOr<std::shared_ptr<TierPair>> openTiers(std::shared_ptr<TableWriter> realTime,
                                                    std::shared_ptr<TableWriter> historical,
                                                    const IndexIdentity& index) {
  return PairedTiers::open(engineOf(std::move(realTime)), engineOf(std::move(historical)), index);
}

std::shared_ptr<MemoryPool> createPool(std::size_t bytes) {
  return std::make_shared<MemoryPool>(bytes);
}

std::size_t usedBytesOf(const MemoryPool& pool) { return pool.ledger().usedBytes(); }

absl::Status runTransaction(std::span<const Participant> named,
                            absl::FunctionRef<absl::Status(OpenTransaction&)> work) {
  return EngineTransaction::run(named, work);
}

absl::StatusOr<std::uint64_t> eraseAll(TableWriter& table, RecordCoder& coder, Erasure erasure) {
  Engine& engine = engineOf(table);
  if (erasure.scan.isHistory()) return eraseHistory(engine, std::move(erasure));
  return eraseKeys(engine, coder,
                   {engine.live().open(std::move(erasure.scan)), std::move(erasure.filter)});
}

absl::Status trim(TableWriter& table, const IndexIdentity& index, const Cutoff& cutoff) {
  RANGELINE_DETAIL_ASSIGN(const StoredIndex* stored, engineOf(table).table().findIndex(index));
  return trimIndex(engineOf(table), *stored, cutoff);
}

absl::StatusOr<std::uint64_t> expire(TableWriter& table, RecordCoder& coder,
                                     const IndexIdentity& index, const Cutoff& cutoff) {
  RANGELINE_DETAIL_ASSIGN(const StoredIndex* stored, engineOf(table).table().findIndex(index));
  return Expiry(engineOf(table), coder, *stored).run(cutoff);
}

absl::Status advanceTime(TableWriter& table, RecordCoder& coder, const IndexIdentity& index,
                         const std::string& time) {
  return advanceClocks(engineOf(table), coder, index, time);
}

absl::Status rewindTime(TableWriter& table, RecordCoder& coder, const IndexIdentity& index,
                        const Cutoff& time) {
  return rewindIndex(engineOf(table), coder, index, time);
}

absl::Status purge(TableWriter& table, RecordCoder& coder, std::span<const std::string> keys) {
  return purgeKeys(engineOf(table), coder, keys);
}

absl::Status clear(TableWriter& table, RecordCoder& coder) {
  return clearMirror(engineOf(table), coder);
}

absl::Status compact(TableWriter& table, const ProgressCallback& onProgress) {
  return compactMirror(engineOf(table), onProgress);
}

std::vector<std::shared_ptr<const TableReader>> viewTogether(
    std::span<const TableReader* const> tables) {
  return freezeTogether(tables);
}

std::unique_ptr<Lookups> openLookups(const TableReader& table) {
  return std::make_unique<ViewLookups>(viewOf(table));
}

absl::StatusOr<std::unique_ptr<LocalChanges>> openChanges(TableWriter& table,
                                                          ChangeRequest request) {
  return TableChanges::open(engineOf(table), std::move(request));
}

absl::StatusOr<std::shared_ptr<CustomEntries>> openEntries(const TableReader& table,
                                                           std::string_view processor) {
  TableView view = viewOf(table);
  RANGELINE_DETAIL_TRY(view.table->checkIndex(IndexKind::kCustom, processor));
  return std::make_shared<PendingEntries>(std::move(view.stored),
                                          view.table->storedProcessor(processor)->space);
}

absl::StatusOr<std::string> streamTimeOf(const TableReader& table, const IndexIdentity& index) {
  RANGELINE_DETAIL_TRY(checkHasClocks(table.info(), index));
  RANGELINE_DETAIL_ASSIGN(const std::vector<Clocks> all, clocksOf(table, index.name));
  return std::string(std::ranges::min_element(all, {}, &Clocks::streamTime)->streamTime());
}

absl::StatusOr<std::vector<Clocks>> clocksOf(const TableReader& table, std::string_view index) {
  return readClocks(viewOf(table), index);
}

const Timelines& timelinesOf(TableWriter& table) { return *engineOf(table).timelines(); }

absl::StatusOr<TableUsage> measureUsage(const TableReader& table) { return viewOf(table).usage(); }

MirrorMetrics metricsOf(TableWriter& table) { return gatherMetrics(engineOf(table)); }

absl::Status verify(TableWriter& table, RecordCoder& coder, const ProgressCallback& onProgress) {
  return Verifier::run(engineOf(table), coder, onProgress);
}

absl::StatusOr<std::vector<std::string>> listTables(const Store& store) {
  return listSchemas(*store.snapshot());
}

absl::StatusOr<std::shared_ptr<const TableReader>> readStoredTable(
    const std::shared_ptr<Store>& store, const std::string& name, std::size_t cacheBytes) {
  RANGELINE_DETAIL_ASSIGN(StoredMirror mirror,
                          StoredMirror::read(store, store->snapshot(), name, nullptr, cacheBytes));
  return std::make_shared<FrozenTable>(std::move(mirror.view));
}

absl::Status dropTable(std::shared_ptr<Store> store, const std::string& name) {
  return dropSchema(std::move(store), name);
}

absl::Status copyStore(const Store* source, Store* target, const ProgressCallback& onProgress) {
  return StoreCopy::run(source, target, onProgress);
}

// NOLINTEND(misc-definitions-in-headers)

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline::detail
