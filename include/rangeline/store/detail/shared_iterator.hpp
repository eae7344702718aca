#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline::detail {

/// One iterator that several readers take turns with. Thread-safe.
class SharedIterator {
 public:
  explicit SharedIterator(std::unique_ptr<StoreIterator> iterator)
      : iterator_(std::move(iterator)) {}

  absl::StatusOr<std::optional<std::string>> get(std::string_view key) {
    const std::lock_guard lock(mutex_);
    ++moves_;
    RANGELINE_DETAIL_TRY(iterator_->seek(key));
    if (!iterator_->valid() || iterator_->key() != key) return std::optional<std::string>();
    return std::optional<std::string>(iterator_->value());
  }

 private:
  friend class SharedIteratorUser;

  std::mutex mutex_;
  std::unique_ptr<StoreIterator> iterator_;
  std::uint64_t moves_ = 0;  ///< tells a reader whether another has moved the iterator
};

/// One reader's own place in a `SharedIterator`. When another reader has moved that, it seeks back
/// to its place. It then reads ahead, further each time, so that few steps pay for a seek.
class SharedIteratorUser final : public StoreIterator {
 public:
  /// `checkOpen` says whether the store is still open, which entries that were read ahead cannot.
  SharedIteratorUser(std::shared_ptr<SharedIterator> shared,
                     std::function<absl::Status()> checkOpen)
      : shared_(std::move(shared)), checkOpen_(std::move(checkOpen)) {}

  absl::Status seek(std::string_view key) override { return jump(&StoreIterator::seek, key); }
  absl::Status seekBefore(std::string_view key) override {
    return jump(&StoreIterator::seekBefore, key);
  }
  absl::Status next() override { return step(&StoreIterator::next); }
  absl::Status previous() override { return step(&StoreIterator::previous); }

  bool valid() const override { return at_ < entries_.size(); }
  std::string_view key() const override { return entries_[at_].first; }
  std::string_view value() const override { return entries_[at_].second; }

 private:
  using Seek = absl::Status (StoreIterator::*)(std::string_view);
  using Step = absl::Status (StoreIterator::*)();

  static constexpr std::size_t kMostAheadBytes = std::size_t{64} << 10;

  absl::Status jump(Seek move, std::string_view key) {
    const std::lock_guard lock(shared_->mutex_);
    aheadBytes_ = 0;
    return read((*shared_->iterator_.*move)(key));
  }

  absl::Status step(Step move) {
    const bool isAhead = at_ + 1 < entries_.size();
    if (std::exchange(direction_, move) == move && isAhead) {
      absl::Status status = checkOpen_();
      at_ = status.ok() ? at_ + 1 : entries_.size();
      return status;
    }
    const std::lock_guard lock(shared_->mutex_);
    StoreIterator& iterator = *shared_->iterator_;
    absl::Status status;
    if (isAhead || lastMove_ != shared_->moves_) {
      status = iterator.seek(key());
      aheadBytes_ = std::min(kMostAheadBytes, 2 * aheadBytes_ + key().size());
    }
    return read(status.ok() ? (iterator.*move)() : status);
  }

  /// Copies the entry that the shared iterator has moved to, and `aheadBytes_` of those beyond it.
  absl::Status read(absl::Status moved) {
    StoreIterator& iterator = *shared_->iterator_;
    entries_.clear();
    at_ = 0;
    lastMove_ = ++shared_->moves_;
    for (std::size_t bytes = 0; moved.ok() && iterator.valid();) {
      entries_.emplace_back(iterator.key(), iterator.value());
      bytes += iterator.key().size() + iterator.value().size();
      if (bytes >= aheadBytes_) break;
      // An end or an error ahead is met again by the step that reaches it.
      if (!(iterator.*direction_)().ok() || !iterator.valid()) ++shared_->moves_;
    }
    return moved;
  }

  std::shared_ptr<SharedIterator> shared_;
  std::function<absl::Status()> checkOpen_;
  std::vector<std::pair<std::string, std::string>> entries_;
  std::size_t at_ = 0;
  Step direction_ = nullptr;
  std::uint64_t lastMove_ = 0;
  std::size_t aheadBytes_ = 0;
};

}  // namespace rangeline::detail
