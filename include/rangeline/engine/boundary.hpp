#pragma once

// The one way into the engine. It deals in bytes, and knows no key or value type. boundary/ holds
// the types that cross it, and definitions.hpp the bodies of these functions. The layers above
// include nothing else of engine/.

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/base/mirror_metrics.hpp"
#include "rangeline/base/progress_report.hpp"
#include "rangeline/engine/boundary/change_source.hpp"
#include "rangeline/engine/boundary/fold.hpp"
#include "rangeline/engine/boundary/lookups.hpp"
#include "rangeline/engine/boundary/record_origin.hpp"
#include "rangeline/engine/boundary/table_reader.hpp"
#include "rangeline/engine/boundary/table_spec.hpp"
#include "rangeline/engine/boundary/table_writer.hpp"
#include "rangeline/engine/boundary/tier_pair.hpp"
#include "rangeline/engine/boundary/wakeup.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline::detail {

class Timelines;

RANGELINE_DETAIL_BEGIN_MODE

// Opening.

/// Opens the mirror of that name: creates it, or compares it with `declared` and recovers it. It
/// refuses to fill a new index.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::unique_ptr<TableWriter>> openTable(
    std::shared_ptr<Store> store, const std::string& name, const TableDeclaration& declared,
    RecordCoder& coder);

/// As `openTable`, and fills new indexes. It is apart so that only programs with a `Migration`
/// compile the filling.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::unique_ptr<TableWriter>> migrateTable(
    std::shared_ptr<Store> store, const std::string& name, const TableDeclaration& declared,
    RecordCoder& coder);

/// Pairs two mirrors as tiers of `index`. The pair keeps them open.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::shared_ptr<TierPair>> openTiers(
    std::shared_ptr<TableWriter> realTime, std::shared_ptr<TableWriter> historical,
    const IndexIdentity& index);

/// The memory of a new `MemoryBudget`.
RANGELINE_DETAIL_LINKAGE std::shared_ptr<MemoryPool> createPool(std::size_t bytes);

/// See `MemoryBudget::usedBytes`.
RANGELINE_DETAIL_LINKAGE std::size_t usedBytesOf(const MemoryPool& pool);

// Writing. `TableWriter::commit` writes to one mirror.

/// Commits what `work` writes to some mirrors of one store, all or none. There is at least one.
RANGELINE_DETAIL_LINKAGE absl::Status runTransaction(
    std::span<const Participant> named, absl::FunctionRef<absl::Status(OpenTransaction&)> work);

/// See `Mirror::eraseAll`. Returns how many rows or keys it erased.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::uint64_t> eraseAll(TableWriter& table,
                                                                RecordCoder& coder,
                                                                Erasure erasure);

/// See `Mirror::trim`.
RANGELINE_DETAIL_LINKAGE absl::Status trim(TableWriter& table, const IndexIdentity& index,
                                           const Cutoff& cutoff);

/// See `Mirror::expire`.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::uint64_t> expire(TableWriter& table,
                                                              RecordCoder& coder,
                                                              const IndexIdentity& index,
                                                              const Cutoff& cutoff);

/// See `Mirror::advanceTime`. `time` is encoded.
RANGELINE_DETAIL_LINKAGE absl::Status advanceTime(TableWriter& table, RecordCoder& coder,
                                                  const IndexIdentity& index,
                                                  const std::string& time);

/// See `Mirror::rewindTime`.
RANGELINE_DETAIL_LINKAGE absl::Status rewindTime(TableWriter& table, RecordCoder& coder,
                                                 const IndexIdentity& index, const Cutoff& time);

/// See `Mirror::purge`. The keys are encoded.
RANGELINE_DETAIL_LINKAGE absl::Status purge(TableWriter& table, RecordCoder& coder,
                                            std::span<const std::string> keys);

/// See `Mirror::clear`.
RANGELINE_DETAIL_LINKAGE absl::Status clear(TableWriter& table, RecordCoder& coder);

/// See `Mirror::compact`.
RANGELINE_DETAIL_LINKAGE absl::Status compact(TableWriter& table,
                                              const ProgressCallback& onProgress);

// Reading. `TableReader` gets keys and opens scans.

/// The `view()` of each table, all of one moment: no commit is in some and missing from others.
RANGELINE_DETAIL_LINKAGE std::vector<std::shared_ptr<const TableReader>> viewTogether(
    std::span<const TableReader* const> tables);

/// Lookups in the present moment of `table`.
RANGELINE_DETAIL_LINKAGE std::unique_ptr<Lookups> openLookups(const TableReader& table);

/// The changes that `request` asks for.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::unique_ptr<LocalChanges>> openChanges(
    TableWriter& table, ChangeRequest request);

/// The entries of the custom processor of that name, at the present moment of `table`.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::shared_ptr<CustomEntries>> openEntries(
    const TableReader& table, std::string_view processor);

/// See `Mirror::streamTime`. It is encoded, or empty.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::string> streamTimeOf(const TableReader& table,
                                                                  const IndexIdentity& index);

/// The clocks of each fold with a grace that reads a range index.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::vector<Clocks>> clocksOf(const TableReader& table,
                                                                      std::string_view index);

/// Says whether another copy of the mirror numbers its records as this one does.
RANGELINE_DETAIL_LINKAGE const Timelines& timelinesOf(TableWriter& table);

/// The room that `table` takes at its present moment.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<TableUsage> measureUsage(const TableReader& table);

/// See `Mirror::metrics`.
RANGELINE_DETAIL_LINKAGE MirrorMetrics metricsOf(TableWriter& table);

/// See `Mirror::verify`.
RANGELINE_DETAIL_LINKAGE absl::Status verify(TableWriter& table, RecordCoder& coder,
                                             const ProgressCallback& onProgress);

// Whole stores. These need no open mirror.

/// The names of the store's mirrors, in order.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::vector<std::string>> listTables(const Store& store);

/// One moment of a mirror as opening it would find it, or `NotFound`. It writes nothing.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<std::shared_ptr<const TableReader>> readStoredTable(
    const std::shared_ptr<Store>& store, const std::string& name, std::size_t cacheBytes);

/// See `dropMirror`.
RANGELINE_DETAIL_LINKAGE absl::Status dropTable(std::shared_ptr<Store> store,
                                                const std::string& name);

/// See `backUp`.
RANGELINE_DETAIL_LINKAGE absl::Status copyStore(const Store* source, Store* target,
                                                const ProgressCallback& onProgress);

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
#include "rangeline/engine/definitions.hpp"  // NOLINT(misc-header-include-cycle): it defines the above
#endif
