#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/size_class.hpp"

namespace rangeline::detail {

/// Room for cells, which is not cleared, and after it a note of some bytes. The first few cells
/// need no allocation, since of very many keys most get one row.
class CellRows {
 public:
  static constexpr std::size_t kInlineCells = 8;

  CellRows() = default;
  CellRows(const CellRows& other) : inline_(other.inline_) {
    if (other.cells_) reallocate(other.capacity_, {other.data(), other.capacity_}, other.note());
  }
  CellRows(CellRows&&) noexcept = default;
  CellRows& operator=(const CellRows& other) { return *this = CellRows(other); }
  CellRows& operator=(CellRows&&) noexcept = default;
  ~CellRows() = default;

  std::uint64_t* data() { return cells_ ? cells_.get() : inline_.data(); }
  const std::uint64_t* data() const { return cells_ ? cells_.get() : inline_.data(); }
  std::size_t capacity() const { return cells_ ? capacity_ : inline_.size(); }
  std::size_t allocatedBytes() const { return cells_ ? bytesFor(capacity_, noteBytes_) : 0; }

  std::string_view note() const {
    return {reinterpret_cast<const char*>(data() + capacity()), noteBytes_};
  }

  /// Moves to room for `capacity` cells, of which `kept` become the first, followed by `note`.
  void reallocate(std::size_t capacity, std::span<const std::uint64_t> kept,
                  std::string_view note) {
    auto cells = std::make_unique_for_overwrite<std::uint64_t[]>(bytesFor(capacity, note.size()) /
                                                                 kWordBytes);
    std::memcpy(cells.get(), kept.data(), kept.size_bytes());
    note.copy(reinterpret_cast<char*>(cells.get() + capacity), note.size());
    cells_ = std::move(cells);
    capacity_ = capacity;
    noteBytes_ = note.size();
  }

 private:
  static std::size_t bytesFor(std::size_t cells, std::size_t noteBytes) {
    return sizeClassOf(cells * kWordBytes + noteBytes);
  }

  std::unique_ptr<std::uint64_t[]> cells_;
  std::size_t capacity_ = 0;
  std::size_t noteBytes_ = 0;
  std::array<std::uint64_t, kInlineCells> inline_{};
};

}  // namespace rangeline::detail
