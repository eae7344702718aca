#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/limits.hpp"
#include "rangeline/derive/detail/fold_parts.hpp"
#include "rangeline/derive/detail/window_keys.hpp"
#include "rangeline/engine/boundary/open_windows.hpp"

namespace rangeline::detail {

/// Where a fold keeps the windows that may still change: in its target, or under `whenClosed` among
/// its own entries until they close. Those in the target are then *final*.
class WindowStore {
 public:
  /// All three must outlive it.
  WindowStore(const FoldParts& fold, const WindowRule& rule, const BucketEdges& edges)
      : fold_(&fold), edges_(&edges), holdsBack_(rule.isWhenClosed) {}

  /// The total of a window that is not final, or null. It lasts until the next call.
  absl::StatusOr<const Column*> find(std::string_view window) {
    if (!holdsBack_) return fold_->target->find(window);
    if (window != foundWindow_) {
      foundWindow_.clear();
      RANGELINE_DETAIL_ASSIGN(found_, open().find(window));
      foundWindow_ = window;
    }
    return found_ ? fold_->target->decodeTotal(*found_) : nullptr;
  }

  /// Whether a window that `find` lacks is final.
  absl::StatusOr<bool> isFinal(std::string_view window) const {
    if (!holdsBack_) return false;
    RANGELINE_DETAIL_ASSIGN(const Column* total, fold_->target->find(window));
    return total != nullptr;
  }

  absl::StatusOr<std::string> dormantCellsOf(std::string_view window) {
    if (!fold_->target->hasDormantFields()) return std::string();
    RANGELINE_DETAIL_ASSIGN(const Column* total, find(window));
    return fold_->target->dormantCellsOf(total);
  }

  /// Writes the total of that number. With no `dormantCells`, a window that `isStored` keeps its
  /// own.
  absl::Status write(std::size_t total, std::string_view window, bool isStored,
                     std::string dormantCells = {}) {
    if (!holdsBack_) return fold_->write(total, window, dormantCells);
    RANGELINE_DETAIL_TRY(checkKeySize(window.size()));
    if (isStored && dormantCells.empty()) {
      RANGELINE_DETAIL_ASSIGN(dormantCells, dormantCellsOf(window));
    }
    fold_->totals->hold(total);
    RANGELINE_DETAIL_ASSIGN(std::string bytes, fold_->target->encodeTotal(dormantCells));
    foundWindow_.clear();
    const OpenWindows windows = open();
    windows.put(window, std::move(bytes), !isStored);
    std::string& first = fold_->memory->firstOpen;
    if (!isStored) first = std::min(first, windows.placeOf(window));
    return absl::OkStatus();
  }

  /// Writes total 0 as a window that a fill takes over. The target may have it too, and keeps it
  /// until the migration has succeeded.
  absl::Status adopt(std::string_view window, std::string dormantCells) {
    if (holdsBack_) fold_->entries().write(std::string("a").append(window), "");
    return write(0, window, /*isStored=*/false, std::move(dormantCells));
  }

  /// Erases some adopted windows from the target, and says whether more are left.
  absl::StatusOr<bool> withdrawAdopted() {
    if (!fold_->memory->mayHaveAdopted) return false;
    std::vector<std::string> entries;
    RANGELINE_DETAIL_TRY(fold_->entries().scan("a", "b", [&](auto entry, auto /*nothing*/) {
      entries.emplace_back(entry);
      return entries.size() < kMostWindows;
    }));
    for (const std::string& entry : entries) {
      const std::string_view window = std::string_view(entry).substr(1);
      RANGELINE_DETAIL_ASSIGN(const bool isThere, isFinal(window));
      if (isThere) RANGELINE_DETAIL_TRY(fold_->target->erase(window, /*isPurge=*/false));
      fold_->entries().write(entry, std::nullopt);
    }
    return fold_->memory->mayHaveAdopted = entries.size() == kMostWindows;
  }

  absl::Status erase(std::string_view window) {
    if (!holdsBack_) return fold_->target->erase(window, /*isPurge=*/false);
    foundWindow_.clear();
    open().erase(window);
    return absl::OkStatus();
  }

  /// The ends of the key's nearest window, final or not, that starts on that side of `time`. It may
  /// overlook one that ends below `reach`.
  absl::StatusOr<std::optional<Bucket>> findNearest(std::string_view key, Ordinal time, Side side,
                                                    Ordinal reach = 0) const {
    const WindowKeys keys(*edges_);
    RANGELINE_DETAIL_ASSIGN(std::optional<Bucket> nearest,
                            keys.firstEnds(fold_->target->open(keys.scanNearest(key, time, side))));
    if (!holdsBack_) return nearest;
    RANGELINE_DETAIL_TRY(open().walkKey(key, edges_->encode(reach), [&](auto start, auto end) {
      const Bucket ends{keys.timeOf(start), keys.timeOf(end)};
      const bool isAfter = ends.first > time;
      if (isAfter == (side == Side::kAfter) &&
          (!nearest || isAfter == (ends.first < nearest->first)))
        nearest = ends;
      return !isAfter;
    }));
    return nearest;
  }

  /// A purge takes only so many of a key's windows from the target in its commit, and goes on with
  /// the others in steps. A delete takes them all, or else passes the limit on a batch.
  absl::Status eraseAll(std::string_view key, bool isPurge) {
    constexpr std::size_t kMostPurgedBytes = std::size_t{16} << 20;
    std::vector<std::string> windows;
    if (holdsBack_) {
      RANGELINE_DETAIL_TRY(open().walkKey(key, "", [&](auto start, auto end) {
        windows.push_back(std::string(key).append(start).append(end));
        return true;
      }));
      for (const std::string& window : std::exchange(windows, {}))
        RANGELINE_DETAIL_TRY(erase(window));
    }
    PendingTable& target = *fold_->target;
    const std::size_t mostBytes = isPurge ? kMostPurgedBytes : kMaxBatchBytes;
    {
      RowStream stored(target.open(WindowKeys::scanOfKey(key)), nullptr);
      for (std::size_t bytes = target.bytes();
           bytes <= mostBytes && stored.next().ok() && !stored.run().empty();)
        bytes += windows.emplace_back(stored.run().key).size();
      RANGELINE_DETAIL_TRY(stored.error());
    }
    for (const std::string& window : windows) {
      if (target.bytes() > mostBytes) break;
      RANGELINE_DETAIL_TRY(target.erase(window, isPurge));
    }
    return absl::OkStatus();
  }

  /// Moves to the target, by their ends, some of the windows whose encoded end is below `edge`.
  /// Says whether more are left. No total may be held.
  absl::StatusOr<bool> close(std::string_view edge) {
    constexpr std::size_t kMostBytes = std::size_t{1} << 20;
    const OpenWindows windows = open();

    std::string& first = fold_->memory->firstOpen;
    const auto isAnyLeft = [&] {
      return first != OpenWindows::kEnd && windows.endAt(first) < edge;
    };
    if (!isAnyLeft()) return false;

    std::vector<std::pair<std::string, std::string>> closed;
    std::size_t bytes = 0;
    RANGELINE_DETAIL_TRY(windows.walk(first, [&](std::string window, std::string_view total) {
      if (std::string_view(window).substr(window.size() - edges_->bytes()) >= edge ||
          closed.size() == kMostWindows || bytes > kMostBytes)
        return false;
      bytes += window.size() + total.size();
      closed.emplace_back(std::move(window), total);
      return true;
    }));
    for (const auto& [window, stored] : closed) {
      RANGELINE_DETAIL_ASSIGN(const Column* total, fold_->target->decodeTotal(stored));
      RANGELINE_DETAIL_TRY(fold_->totals->load(0, total));
      RANGELINE_DETAIL_TRY(
          inWindow(fold_->write(0, window, fold_->target->dormantCellsOf(total)), window));
      RANGELINE_DETAIL_TRY(erase(window));
    }
    return isAnyLeft();
  }

 private:
  static constexpr std::size_t kMostWindows = 4096;  ///< that one commit moves

  /// A total that the target refuses holds up the source, until its key is purged.
  absl::Status inWindow(const absl::Status& status, std::string_view window) const {
    RecordCoder& coder = fold_->target->coder();
    return status.ok() || !coder.decodeKey(window).ok()
               ? status
               : annotate(status, "closing window " + coder.showKey());
  }

  OpenWindows open() const { return {fold_->entries(), edges_->bytes()}; }

  const FoldParts* fold_;
  const BucketEdges* edges_;
  bool holdsBack_;
  std::string foundWindow_;  ///< the last that `find` read, or empty
  std::optional<std::string> found_;
};

}  // namespace rangeline::detail
