#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/base/detail/random.hpp"
#include "rangeline/engine/catalog/garbage.hpp"
#include "rangeline/engine/catalog/schema_change.hpp"
#include "rangeline/engine/read/open_source.hpp"
#include "rangeline/engine/table/engine.hpp"

namespace rangeline::detail {

/// Writes the entries of a new index. `source` has the stored indexes and the new fields, and
/// `target` has the new index alone.
using FillIndex = absl::FunctionRef<absl::Status(const TableView& source,
                                                 const std::shared_ptr<const Table>& target)>;

/// Creates, migrates and recovers one mirror. All that it is given must outlive it.
class Opening {
 public:
  Opening(const TableSpec& declared, const MirrorOptions& options, const MigrationPlan& plan,
          FillIndex fill)
      : declared_(&declared), options_(&options), plan_(&plan), fill_(fill) {}

  absl::StatusOr<std::unique_ptr<Engine>> open(std::shared_ptr<Store> store,
                                               const std::string& name) {
    constexpr std::size_t kMostChunkRows = 4096;
    if (options_->chunkRows < 2 || options_->chunkRows > kMostChunkRows) {
      return invalidArgument("chunkRows is {}, but must be from 2 to {}", options_->chunkRows,
                             kMostChunkRows);
    }
    RANGELINE_DETAIL_ASSIGN(claim_, NameClaim::take(std::move(store), name));
    RANGELINE_DETAIL_ASSIGN(std::optional<Schema> schema,
                            readSchema(*claim_->store()->snapshot(), name));
    if (schema) {
      RANGELINE_DETAIL_ASSIGN(schema, migrate(*std::move(schema)));
    } else {
      RANGELINE_DETAIL_ASSIGN(schema, create());
    }
    RANGELINE_DETAIL_TRY(deleteDroppedIndexes(*claim_, *schema));
    RANGELINE_DETAIL_TRY(deleteDroppedMirrors(*claim_));
    RANGELINE_DETAIL_ASSIGN(
        auto engine, Engine::recover(claim_, *std::move(schema), *options_, declared_->changelog));
    // A store that cannot be written can still be read.
    if (engine->hasBacklog()) engine->flush().IgnoreError();
    return engine;
  }

 private:
  absl::StatusOr<Schema> create() const {
    RANGELINE_DETAIL_ASSIGN(Schema schema,
                            SchemaChange(Schema(), *declared_, *plan_).resolve(false));
    const std::lock_guard lock(claim_->headerMutex());
    RANGELINE_DETAIL_ASSIGN(CatalogHeader header,
                            CatalogHeader::read(*claim_->store()->snapshot()));
    schema.id = header.nextMirror++;
    schema.instance = randomWord();
    if (schema.id > KeySpace::kMaxMirror) {
      return failedPrecondition("the store has used up its {} mirror numbers; use a new store",
                                KeySpace::kMaxMirror);
    }
    StoreBatch batch;
    header.addTo(batch);
    Journal(schema).create(batch);
    schema.space(kLatestPart).create(batch);
    for (const SchemaIndex& index : schema.indexes) schema.space(index.part).create(batch);
    RANGELINE_DETAIL_TRY(writeSchema(*claim_, schema, std::move(batch)));
    return schema;
  }

  /// The stored schema holds until the last write. Before it, the new indexes count as its garbage.
  absl::StatusOr<Schema> migrate(Schema stored) const {
    RANGELINE_DETAIL_ASSIGN(Schema next, SchemaChange(stored, *declared_, *plan_).resolve(false));
    if (next == stored) return next;
    std::optional<Changelog> whole;
    if (stored.hasChangelog) whole = {kUnlimited, kUnlimited};
    RANGELINE_DETAIL_ASSIGN(const auto engine, Engine::recover(claim_, stored, *options_, whole));
    RANGELINE_DETAIL_ASSIGN(const bool hasData, hasRows(engine->live().view()));
    RANGELINE_DETAIL_TRY(SchemaChange(stored, *declared_, *plan_).resolve(hasData).status());
    // The journal can be replayed only under the schema that it was written with.
    RANGELINE_DETAIL_TRY(engine->flush());

    const std::uint64_t firstNewPart = stored.nextPart;
    StoreBatch batch;
    for (; stored.nextPart < next.nextPart; ++stored.nextPart) {
      stored.garbage.push_back(stored.nextPart);
      stored.space(stored.nextPart).create(batch);
    }
    RANGELINE_DETAIL_TRY(writeSchema(*claim_, stored, std::move(batch)));
    for (const SchemaIndex& index : next.indexes) {
      if (hasData && index.part >= firstNewPart) RANGELINE_DETAIL_TRY(fill(*engine, next, index));
    }
    RANGELINE_DETAIL_TRY(writeSchema(*claim_, next));
    return next;
  }

  /// Whether any fill would find a row to read.
  static absl::StatusOr<bool> hasRows(const TableView& view) {
    std::vector<const StoredIndex*> sources{nullptr};
    for (const StoredIndex& index : view.table->ranges) sources.push_back(&index);
    for (const StoredIndex* source : sources) {
      RowStream rows = openAll(view, source);
      RANGELINE_DETAIL_TRY(rows.next());
      if (!rows.run().empty()) return true;
    }
    return false;
  }

  absl::Status fill(Engine& engine, Schema next, const SchemaIndex& index) const {
    TableView source = engine.live().view();
    next.indexes = engine.schema().indexes;
    source.table = makeTable(claim_->store(), claim_->name(), next);
    next.indexes = {index};
    return annotate(fill_(source, makeTable(claim_->store(), claim_->name(), next)),
                    "filling index " + quote(index.spec.name));
  }

  const TableSpec* declared_;
  const MirrorOptions* options_;
  const MigrationPlan* plan_;
  FillIndex fill_;
  std::shared_ptr<const NameClaim> claim_;
};

}  // namespace rangeline::detail
