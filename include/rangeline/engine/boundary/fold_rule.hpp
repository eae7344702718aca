#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/engine/boundary/table_spec.hpp"

namespace rangeline::detail {

/// Reads the text by which a schema records a fold of windows:
/// `of index "name" (…) into SHAPE[, when closed][ and a grace of …] (target …)`.
class FoldRule {
 public:
  static constexpr std::string_view kWhenClosed = ", when closed";
  static constexpr std::string_view kGrace = " and a grace of ";

  /// `text` must outlive it. That of a fold of groups has no index and no shape.
  explicit FoldRule(std::string_view text) : text_(text) {
    constexpr std::string_view kInto = ") into ";
    const std::size_t into = text.rfind(kInto);
    const std::size_t target = text.rfind(" (target ");
    if (into == text.npos || target == text.npos || target < into + kInto.size()) return;
    windows_ = text.substr(into + kInto.size(), target - into - kInto.size());
  }

  bool reads(std::string_view index) const {
    return text_.starts_with("of index " + quote(index) + " (");
  }
  bool hasGrace() const { return windows_.find(kGrace) != windows_.npos; }
  bool isWhenClosed() const { return windows_.find(kWhenClosed) != windows_.npos; }

  /// What decides where the windows start and end.
  std::string_view shape() const {
    return windows_.substr(0, std::min(windows_.find(kWhenClosed), windows_.find(kGrace)));
  }

  /// The whole text but for the grace, which may change without a migration.
  std::string withoutGrace() const {
    std::string text(text_);
    if (!hasGrace()) return text;
    const std::string_view grace = windows_.substr(windows_.find(kGrace));
    return text.erase(static_cast<std::size_t>(grace.data() - text_.data()), grace.size());
  }

 private:
  std::string_view text_;
  std::string_view windows_;
};

inline bool holdsWindowsBack(const TableSpec& spec) {
  return std::ranges::any_of(spec.indexes, [](const IndexSpec& index) {
    return index.kind == IndexKind::kFold && FoldRule(index.id.type).isWhenClosed();
  });
}

}  // namespace rangeline::detail
