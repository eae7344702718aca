#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <new>
#include <utility>

namespace rangeline::detail {

/// A share in a `T` that heads one allocation, or null. `T` has an atomic count `owners`, which
/// starts at 1. Unlike `std::shared_ptr`, it costs a reader no cache miss but that of the `T`.
template <class T>
class SharedBlock {
 public:
  /// A new `T`, followed by the rest of `bytes`, which are not cleared.
  static SharedBlock allocate(std::size_t bytes) {
    SharedBlock made;
    made.head_ = new (::operator new(bytes)) T;
    return made;
  }

  SharedBlock() = default;
  SharedBlock(const SharedBlock& other) noexcept : head_(other.head_) {
    if (head_ != nullptr) head_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  SharedBlock(SharedBlock&& other) noexcept : head_(std::exchange(other.head_, nullptr)) {}
  SharedBlock& operator=(SharedBlock other) noexcept {
    std::swap(head_, other.head_);
    return *this;
  }
  ~SharedBlock() {
    if (head_ != nullptr) release(head_);
  }

  explicit operator bool() const { return head_ != nullptr; }
  T* get() const { return head_; }
  T& operator*() const { return *head_; }
  T* operator->() const { return head_; }

  /// Whether there is another share. Needs a block.
  bool isShared() const { return isShared(*head_); }

 private:
  static bool isShared(const T& head) { return head.owners.load(std::memory_order_acquire) != 1; }

  /// A sole owner needs no atomic write, which would wait for each cache miss in turn.
  [[gnu::noinline]] static void release(T* head) {
    if (isShared(*head) && head->owners.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    head->~T();
    ::operator delete(head);
  }

  T* head_ = nullptr;
};

}  // namespace rangeline::detail
