#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/boundary/lookups.hpp"
#include "rangeline/engine/read/current_reader.hpp"

namespace rangeline::detail {

/// Finds the cached page of every key before it searches any of them. It reads nothing from the
/// store ahead, and holds no page between calls.
class ViewLookups final : public Lookups {
 public:
  explicit ViewLookups(TableView view) : view_(std::move(view)) {}

  void start(std::span<const std::string> keys) override {
    const Table& table = *view_.table;
    std::array<PagePtr, kMostKeys> pages;
    for (std::size_t n = 0; n < keys.size(); ++n) {
      isSettled_[n] = keys[n].empty() ||
                      findInTail(view_.state->tails.front(), keys[n], rows_[n]) ||
                      visitCachedPage(table, view_.state->epoch, keys[n],
                                      [&](const PagePtr& page) { pages[n] = page; });
    }
    searchPages(keys, pages);
  }

  absl::Status get(std::size_t n, std::string_view key,
                   absl::FunctionRef<absl::Status(const Run&)> read) override {
    if (!isSettled_[n]) RANGELINE_DETAIL_TRY(CurrentReader(view_).findSealed(key, rows_[n]));
    return rows_[n].exists() ? read(rows_[n].run(key)) : absl::OkStatus();
  }

 private:
  /// Each step of a search waits for the one before, so those among numbers take turns.
  void searchPages(std::span<const std::string> keys, std::span<const PagePtr> pages) {
    const StoredIndex& point = view_.table->point();
    std::size_t count = 0;
    std::size_t mostRows = 0;
    std::array<std::size_t, kMostKeys> numbers;
    for (std::size_t n = 0; n < keys.size(); ++n) {
      if (!pages[n]) continue;
      const Run& rows = pages[n]->rows();
      if (rows.keys == nullptr || rows.keys->numberBytes != keys[n].size()) {
        findInPage(point, *pages[n], keys[n], rows_[n]);
        continue;
      }
      searches_[count] = {rows.keys->cells, 0, rows.end,
                          KeyColumn::numberOf(keys[n], keys[n].size())};
      numbers[count++] = n;
      mostRows = std::max(mostRows, rows.end);
    }
    for (; mostRows > 1; mostRows -= mostRows / 2) {
      for (Search<Column>& search : std::span(searches_).first(count)) search.halve();
    }
    for (std::size_t at = 0; at < count; ++at) {
      const std::size_t n = numbers[at];
      findInPage(point, *pages[n], keys[n], rows_[n], searches_[at].begin, searches_[at].begin + 1);
    }
  }

  TableView view_;
  std::array<bool, kMostKeys> isSettled_{};
  std::array<Search<Column>, kMostKeys> searches_{};
  std::array<CurrentRow, kMostKeys> rows_;
};

}  // namespace rangeline::detail
