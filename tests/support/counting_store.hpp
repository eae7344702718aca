#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/store/store.hpp"
#include "support/forwarding_store.hpp"

namespace rangeline::testing {

/// Counts what is asked of a store in memory, and what that would cost one which keeps its deleted
/// entries, as LevelDB does. For one thread.
class CountingStore final : public ForwardingStore {
 public:
  struct Counts {
    std::size_t moves = 0;          ///< gets, and an iterator's seeks and steps
    std::size_t deletedPassed = 0;  ///< the deleted entries that iterators went over
    std::size_t bytesRead = 0;      ///< of the values that those moves came to
    std::size_t deletes = 0;
  };

  /// The counts since the last call.
  Counts take() { return std::exchange(tally_->counts, {}); }

  std::shared_ptr<const StoreSnapshot> snapshot() const override {
    return std::make_shared<View>(inner()->snapshot(), tally_);
  }

 private:
  struct Tally {
    Counts counts;
    std::set<std::string> deleted;
  };

  class Iterator final : public StoreIterator {
   public:
    Iterator(std::unique_ptr<StoreIterator> inner, std::shared_ptr<Tally> tally)
        : inner_(std::move(inner)), tally_(std::move(tally)) {}

    absl::Status seek(std::string_view key) override {
      const std::string from(key);
      return count(from, inner_->seek(from));
    }
    absl::Status seekBefore(std::string_view key) override {
      const std::string from(key);
      return count(from, inner_->seekBefore(from));
    }
    absl::Status next() override {
      const std::string from(key());
      return count(from, inner_->next());
    }
    absl::Status previous() override {
      const std::string from(key());
      return count(from, inner_->previous());
    }

    bool valid() const override { return inner_->valid(); }
    std::string_view key() const override { return inner_->key(); }
    std::string_view value() const override { return inner_->value(); }

   private:
    absl::Status count(const std::string& from, absl::Status moved) {
      auto& [counts, deleted] = *tally_;
      ++counts.moves;
      if (!moved.ok() || !valid()) return moved;
      const std::string to(key());
      counts.deletedPassed += static_cast<std::size_t>(std::distance(
          deleted.lower_bound(std::min(from, to)), deleted.lower_bound(std::max(from, to))));
      counts.bytesRead += value().size();
      return moved;
    }

    std::unique_ptr<StoreIterator> inner_;
    std::shared_ptr<Tally> tally_;
  };

  class View final : public StoreSnapshot {
   public:
    View(std::shared_ptr<const StoreSnapshot> inner, std::shared_ptr<Tally> tally)
        : inner_(std::move(inner)), tally_(std::move(tally)) {}

    absl::StatusOr<std::optional<std::string>> get(std::string_view key) const override {
      absl::StatusOr<std::optional<std::string>> value = inner_->get(key);
      ++tally_->counts.moves;
      if (value.ok() && value->has_value()) tally_->counts.bytesRead += (*value)->size();
      return value;
    }
    std::unique_ptr<StoreIterator> iterator() const override {
      return std::make_unique<Iterator>(inner_->iterator(), tally_);
    }

   private:
    std::shared_ptr<const StoreSnapshot> inner_;
    std::shared_ptr<Tally> tally_;
  };

  absl::Status commit(StoreBatch batch) override {
    for (const StoreWrite& write : batch) {
      if (write.value) {
        tally_->deleted.erase(write.key);
      } else {
        tally_->deleted.insert(write.key);
        ++tally_->counts.deletes;
      }
    }
    return inner()->write(std::move(batch));
  }

  std::shared_ptr<Tally> tally_ = std::make_shared<Tally>();
};

}  // namespace rangeline::testing
