#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <utility>

namespace rangeline::detail::columnar {

/// One growing buffer of an Arrow array. Unlike a vector, it does not clear what it adds.
class Buffer {
 public:
  using Bytes = std::unique_ptr<char[]>;

  std::size_t size() const { return size_; }
  char* data() const { return bytes_.get(); }

  /// Adds room for `count` values, which the caller fills.
  template <class T>
  [[gnu::always_inline]] T* extend(std::size_t count) {
    const std::size_t start = size_;
    if (start + count * sizeof(T) >= capacity_) [[unlikely]]
      grow(start + count * sizeof(T));
    size_ += count * sizeof(T);
    return reinterpret_cast<T*>(bytes_.get() + start);
  }

  /// Adds bit `number` of a bitmap that has those before it.
  void appendBit(std::size_t number, bool isSet) {
    if (number % 8 == 0) *extend<char>(1) = 0;
    bytes_[number / 8] = static_cast<char>(bytes_[number / 8] | int{isSet} << number % 8);
  }

  /// Gives up the bytes, which are never null: some consumers fail on that. The next ones start
  /// with as much room as these took.
  Bytes release() {
    if (!bytes_) grow(0);
    expected_ = std::exchange(size_, 0);
    capacity_ = 0;
    return std::move(bytes_);
  }

 private:
  /// Arrow recommends buffers that are padded to this many bytes.
  static constexpr std::size_t kPadding = 64;

  [[gnu::noinline]] void grow(std::size_t needed) {
    const std::size_t capacity =
        (std::max({needed, 2 * capacity_, expected_}) / kPadding + 1) * kPadding;
    Bytes larger = std::make_unique_for_overwrite<char[]>(capacity);
    if (size_ > 0) std::memcpy(larger.get(), bytes_.get(), size_);
    bytes_ = std::move(larger);
    capacity_ = capacity;
  }

  Bytes bytes_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  std::size_t expected_ = 0;
};

}  // namespace rangeline::detail::columnar
