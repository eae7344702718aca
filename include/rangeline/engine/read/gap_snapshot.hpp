#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/engine/format/key_space.hpp"
#include "rangeline/engine/read/table.hpp"

namespace rangeline::detail {

/// Walks one key space of a view's store, and seeks across the known gaps. The view and the space
/// must outlive it.
class GapIterator final : public StoreIterator {
 public:
  GapIterator(const TableView& view, const KeySpace& space) : view_(&view), space_(&space) {}

  absl::Status seek(std::string_view key) override {
    if (const KeyGap* gap = gaps().beside(key, true)) return cross(*gap, false);
    return restart().seek(key);
  }
  absl::Status seekBefore(std::string_view key) override {
    if (const KeyGap* gap = gaps().beside(key, true)) return cross(*gap, true);
    return restart().seekBefore(key);
  }
  absl::Status next() override { return step(false); }
  absl::Status previous() override { return step(true); }

  bool valid() const override { return !hasEnded_ && stored_->valid(); }
  std::string_view key() const override { return stored_->key(); }
  std::string_view value() const override { return stored_->value(); }

 private:
  const KeyGaps& gaps() const { return view_->state->gaps; }

  /// The store's iterator, for a seek.
  StoreIterator& restart() {
    if (!stored_) stored_ = view_->stored->iterator();
    hasEnded_ = false;
    wasBackward_.reset();
    return *stored_;
  }

  absl::Status step(bool backward) {
    if (wasBackward_ != backward) ahead_ = gaps().ahead(key(), backward);
    wasBackward_ = backward;
    if (ahead_ != nullptr && key() == (backward ? ahead_->after : ahead_->before))
      return cross(*ahead_, backward);
    return backward ? stored_->previous() : stored_->next();
  }

  absl::Status cross(const KeyGap& gap, bool backward) {
    const std::string& entry = backward ? gap.before : gap.after;
    hasEnded_ = !entry.starts_with(space_->prefix());
    if (hasEnded_) return absl::OkStatus();
    RANGELINE_DETAIL_TRY(restart().seek(entry));
    // Only damage takes the entry away, and the walk must still go the right way.
    return backward && !(valid() && key() == entry) ? stored_->seekBefore(entry) : absl::OkStatus();
  }

  const TableView* view_;
  const KeySpace* space_;
  std::unique_ptr<StoreIterator> stored_;
  bool hasEnded_ = true;
  std::optional<bool> wasBackward_;  ///< the way of the last move, if that was a step
  const KeyGap* ahead_ = nullptr;    ///< the next gap that way
};

/// A view's store, for a `SpaceIterator` over the point index or a secondary index. The view and
/// the space must outlive it and its iterators.
class GapSnapshot final : public StoreSnapshot {
 public:
  GapSnapshot(const TableView& view, const KeySpace& space) : view_(&view), space_(&space) {}

  absl::StatusOr<std::optional<std::string>> get(std::string_view key) const override {
    return view_->stored->get(key);
  }
  std::unique_ptr<StoreIterator> iterator() const override {
    if (view_->state->gaps.size() == 0) return view_->stored->iterator();
    return std::make_unique<GapIterator>(*view_, *space_);
  }

 private:
  const TableView* view_;
  const KeySpace* space_;
};

}  // namespace rangeline::detail
