#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>
#include "rangeline/engine/boundary/fold_rule.hpp"
#include "rangeline/engine/catalog/source_record.hpp"
#include "rangeline/engine/maintenance/fold_targets.hpp"

#include "rangeline/base/detail/random.hpp"
#include "rangeline/engine/catalog/garbage.hpp"
#include "rangeline/engine/catalog/schema_change.hpp"
#include "rangeline/engine/catalog/widened_range_value.hpp"
#include "rangeline/engine/format/tier_record.hpp"
#include "rangeline/engine/read/open_source.hpp"
#include "rangeline/engine/table/commit.hpp"

namespace rangeline::detail {

/// Writes the entries of `index`, which is new in the schema `next`, from what `engine` holds.
using FillIndex =
    std::function<absl::Status(Engine& engine, Schema next, const SchemaIndex& index)>;

/// Creates, migrates and recovers one mirror.
class Opening {
 public:
  /// `declared` must outlive it. `fill` is null unless the program passed a `Migration`.
  Opening(const TableDeclaration& declared, FillIndex fill)
      : declared_(&declared), fill_(std::move(fill)) {}

  [[gnu::cold]] absl::StatusOr<std::unique_ptr<TableWriter>> open(std::shared_ptr<Store> store,
                                                                  const std::string& name,
                                                                  RecordCoder& coder) {
    absl::StatusOr<std::unique_ptr<TableWriter>> opened = openWriter(std::move(store), name);
    if (!opened.ok()) return annotate(opened.status(), "cannot open mirror " + quote(name));
    // A commit of nothing closes the windows that a crash, a fill or a shorter grace has left due.
    const auto stayPut = [&](BatchBuilder& batch) {
      for (const Origin& origin : (*opened)->reader().position().offsets())
        RANGELINE_DETAIL_TRY(batch.advanceTo(origin));
      return absl::OkStatus();
    };
    if (holdsWindowsBack(declared_->spec)) (*opened)->commit(coder, stayPut).IgnoreError();
    return opened;
  }

 private:
  [[gnu::cold]] absl::StatusOr<std::unique_ptr<TableWriter>> openWriter(
      std::shared_ptr<Store> store, const std::string& name) {
    RANGELINE_DETAIL_TRY(declared_->firstError);
    RANGELINE_DETAIL_TRY(checkDeclaration());
    if (Access::internals(*store).isReadOnly) return openReadOnly(std::move(store), name);
    RANGELINE_DETAIL_TRY(targets_.emplace(*declared_, name).lock(store.get()));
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
    RANGELINE_DETAIL_ASSIGN(auto engine, recover(*std::move(schema)));
    targets_->unlock();
    // A store that cannot be written can still be read.
    if (engine->sealing().hasBacklog()) engine->flush().IgnoreError();
    return std::make_unique<EngineWriter>(std::move(engine));
  }

  /// What the program leaves out is taken from the stored schema, which cannot change.
  [[gnu::cold]] absl::StatusOr<std::unique_ptr<TableWriter>> openReadOnly(
      std::shared_ptr<Store> store, const std::string& name) {
    RANGELINE_DETAIL_ASSIGN(claim_, NameClaim::take(std::move(store), name));
    RANGELINE_DETAIL_ASSIGN(Schema stored, readExistingSchema(*claim_->store()->snapshot(), name));
    TableDeclaration whole = *declared_;
    TableSpec& spec = whole.spec;
    for (const SchemaIndex& index : stored.indexes) {
      if (spec.numberOf(index.spec.name) <= spec.indexes.size()) continue;
      spec.indexes.push_back(index.spec);
      spec.hasLeftOut = true;
    }
    if (!spec.point.hasProjection() && spec.point != stored.point) {
      spec.point = stored.point;
      spec.hasLeftOut = true;
    }
    if (stored.hasChangelog && !spec.changelog) spec.changelog.emplace();
    RANGELINE_DETAIL_ASSIGN(const Schema next,
                            SchemaChange(stored, whole, kFirstFormat).resolve(false));
    if (next != stored) {
      return failedPrecondition(
          "its fields, indexes or changelog differ from the stored ones, and a read-only store "
          "cannot change them; declare what describeMirror shows, or use openUntyped");
    }
    RANGELINE_DETAIL_ASSIGN(auto engine, Engine::recover(claim_, std::move(stored), whole));
    return std::make_unique<EngineWriter>(std::move(engine));
  }

  absl::Status checkDeclaration() const {
    const TableSpec& spec = declared_->spec;
    for (const IndexSpec& index : spec.indexes) {
      if (index.name.empty())
        return invalidArgument("an index has no name, or its processor is null");
      if (&spec.indexes[spec.numberOf(index.name) - 1] != &index)
        return invalidArgument("two indexes are named {}", quote(index.name));
      if (index.isVersioned()) RANGELINE_DETAIL_TRY(checkVersioned(index));
    }
    constexpr std::size_t kMostChunkRows = 4096;
    if (declared_->chunkRows >= 2 && declared_->chunkRows <= kMostChunkRows)
      return absl::OkStatus();
    return invalidArgument("chunkRows is {}, but must be from 2 to {}", declared_->chunkRows,
                           kMostChunkRows);
  }

  absl::Status checkVersioned(const IndexSpec& index) const {
    const TableSpec& spec = declared_->spec;
    const auto refuse = [&](std::string_view other) {
      return invalidArgument("index {} is versioned, which does not combine with {}",
                             quote(index.name), other);
    };
    if (spec.point.hasProjection()) return refuse("withLatestBy");
    if (index.purgeOnDelete) return refuse("withPurgeOnDelete");
    if (!index.id.type.empty()) return refuse("withReplacement(id)");
    return std::ranges::count_if(spec.indexes, &IndexSpec::isVersioned) > 1
               ? refuse("a second versioned index")
               : absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<Engine>> recover(Schema schema) const {
    RANGELINE_DETAIL_ASSIGN(auto engine, Engine::recover(claim_, std::move(schema), *declared_));
    RANGELINE_DETAIL_TRY(targets_->link(*engine));
    return engine;
  }

  /// The last check of a new schema, and then the first write for it.
  absl::Status admit(const Schema& stored, const Schema& next) const {
    RANGELINE_DETAIL_TRY(targets_->checkNew(stored, next));
    if (!stored.layouts.empty() && stored.point.projection.type != next.point.projection.type) {
      RANGELINE_DETAIL_ASSIGN(
          const auto source,
          SourceRecord::readLive(*claim_->store()->snapshot(), stored, claim_->name()));
      if (source)
        return failedPrecondition(
            "it is the target of a fold of {}, so it cannot have withLatestBy",
            quote(source->name));
      return raiseFormat(*claim_->store(), kLateRankFormat);
    }
    if (!declared_->folds.empty()) return raiseFormat(*claim_->store(), kFoldFormat);
    return next.versionedPart() != 0 ? raiseFormat(*claim_->store(), kTimeFormat)
                                     : absl::OkStatus();
  }

  absl::StatusOr<Schema> resolve(const Schema& stored, bool hasData) const {
    RANGELINE_DETAIL_ASSIGN(const auto header, CatalogHeader::read(*claim_->store()->snapshot()));
    return SchemaChange(stored, *declared_, header.format).resolve(hasData);
  }

  [[gnu::cold]] absl::StatusOr<Schema> create() const {
    RANGELINE_DETAIL_ASSIGN(Schema schema, resolve(Schema(), false));
    RANGELINE_DETAIL_TRY(admit(Schema(), schema));
    const std::lock_guard lock(claim_->headerMutex());
    RANGELINE_DETAIL_ASSIGN(CatalogHeader header,
                            CatalogHeader::read(*claim_->store()->snapshot()));
    schema.id = header.nextMirror++;
    schema.instance = randomWord();
    if (schema.id > KeySpace::kMaxMirror) {
      return failedPrecondition("the store has used up its {} mirror numbers; use a new store",
                                KeySpace::kMaxMirror);
    }
    RANGELINE_DETAIL_TRY(targets_->claim(Schema(), schema, 0));
    StoreBatch batch;
    header.addTo(batch);
    Journal(schema).create(batch);
    schema.space(kPointPart).create(batch);
    for (const SchemaIndex& index : schema.indexes) schema.space(index.part).create(batch);
    RANGELINE_DETAIL_TRY(writeSchema(*claim_, schema, std::move(batch)));
    return schema;
  }

  /// Changes the stored schema to the declared one, and returns that. The stored schema holds until
  /// the last write; before it, the new indexes count as its garbage.
  [[gnu::cold]] absl::StatusOr<Schema> migrate(Schema stored) const {
    RANGELINE_DETAIL_ASSIGN(Schema next, resolve(stored, false));
    if (next == stored) return next;
    RANGELINE_DETAIL_ASSIGN(
        const auto engine,
        Engine::recover(
            claim_, stored,
            {stored.spec(), declared_->memoryBytes, declared_->chunkRows, {}, declared_->pool}));
    RANGELINE_DETAIL_ASSIGN(const bool hasData, hasRows(engine->view()));
    RANGELINE_DETAIL_TRY(resolve(stored, hasData).status());
    RANGELINE_DETAIL_ASSIGN(StoreBatch boundary, widenBoundary(stored, next));
    for (const SchemaIndex& index : stored.indexes) {
      if (index.spec.kind == IndexKind::kFold && next.findIndex(index.spec.name) == nullptr)
        RANGELINE_DETAIL_TRY(checkFoldMayEnd(engine->view(), stored, index));
    }
    RANGELINE_DETAIL_TRY(admit(stored, next));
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
      if (hasData && index.part >= firstNewPart && index.spec.kind != IndexKind::kFold)
        RANGELINE_DETAIL_TRY(fill_(*engine, next, index));
    }
    RANGELINE_DETAIL_TRY(fillFolds(stored, next, firstNewPart));
    RANGELINE_DETAIL_TRY(writeSchema(*claim_, next, std::move(boundary)));
    return next;
  }

  /// The write that keeps a tier's boundary where it is, if its index takes a wider type.
  [[gnu::cold]] absl::StatusOr<StoreBatch> widenBoundary(const Schema& stored,
                                                         const Schema& next) const {
    RANGELINE_DETAIL_ASSIGN(auto record, TierRecord::read(*claim_->store()->snapshot(), stored));
    if (!record || record->boundary.empty()) return StoreBatch();
    const SchemaIndex* before = stored.findIndex(record->index);
    const SchemaIndex* after = next.findIndex(record->index);
    if (before == nullptr || after == nullptr) return StoreBatch();
    const auto& from = before->spec.projection;
    const auto& to = after->spec.projection;
    if (auto boundary = widenedRangeValue(record->boundary, from.type, to.type)) {
      record->boundary = *std::move(boundary);
      return record->batchFor(next);
    }
    if (from.field.empty() || from.field != to.field) return StoreBatch();
    return failedPrecondition(
        "field {} cannot be widened, since the boundary of its tiers is stored as {}; keep its "
        "type, or copy the rows to new mirrors",
        quote(to.field), from.type);
  }

  /// Folds come last, since one may read a new index.
  [[gnu::cold]] absl::Status fillFolds(const Schema& stored, const Schema& next,
                                       std::uint64_t firstNewPart) const {
    RANGELINE_DETAIL_TRY(targets_->claim(stored, next, firstNewPart));
    for (const SchemaIndex& index : next.indexes) {
      if (index.part < firstNewPart || index.spec.kind != IndexKind::kFold ||
          !declared_->migration.fills.contains(index.spec.name))
        continue;
      RANGELINE_DETAIL_ASSIGN(const auto engine, recover(next));
      RANGELINE_DETAIL_TRY(fill_(*engine, next, index));
    }
    return absl::OkStatus();
  }

  /// Whether any fill would find a row to read.
  static absl::StatusOr<bool> hasRows(const TableView& view) {
    std::vector<const StoredIndex*> sources{nullptr};
    for (const StoredIndex& index : view.table->ranges) sources.push_back(&index);
    for (const StoredIndex* source : sources) {
      RowStream rows = openLastRows(view, source);
      RANGELINE_DETAIL_TRY(rows.next());
      if (!rows.run().empty()) return true;
    }
    return false;
  }

  const TableDeclaration* declared_;
  FillIndex fill_;
  std::optional<FoldTargets> targets_;
  std::shared_ptr<const NameClaim> claim_;
};

}  // namespace rangeline::detail
