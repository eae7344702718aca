#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>
#include "rangeline/engine/boundary/fold_rule.hpp"
#include "rangeline/engine/catalog/source_record.hpp"
#include "rangeline/engine/format/tier_record.hpp"
#include "rangeline/engine/maintenance/kept_windows.hpp"
#include "rangeline/engine/read/open_source.hpp"
#include "rangeline/engine/table/commit.hpp"

namespace rangeline::detail {

/// The targets of a mirror's folds, while that mirror opens. It holds their write locks, so that
/// the host puts nothing into one between its check and its claim.
class FoldTargets {
 public:
  /// `declared` must outlive it.
  FoldTargets(const TableDeclaration& declared, std::string source)
      : declared_(&declared), source_(std::move(source)) {}

  /// Refuses targets that can never suit the source in `store`, and locks the others.
  [[gnu::cold]] absl::Status lock(const Store* store) {
    std::vector<Engine*> targets;
    for (const auto& fold : declared_->folds) {
      Engine& target = *targets.emplace_back(&engineOf(*fold->target()));
      if (&target.store() != store)
        return refusal(target, "is in another store, so the two cannot commit together");
      if (target.table().name == source_) return refusal(target, "is this mirror itself");
      if (reachesSource(target)) return refusal(target, "feeds this mirror, which makes a cycle");
      if (target.table().versioned != nullptr || target.table().isRankedByField())
        return refusal(target, "is versioned or has withLatestBy, so a new total might lose");
    }
    return targets.empty() ? absl::OkStatus() : lock_.emplace(targets).status();
  }

  /// Checks that each target whose fold is new in `next` is free. It must be empty too, unless this
  /// source wrote its rows and is to fill it again.
  [[gnu::cold]] absl::Status checkNew(const Schema& stored, const Schema& next) const {
    for (const auto& fold : declared_->folds) {
      Engine& target = engineOf(*fold->target());
      const std::string& name = target.table().name;
      if (next.findIndex(name)->part < stored.nextPart) continue;
      const TableView view = target.view();
      RANGELINE_DETAIL_TRY(checkNotRolledOver(*view.stored, stored, *fold));
      RANGELINE_DETAIL_ASSIGN(const bool isHistorical,
                              TierRecord::isHistorical(*view.stored, target.schema()));
      if (isHistorical) return refusal(target, "is a historical tier");

      const auto isOwn = [&](const std::optional<SourceRecord>& record) {
        return record && record->name == source_ && record->instance == stored.instance;
      };
      RANGELINE_DETAIL_ASSIGN(const auto live,
                              SourceRecord::readLive(*view.stored, target.schema(), name));
      if (live && !isOwn(live)) {
        return failedPrecondition(
            "the target {} already has a source, {}; give each fold a target of its own",
            quote(name), quote(live->name));
      }
      RANGELINE_DETAIL_ASSIGN(const auto last, SourceRecord::read(*view.stored, target.schema()));
      if (isOwn(last) && declared_->migration.fills.contains(name)) {
        RANGELINE_DETAIL_TRY(checkRefill(*fold, stored, next));
        continue;
      }
      RowStream rows = openAll(view, nullptr);
      RANGELINE_DETAIL_TRY(rows.next());
      if (!rows.run().empty())
        return failedPrecondition(
            "the target {} of a new fold has rows; {}", quote(name),
            isOwn(last) ? "pass a Migration that fills it" : "give the fold an empty one");
    }
    return absl::OkStatus();
  }

  /// Records the source in each target whose fold has a part from `firstNewPart` on. `stored` is
  /// the schema that still holds.
  [[gnu::cold]] absl::Status claim(const Schema& stored, const Schema& next,
                                   std::uint64_t firstNewPart) const {
    for (const auto& fold : declared_->folds) {
      Engine& target = engineOf(*fold->target());
      SourceRecord record = recordOf(next, target);
      if (record.part < firstNewPart) continue;
      if (fold->index() != nullptr) {
        RANGELINE_DETAIL_ASSIGN(
            const auto kept,
            KeptWindows::find(*target.store().snapshot(), stored, *fold, declared_->migration));
        record.keptBelow = kept.below;
      }
      target.mayBeFed() = true;
      RANGELINE_DETAIL_TRY(forgetOffsets(*fold));
      RANGELINE_DETAIL_TRY(record.write(target.store(), target.schema()));
    }
    return absl::OkStatus();
  }

  /// Gives the source's engine its folds.
  [[gnu::cold]] absl::Status link(Engine& source) const {
    for (const auto& fold : declared_->folds) {
      Engine& target = engineOf(*fold->target());
      RANGELINE_DETAIL_ASSIGN(const auto record,
                              SourceRecord::read(*target.store().snapshot(), target.schema()));
      if (record != recordOf(source.schema(), target)) {
        return failedPrecondition(
            "a migration began to fill the target {} and did not finish; open the mirror with "
            "that migration again",
            quote(target.table().name));
      }

      const IndexIdentity* index = fold->index();
      source.folds().push_back(
          {fold, &target, index == nullptr ? nullptr : source.table().storedIndex(index->name)});
    }
    return absl::OkStatus();
  }

  void unlock() { lock_.reset(); }

 private:
  static absl::Status refusal(const Engine& target, std::string_view why) {
    return invalidArgument("the target {} of a fold {}", quote(target.table().name), why);
  }

  absl::Status checkRefill(const FoldDeclaration& fold, const Schema& stored,
                           const Schema& next) const {
    const IndexIdentity* index = fold.index();
    if (index == nullptr) return absl::OkStatus();
    const Engine& target = engineOf(*fold.target());
    const auto fill = declared_->migration.fills.find(index->name);
    if (stored.findIndex(index->name) != nullptr &&
        next.findIndex(index->name)->part >= stored.nextPart &&
        fill != declared_->migration.fills.end() && !fill->second) {
      return failedPrecondition(
          "index {0} is folded into {1}, whose windows its current values cannot make again; pass "
          "Migration().fillFromHistory({0}, {0})",
          quote(index->name), quote(target.table().name));
    }
    RANGELINE_DETAIL_ASSIGN(const auto kept, KeptWindows::find(*target.store().snapshot(), stored,
                                                               fold, declared_->migration));
    return kept.checkShape(target, stored,
                           FoldRule(next.findIndex(target.table().name)->spec.id.type));
  }

  /// Refuses a new fold of an index whose older rows are in a historical tier.
  static absl::Status checkNotRolledOver(const StoreSnapshot& stored, const Schema& source,
                                         const FoldDeclaration& fold) {
    const IndexIdentity* index = fold.index();
    if (index == nullptr || source.findIndex(index->name) == nullptr) return absl::OkStatus();
    RANGELINE_DETAIL_ASSIGN(const auto tier, TierRecord::read(stored, source));
    if (!tier || tier->realTime != source.instance || tier->index != index->name ||
        tier->boundary.empty())
      return absl::OkStatus();
    return failedPrecondition(
        "rows of index {} have rolled over to a historical tier, so a fill of the target {} would "
        "miss them; copy the rows of both tiers to a new mirror that has the fold",
        quote(index->name), quote(fold.target()->info().name));
  }

  /// A target has the offsets of its source alone, and those of an earlier one may be higher.
  static absl::Status forgetOffsets(const FoldDeclaration& fold) {
    Engine& target = engineOf(*fold.target());
    const std::unique_ptr<RecordCoder> coder = fold.makeTargetCoder();
    for (const auto& live = target.live(); !live.state().commitPoint.offsets.all().empty();) {
      const std::string topic = live.state().commitPoint.offsets.all().front().topic;
      BatchEncoder batch(target, *coder);
      RANGELINE_DETAIL_TRY(batch.resetTopic(topic));
      RANGELINE_DETAIL_TRY(commitBatch(batch));
    }
    return absl::OkStatus();
  }

  bool reachesSource(Engine& engine) const {
    return std::ranges::any_of(engine.folds(), [&](const FoldLink& fold) {
      return fold.target->table().name == source_ || reachesSource(*fold.target);
    });
  }

  SourceRecord recordOf(const Schema& source, const Engine& target) const {
    const SchemaIndex& fold = *source.findIndex(target.table().name);
    return {source_, source.instance, fold.part, std::string(FoldRule(fold.spec.id.type).shape())};
  }

  const TableDeclaration* declared_;
  std::string source_;
  std::optional<WriteLock> lock_;
};

}  // namespace rangeline::detail
