#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/boundary/lookups.hpp"
#include "rangeline/engine/read/current_reader.hpp"

namespace rangeline::detail {

/// Finds where each key lies, in the tail or in a cached page, before it copies any row. It reads
/// nothing from the store ahead.
class ViewLookups final : public Lookups {
 public:
  explicit ViewLookups(TableView view) : view_(std::move(view)) {}

  void start(std::span<const std::string> keys) override {
    for (std::size_t n = 0; n < keys.size(); ++n) {
      Found& found = found_[n];
      found.page = {};
      if (keys[n].empty()) continue;
      found.inTail = tail().find(keys[n]);
      // A lone key has nothing to overlap with, and `findInCache` needs no share of its page.
      if (keys.size() == 1 || found.inTail.first != nullptr || !tail().mayHavePages()) continue;
      offerCachedPage(*view_.table, view_.state->epoch, keys[n], [&](const PagePtr& page) {
        if (page->memoryBytes() <= kMostPageBytes) found.page = page;
        return static_cast<bool>(found.page);
      });
    }
    std::size_t mostRows = 0;
    for (std::size_t n = 0; n < keys.size(); ++n)
      mostRows = std::max(mostRows, startSearch(keys[n], found_[n]));
    // Each step of a search waits for the one before, so the searches take turns.
    for (; mostRows > 1; mostRows -= mostRows / 2) {
      for (Found& found : std::span(found_).first(keys.size())) {
        if (found.search) found.search->halve();
      }
    }
  }

  absl::Status get(std::size_t n, std::string_view key,
                   absl::FunctionRef<absl::Status(const Run&)> read) override {
    CurrentRow row;
    if (!readFromTail(tail(), found_[n].inTail, row))
      RANGELINE_DETAIL_TRY(readSealed(found_[n], key, row));
    return row.exists() ? read(row.run(key)) : absl::OkStatus();
  }

 private:
  /// A larger page is not held, since a cursor that waits would keep it beyond the cache's budget.
  static constexpr std::size_t kMostPageBytes = std::size_t{16} << 10;

  struct Found {
    std::pair<const Leaf*, std::size_t> inTail;
    PagePtr page;
    std::optional<PackedSearch> search;  ///< of that page, if its keys are numbers
  };

  const Tail& tail() const { return view_.state->tails.front(); }

  /// Returns how many rows there are to search.
  static std::size_t startSearch(std::string_view key, Found& found) {
    found.search.reset();
    if (!found.page) return 0;
    const Run& rows = found.page->rows();
    if (rows.keys == nullptr || rows.keys->numberBytes != key.size()) return 0;
    found.search = {{rows.keys->cells, KeyColumn::numberOf(key, key.size())}, 0, rows.end};
    return rows.end;
  }

  absl::Status readSealed(const Found& found, std::string_view key, CurrentRow& row) const {
    if (!found.page) return findSealed(view_, key, row);
    const StoredIndex& point = view_.table->point();
    if (found.search) {
      findInPage(point, *found.page, key, row, found.search->begin, found.search->begin + 1);
    } else {
      findInPage(point, *found.page, key, row);
    }
    return absl::OkStatus();
  }

  TableView view_;
  std::array<Found, kMostKeys> found_;
};

}  // namespace rangeline::detail
