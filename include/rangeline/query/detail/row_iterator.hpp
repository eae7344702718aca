#pragma once

#include <cstddef>
#include <iterator>

#include "rangeline/base/detail/status.hpp"

namespace rangeline::detail {

/// The input iterator of a cursor. A row counts as read once it is dereferenced or stepped past,
/// since `std::views::take` steps on to a row that it never shows. Until then the cursor's
/// `isPeeked_` is set, and its `advance` gives that row again.
template <class Rows, class Row>
class RowIterator {
 public:
  // NOLINTBEGIN(readability-identifier-naming): the standard's names
  using value_type = Row;
  using difference_type = std::ptrdiff_t;
  // NOLINTEND(readability-identifier-naming)

  RowIterator() = default;
  explicit RowIterator(Rows& rows) : rows_(&rows) { peek(); }

  const Row& operator*() const { return *operator->(); }
  const Row* operator->() const {
    rows_->isPeeked_ = false;
    return row_;
  }
  RowIterator& operator++() {
    rows_->isPeeked_ = false;
    peek();
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return row_ == nullptr; }

 private:
  [[gnu::always_inline]] void peek() {
    row_ = rows_->advance();
    if (row_ == nullptr) [[unlikely]]
      return throwIfError(rows_->status());
    rows_->isPeeked_ = true;
  }

  Rows* rows_ = nullptr;
  const Row* row_ = nullptr;
};

}  // namespace rangeline::detail
