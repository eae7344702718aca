#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/format/latest_row.hpp"
#include "rangeline/engine/format/secondary_entry.hpp"
#include "rangeline/engine/read/gap_snapshot.hpp"
#include "rangeline/engine/read/view_source.hpp"

namespace rangeline::detail {

/// A secondary index: current values, by indexed value and then by key. A group is the entries of
/// one indexed value; the groups and the keys in each may run in opposite directions.
class SecondarySource final : public ViewSource {
 public:
  SecondarySource(SharedView&& tableView, Scan&& wanted, const StoredIndex& index)
      : ViewSource(std::move(tableView), std::move(wanted)),
        stored_(view(), index.space),
        entries_(stored_, index.space) {}

 private:
  absl::Status read(Run& run) override {
    while (!ended_) {
      RANGELINE_DETAIL_TRY(std::exchange(started_, true) ? entries_.step(keysDescend()) : start());
      if (!isInGroup()) RANGELINE_DETAIL_TRY(enterNextGroup());
      if (ended_) break;
      const std::string_view key = entries_.key().substr(group_.size());
      if (!scan().selects(key)) continue;
      RANGELINE_DETAIL_ASSIGN(const std::string_view entry,
                              view().findLatest(key, view().findTail(key), buffer_));
      if (entry.empty()) return damaged("secondary index " + quote(scan().index->name));
      RANGELINE_DETAIL_TRY(row_.parse(entry, view().table->layouts));
      row_.setRange(placeBefore(group_));
      run = row_.run(key);
      break;
    }
    return absl::OkStatus();
  }

  bool keysDescend() const { return scan().order.descendingKeys; }
  bool groupsDescend() const { return scan().order.descendingRange; }
  bool isInGroup() const {
    return !group_.empty() && entries_.valid() && entries_.key().starts_with(group_);
  }

  /// Finishes the group that the last page stopped in, if that is still within the bounds.
  absl::Status start() {
    if (!scan().after) return absl::OkStatus();
    std::string marked;
    appendRange(marked, scan().after->place);
    if (!groups_.contains(marked)) {
      leave(marked);
      return absl::OkStatus();
    }
    group_ = marked;
    marked.append(scan().after->key);
    const bool includesKey = scan().after->place.sequence == 0;
    if (includesKey == keysDescend()) marked.push_back('\0');
    return keysDescend() ? entries_.seekBefore(marked) : entries_.seek(marked);
  }

  void leave(const std::string& group) {
    groupsDescend() ? groups_.endBefore(group) : groups_.startAfter(group);
  }

  absl::Status enterNextGroup() {
    const bool sameWay = keysDescend() == groupsDescend();
    const bool isThere = sameWay && !group_.empty();
    if (!group_.empty()) leave(group_);
    if (!isThere && !groups_.isEmpty())
      RANGELINE_DETAIL_TRY(entries_.seekStart(groups_, groupsDescend()));
    ended_ = groups_.isEmpty() || !entries_.valid() || !groups_.contains(entries_.key());
    if (ended_) return absl::OkStatus();

    ByteReader in(entries_.value());
    const std::uint64_t size = in.varint();
    if (size < kWordBytes || size > entries_.key().size()) return damaged("a secondary index");
    group_ = entries_.key().substr(0, size);
    if (sameWay) return absl::OkStatus();
    ByteRange members{group_, {}};
    members.endAt(group_);
    RANGELINE_DETAIL_TRY(entries_.seekStart(members, keysDescend()));
    return isInGroup() ? absl::OkStatus() : damaged("a secondary index");
  }

  GapSnapshot stored_;
  SpaceIterator entries_;
  ByteRange groups_ = scan().range;  ///< the groups that have not been read to their end
  std::string group_;
  std::string buffer_;
  LatestRow row_;
  bool started_ = false;
  bool ended_ = false;
};

}  // namespace rangeline::detail
