#pragma once

// The bodies of the functions in folds.hpp.

#include <fmt/format.h>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include "rangeline/derive/detail/folds.hpp"  // NOLINT(misc-header-include-cycle): it declares these
#include "rangeline/derive/detail/group_writer.hpp"
#include "rangeline/derive/detail/session_writer.hpp"
#include "rangeline/derive/detail/window_rule.hpp"
#include "rangeline/derive/detail/window_writer.hpp"
#include "rangeline/engine/boundary/fold_memory.hpp"
#include "rangeline/engine/boundary/open_windows.hpp"

namespace rangeline::detail {

RANGELINE_DETAIL_BEGIN_MODE

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

absl::StatusOr<WindowRule> resolveWindows(const WindowSpec& spec, const RangeScale& scale) {
  return windowRuleFor(spec, scale);
}

absl::Status describeFold(const WindowPlan* windows, const TableSpec& source,
                          const TableInfo& target, IndexSpec& spec) {
  // A target that is dropped and made again has lost its totals, so it counts as another.
  const std::string instance = fmt::format("(target {:016x})", leadingWord(target.identity));
  if (windows == nullptr) {
    spec.id.type = "into groups " + instance;
    return absl::OkStatus();
  }
  RANGELINE_DETAIL_TRY(windows->rule.status());
  const std::size_t at = source.numberOf(windows->index->name) - 1;
  const IndexSpec* index = at < source.indexes.size() ? &source.indexes[at] : nullptr;
  if (index == nullptr || index->kind != IndexKind::kRange ||
      index->projection.type != windows->index->type) {
    return invalidArgument("it reads index {}, whose processor must be passed to open too",
                           quote(windows->index->name));
  }
  if (source.keyType != windows->sourceKeyType || target.spec.keyType != windows->targetKeyType) {
    return invalidArgument(
        "the target's key must be a tuple of this mirror's key, a start and an end, and neither "
        "may have useKeyCodec; they are stored as {} and {}",
        target.spec.keyType, source.keyType);
  }
  spec.projection = index->projection;
  spec.id.type =
      fmt::format("of index {} (version {}{}{}) into {} {}", quote(index->name), index->version,
                  index->duplicates != Duplicates::kKeepAll ? ", replacing" : "",
                  index->purgeOnDelete ? ", purging" : "", describe(*windows->rule), instance);
  return absl::OkStatus();
}

std::unique_ptr<FoldWriter> startFold(const WindowPlan* windows, std::string_view name,
                                      PendingTable& source, PendingTable& target,
                                      FoldMemory& memory, std::unique_ptr<FoldTotals> totals) {
  FoldParts parts{name, &source, &target, &memory, std::move(totals)};
  if (windows == nullptr) return std::make_unique<GroupWriter>(std::move(parts));
  if (windows->rule->kind == WindowSpec::Kind::kSessions)
    return std::make_unique<SessionWriter>(std::move(parts), *windows);
  return std::make_unique<WindowWriter>(std::move(parts), *windows);
}

std::size_t timeBytesOf(const WindowRule& rule) { return BucketEdges(rule.starts).bytes(); }

KeptFrom keptForWindows(const WindowRule& rule, const TableReader& target,
                        const std::string& cutoff, std::shared_ptr<CustomEntries> entries) {
  const BucketEdges edges(rule.starts);
  const Ordinal time = WindowKeys(edges).timeOf(cutoff);
  if (!rule.isOfSessions()) {
    return [start = edges.encode(WindowSpans(rule).firstStartAt(time))](std::string_view /*key*/) {
      return absl::StatusOr<std::string>(start);
    };
  }
  return [&rule, &target, edges, time,
          entries = std::move(entries)](std::string_view key) -> absl::StatusOr<std::string> {
    // A session spans the cutoff while a row there would join it.
    const Ordinal reach = edges.moved(time, rule.length, /*isDown=*/true);
    std::string kept = edges.encode(time);
    if (rule.isWhenClosed) {
      RANGELINE_DETAIL_TRY(OpenWindows(*entries, edges.bytes())
                               .walkKey(key, edges.encode(reach), [&](auto start, auto /*end*/) {
                                 kept = start;
                                 return false;
                               }));
      return kept;
    }
    const WindowKeys keys(edges);
    RANGELINE_DETAIL_ASSIGN(
        const auto session,
        keys.firstEnds(target.open(keys.scanNearest(key, time, Side::kAtOrBefore))));
    return session && session->last >= reach ? edges.encode(session->first) : kept;
  };
}

// NOLINTEND(misc-definitions-in-headers)

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline::detail
