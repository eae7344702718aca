#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "rangeline/engine/read/table.hpp"

namespace rangeline::detail {

/// What one erasure has removed, and from where. It decides whether a compaction pays.
class ErasedExtent {
 public:
  std::uint64_t rows() const { return rows_; }
  std::uint64_t bytes() const { return bytes_; }

  void add(const Run& run, const RowLayouts& layouts) {
    if (rows_ == 0 || run.key < first_) first_ = run.key;
    if (run.key > last_) last_ = run.key;
    rows_ += run.size();
    const Column* column = run.columns;
    for (const ColumnKind kind : layouts.declaredRowKinds()) {
      bytes_ += kUsualCellBytes * run.size();
      if (kind == ColumnKind::kBytes) {
        for (std::size_t row = run.begin; row < run.end; ++row) bytes_ += column->bytes(row).size();
      }
      ++column;
    }
  }

  /// A compaction rewrites all that lies between the first key and the last, and whole files around
  /// them. So a small erasure, or a thin one, is left to the store's own housekeeping. The
  /// caller would compact the `others` too, whole.
  absl::StatusOr<bool> isWorthCompacting(const Store& store, const KeySpace& space,
                                         std::span<const KeySpace> others = {}) const {
    constexpr std::uint64_t kLeastBytes = std::uint64_t{64} << 10;
    constexpr std::uint64_t kLeastShare = 8;
    if (bytes_ < kLeastBytes) return false;
    RANGELINE_DETAIL_ASSIGN(std::uint64_t around, store.approximateBytes(from(space), to(space)));
    for (const KeySpace& other : others) {
      RANGELINE_DETAIL_ASSIGN(const auto bytes,
                              store.approximateBytes(other.first(), other.limit()));
      around += bytes;
    }
    return bytes_ >= around / kLeastShare;
  }

  absl::Status compact(Store& store, const KeySpace& space) const {
    return store.compact(from(space), to(space));
  }

 private:
  static constexpr std::uint64_t kUsualCellBytes = 2;

  std::string from(const KeySpace& space) const { return space.storeKey(first_); }
  std::string to(const KeySpace& space) const {
    std::string limit = space.storeKey(last_);
    skipExtensions(limit);
    return limit;
  }

  std::string first_;
  std::string last_;
  std::uint64_t rows_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace rangeline::detail
