#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/cow_map.hpp"
#include "rangeline/base/detail/shared_block.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline::detail {

/// A value, whose bytes follow it in one allocation.
struct MemoryValue {
  std::atomic<std::size_t> owners = 1;
  std::size_t size = 0;

  static SharedBlock<MemoryValue> of(std::string_view bytes) {
    auto value = SharedBlock<MemoryValue>::allocate(sizeof(MemoryValue) + bytes.size());
    value->size = bytes.copy(reinterpret_cast<char*>(value.get() + 1), bytes.size());
    return value;
  }

  std::string_view bytes() const { return {reinterpret_cast<const char*>(this + 1), size}; }
};

using MemoryEntries = CowMap<SharedBlock<MemoryValue>>;
/// Tells readers, which may outlive their store, that it was closed.
using ClosedFlag = std::shared_ptr<const std::atomic<bool>>;

class MemoryIterator final : public StoreIterator {
 public:
  MemoryIterator(MemoryEntries entries, ClosedFlag closed)
      : entries_(std::move(entries)), closed_(std::move(closed)) {}
  MemoryIterator(const MemoryIterator&) = delete;
  MemoryIterator& operator=(const MemoryIterator&) = delete;

  absl::Status seek(std::string_view key) override {
    place_.seek(key);
    return checkOpen();
  }
  absl::Status seekBefore(std::string_view key) override {
    place_.seekBefore(key);
    return checkOpen();
  }
  absl::Status next() override {
    place_.next();
    return checkOpen();
  }
  absl::Status previous() override {
    place_.previous();
    return checkOpen();
  }

  bool valid() const override { return place_.valid(); }
  std::string_view key() const override { return place_.key(); }
  std::string_view value() const override { return place_.value()->bytes(); }

 private:
  absl::Status checkOpen() {
    if (!*closed_) return absl::OkStatus();
    place_ = MemoryEntries::Iterator(entries_);
    return storeClosed();
  }

  MemoryEntries entries_;
  ClosedFlag closed_;
  MemoryEntries::Iterator place_{entries_};
};

class MemorySnapshot final : public StoreSnapshot {
 public:
  MemorySnapshot(MemoryEntries entries, ClosedFlag closed)
      : entries_(std::move(entries)), closed_(std::move(closed)) {}

  absl::StatusOr<std::optional<std::string>> get(std::string_view key) const override {
    if (*closed_) return storeClosed();
    const SharedBlock<MemoryValue>* value = entries_.find(key);
    if (value == nullptr) return std::nullopt;
    return std::string((*value)->bytes());
  }

  std::unique_ptr<StoreIterator> iterator() const override {
    return std::make_unique<MemoryIterator>(entries_, closed_);
  }

 private:
  MemoryEntries entries_;
  ClosedFlag closed_;
};

}  // namespace rangeline::detail
