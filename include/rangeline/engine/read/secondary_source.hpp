#pragma once

#include <optional>
#include <string>
#include <utility>

#include "rangeline/engine/read/current_reader.hpp"
#include "rangeline/engine/read/index_reader.hpp"
#include "rangeline/engine/read/view_source.hpp"

namespace rangeline::detail {

/// A secondary index: current values, by indexed value and then by key. A group is the entries of
/// one indexed value; the groups and the keys in each may run in opposite directions.
class SecondarySource final : public ViewSource {
 public:
  SecondarySource(SharedView&& tableView, Scan&& wanted, const StoredIndex& index)
      : ViewSource(std::move(tableView), std::move(wanted)),
        pages_(view(), index),
        reader_(pages_, scan().limit) {
    if (scan().after) resume(*scan().after);
  }

  std::uint64_t chunksRead() const override { return pages_.pagesRead(); }

 private:
  absl::Status read(Run& run) override {
    for (run = {}; run.empty();) {
      if (entries_.empty()) RANGELINE_DETAIL_TRY(reader_.next(entries_));
      if (entries_.empty()) {
        if (groups_.isEmpty()) break;
        RANGELINE_DETAIL_TRY(startGroups());
        continue;
      }
      RANGELINE_DETAIL_ASSIGN(const SecondaryEntry entry, takeEntry());
      if (!scan().selects(entry.key)) continue;
      RANGELINE_DETAIL_TRY(current_.find(entry.key, row_));
      if (!row_.exists()) return damaged("secondary index " + quote(scan().index->name));
      row_.setRange(placeBefore(entry.indexed));
      run = row_.run(entry.key);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<SecondaryEntry> takeEntry() {
    const std::optional<SecondaryEntry> entry =
        SecondaryEntry::of(entries_, entries_.take(1).begin, keyRoom_);
    if (!entry) return damaged("secondary index " + quote(scan().index->name));
    return *entry;
  }

  /// Finishes the group that the token stopped in, if that is still within the bounds.
  void resume(const Mark& mark) {
    appendRange(marked_, mark.place);
    const bool isWithin = groups_.contains(marked_);
    Span rest = enterGroup(marked_);
    marked_.append(mark.key);
    rest.resumeAt((mark.place.sequence == 0) == rest.backward ? Edge::after(marked_)
                                                              : Edge{marked_});
    if (isWithin) reader_.start(rest);
  }

  /// Starts on all the groups that are left, or on the first if its keys run the other way.
  absl::Status startGroups() {
    const Order& order = scan().order;
    reading_ = groups_;
    reader_.start(spanOf(reading_, order.descendingRange));
    if (order.descendingKeys != order.descendingRange) RANGELINE_DETAIL_TRY(reader_.next(entries_));
    if (entries_.empty()) {
      groups_.endBefore("");
      return absl::OkStatus();
    }
    RANGELINE_DETAIL_ASSIGN(const SecondaryEntry first, takeEntry());
    const ByteRange before = groups_;
    reader_.start(enterGroup(std::string(first.indexed)));
    entries_ = {};
    return groups_ == before ? damaged("secondary index " + quote(scan().index->name))
                             : absl::OkStatus();
  }

  /// Leaves only later groups to be read, and returns the entries of this one.
  Span enterGroup(const std::string& group) {
    scan().order.descendingRange ? groups_.endBefore(group) : groups_.startAfter(group);
    reading_ = {group, {}};
    reading_.endAt(group);
    return spanOf(reading_, scan().order.descendingKeys);
  }

  PageReader pages_;
  IndexReader reader_;
  CurrentReader current_{view()};
  ByteRange groups_ = scan().range;  ///< the groups that `reader_` has not been started on
  ByteRange reading_;
  std::string marked_;
  Run entries_;
  KeyBytes keyRoom_{};
  CurrentRow row_;
};

}  // namespace rangeline::detail
