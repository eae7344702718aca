#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

#include "rangeline/base/detail/prefetch.hpp"

namespace rangeline::detail {

/// A shared, copy-on-write `T`, or nothing. Copies may be read and dropped on any thread.
///
/// `std::shared_ptr` will not do: its `use_count()` is a relaxed load, so seeing 1 does not order a
/// write after the last reader's reads.
template <class T>
class Cow {
 public:
  Cow() = default;
  Cow(const Cow& other) noexcept : box_(other.box_) {
    if (box_ != nullptr) box_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  Cow(Cow&& other) noexcept : box_(std::exchange(other.box_, nullptr)) {}
  Cow& operator=(Cow other) noexcept {
    std::swap(box_, other.box_);
    return *this;
  }
  ~Cow() {
    if (box_ != nullptr && box_->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) destroy(box_);
  }

  explicit operator bool() const { return box_ != nullptr; }
  const T& operator*() const { return box_->value; }
  const T* operator->() const { return &box_->value; }

  /// Whether there is another copy. Needs a value.
  bool isShared() const { return box_->owners.load(std::memory_order_acquire) != 1; }

  /// Starts to load the first bytes of the value.
  void prefetch(std::size_t bytes) const {
    detail::prefetch(box_, sizeof(Box) - sizeof(T) + bytes);
  }

  /// The value, for writing: made if there is none, and copied first if it is shared.
  [[gnu::always_inline]] T& edit() {
    if (box_ == nullptr || isShared()) [[unlikely]]
      own();
    return box_->value;
  }

 private:
  struct Box {
    std::atomic<std::size_t> owners = 1;
    T value;
  };

  explicit Cow(Box* box) : box_(box) {}
  [[gnu::noinline]] void own() {
    *this = Cow(box_ == nullptr ? new Box() : new Box{.value = box_->value});
  }
  [[gnu::noinline]] static void destroy(Box* box) { delete box; }

  Box* box_ = nullptr;
};

}  // namespace rangeline::detail
