#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/boundary/clocks.hpp"
#include "rangeline/engine/boundary/fold.hpp"
#include "rangeline/engine/boundary/fold_rule.hpp"
#include "rangeline/engine/boundary/open_windows.hpp"
#include "rangeline/engine/boundary/retention.hpp"
#include "rangeline/engine/catalog/source_record.hpp"
#include "rangeline/engine/catalog/stored_retention.hpp"
#include "rangeline/engine/table/commit.hpp"

namespace rangeline::detail {

/// The windows that the fill of a fold keeps, since its index may lack some of their rows.
struct KeptWindows {
  std::string below;  ///< they start below this edge
  std::size_t timeBytes = 0;
  std::optional<SchemaIndex> former = {};  ///< the fold that the new one replaces

  /// `source` is the stored schema, and `fold` one of windows.
  [[gnu::cold]] static absl::StatusOr<KeptWindows> find(const StoreSnapshot& stored,
                                                        const Schema& source,
                                                        const FoldDeclaration& fold,
                                                        const MigrationPlan& plan) {
    KeptWindows kept{.timeBytes = fold.timeBytes()};
    if (const SchemaIndex* former = source.findIndex(fold.target()->info().name))
      kept.former = *former;
    const Engine& target = engineOf(*fold.target());
    RowStream windows = openAll(target.view(), nullptr);
    RANGELINE_DETAIL_TRY(windows.next());
    const bool mayKeepAny = kept.former || !windows.run().empty();
    // The index may have been rebuilt since, with no trace of what it had lost.
    RANGELINE_DETAIL_ASSIGN(const auto record, SourceRecord::read(stored, target.schema()));
    if (record && mayKeepAny) kept.below = record->keptBelow;

    const IndexIdentity& index = *fold.index();
    const auto fill = plan.fills.find(index.name);
    for (const auto& [spec, part] : source.indexes) {
      const bool gaveRows = spec.name == index.name ||
                            (kept.former && FoldRule(kept.former->spec.id.type).reads(spec.name)) ||
                            (fill != plan.fills.end() && fill->second == spec.name);
      if (!gaveRows || spec.kind != IndexKind::kRange || spec.projection.type != index.type)
        continue;
      RANGELINE_DETAIL_ASSIGN(const Retention retention, readRetention(stored, source, part));
      RANGELINE_DETAIL_ASSIGN(const std::string expired, readExpired(stored, source, part));
      kept.below =
          std::max({kept.below, std::string(retention.wholeFrom()), mayKeepAny ? expired : ""});
    }
    return kept;
  }

  /// These two take the key of a window in the target.
  bool has(std::string_view window) const { return timeOf(window, 2) < below; }
  bool hasWholly(std::string_view window) const { return timeOf(window, 1) < below; }

  /// Refuses to keep, in `target`, windows of another shape than that of the rule `next`.
  [[gnu::cold]] absl::Status checkShape(const Engine& target, const Schema& source,
                                        const FoldRule& next) const {
    const TableView view = target.view();
    RANGELINE_DETAIL_ASSIGN(const auto record, SourceRecord::read(*view.stored, target.schema()));
    const std::string shape(former   ? FoldRule(former->spec.id.type).shape()
                            : record ? std::string_view(record->shape)
                                     : std::string_view());
    if (below.empty() || shape == next.shape()) return absl::OkStatus();
    bool keepsAny = false;
    RowStream windows = openAll(view, nullptr);
    while (!keepsAny && windows.next().ok() && !windows.run().empty())
      keepsAny = has(windows.run().key);
    RANGELINE_DETAIL_TRY(windows.error());
    if (former && !keepsAny) {
      RANGELINE_DETAIL_ASSIGN(keepsAny, hasOpenWindow(view.stored, source));
    }
    if (!keepsAny) return absl::OkStatus();
    return failedPrecondition(
        "the target {} has {} from before the cutoff, which the index cannot make again as {}; "
        "declare the windows as they were, or give the new ones a target of their own beside them",
        quote(target.table().name), shape.empty() ? "windows" : shape, next.shape());
  }

  /// Whether the former fold holds back a window that is to be kept.
  absl::StatusOr<bool> hasOpenWindow(std::shared_ptr<const StoreSnapshot> stored,
                                     const Schema& source) const {
    PendingEntries entries(std::move(stored), source.space(former->part));
    std::string from = OpenWindows::kFirst;
    RANGELINE_DETAIL_TRY(OpenWindows(entries, timeBytes)
                             .walk(from, [&](const std::string& window,
                                             std::string_view /*total*/) { return !has(window); }));
    return from != OpenWindows::kEnd;
  }

 private:
  /// The last encoded time of a window's key, or the one before it.
  std::string_view timeOf(std::string_view window, std::size_t fromEnd) const {
    return window.substr(window.size() - std::min(window.size(), fromEnd * timeBytes), timeBytes);
  }
};

/// Refuses to end a fold while it holds back a window that its index could not make again.
[[gnu::cold]] inline absl::Status checkFoldMayEnd(const TableView& view, const Schema& source,
                                                  const SchemaIndex& fold) {
  const FoldRule rule(fold.spec.id.type);
  RANGELINE_DETAIL_ASSIGN(const auto target, readSchema(*view.stored, fold.spec.name));
  if (!target || !rule.isWhenClosed()) return absl::OkStatus();
  const PendingEntries entries(view.stored, source.space(fold.part));
  RANGELINE_DETAIL_ASSIGN(const Clocks clocks, Clocks::read(entries, {}));
  for (const StoredIndex& index : view.table->ranges) {
    const KeptWindows kept{std::string(view.state->retentionOf(index.numberInKind).wholeFrom()),
                           clocks.streamTime().size(), fold};
    if (!rule.reads(index.spec.name) || kept.timeBytes == 0) continue;
    RANGELINE_DETAIL_ASSIGN(const bool wouldLose, kept.hasOpenWindow(view.stored, source));
    if (!wouldLose) continue;
    return failedPrecondition(
        "the fold into {} has open windows whose rows are trimmed; before you drop it, open the "
        "mirror with it and close them with advanceTime",
        quote(fold.spec.name));
  }
  return absl::OkStatus();
}

}  // namespace rangeline::detail
