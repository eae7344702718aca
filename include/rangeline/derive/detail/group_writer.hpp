#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>
#include "rangeline/derive/detail/fold_parts.hpp"

namespace rangeline::detail {

/// Keeps a total of the source's current values for each group.
///
/// The fold's entry for a group holds how many members it has, and the number of the record that
/// started it. If the host erases the group's total it starts again, and a value from before then
/// is no member: it is never subtracted.
class GroupWriter final : public FoldWriter {
 public:
  explicit GroupWriter(FoldParts parts) : fold_(std::move(parts)) {}

  absl::Status apply(const SourceChange& change) override {
    if (!change.isLatest) return absl::OkStatus();
    if (change.previousSequence != 0) RANGELINE_DETAIL_TRY(leave(change));
    RANGELINE_DETAIL_TRY(join(change.sequence));
    return fold_.isFull() ? flush() : absl::OkStatus();
  }

  absl::Status flush() override {
    for (std::size_t number = 0; number < groups_.size(); ++number) {
      const Group& group = groups_[number];
      const std::string_view key = fold_.held.keyAt(number);
      std::optional<std::string> entry;
      if (group.members > 0) {
        appendVarint(entry.emplace(), group.members);
        appendVarint(*entry, group.since);
        if (group.isChanged) RANGELINE_DETAIL_TRY(fold_.write(number, key));
      } else if (group.isStored) {
        RANGELINE_DETAIL_TRY(fold_.target->erase(key, group.isPurged));
      }
      if (entry != group.entry) fold_.entries().write(std::string(key), std::move(entry));
    }
    groups_.clear();
    fold_.held = {};
    return absl::OkStatus();
  }

 private:
  struct Group {
    std::optional<std::string> entry;  ///< as it is stored
    bool isStored = false;             ///< whether the target has its total
    bool isChanged = false;
    bool isPurged =
        false;  ///< whether its last member to leave was; its name may be that member's data
    std::uint64_t members = 0;
    std::uint64_t since = 0;
  };

  absl::Status leave(const SourceChange& change) {
    RANGELINE_DETAIL_TRY(fold_.totals->encodeGroup(/*ofPrevious=*/true, key_));
    if (key_.empty()) return absl::OkStatus();
    RANGELINE_DETAIL_ASSIGN(const std::size_t number, hold());
    Group& group = groups_[number];
    if (group.members == 0 || change.previousSequence < group.since) return absl::OkStatus();
    group.isPurged = change.isPurge;
    group.isChanged = true;
    fold_.totals->subtract(number);
    return --group.members == 0 ? fold_.totals->load(number, nullptr) : absl::OkStatus();
  }

  absl::Status join(std::uint64_t sequence) {
    RANGELINE_DETAIL_TRY(fold_.totals->encodeGroup(/*ofPrevious=*/false, key_));
    if (key_.empty()) return absl::OkStatus();
    RANGELINE_DETAIL_ASSIGN(const std::size_t number, hold());
    Group& group = groups_[number];
    if (group.members++ == 0) group.since = sequence;
    group.isChanged = true;
    fold_.totals->add(number);
    return absl::OkStatus();
  }

  /// The number of the group `key_`, which it reads unless it is held.
  absl::StatusOr<std::size_t> hold() {
    const std::size_t number = fold_.held.insert(key_);
    if (number < groups_.size()) return number;
    Group& group = groups_.emplace_back();
    RANGELINE_DETAIL_ASSIGN(group.entry, fold_.entries().get(key_));
    RANGELINE_DETAIL_ASSIGN(const Column* total, fold_.target->find(key_));
    group.isStored = total != nullptr;
    if (group.isStored && group.entry) {
      ByteReader in(*group.entry);
      group.members = in.varint();
      group.since = in.varint();
      if (!in.finished()) return damaged("the count of a group");
    }
    RANGELINE_DETAIL_TRY(fold_.totals->load(number, group.members > 0 ? total : nullptr));
    return number;
  }

  FoldParts fold_;
  std::vector<Group> groups_;  ///< by their numbers
  std::string key_;
};

}  // namespace rangeline::detail
