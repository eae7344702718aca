#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/boundary/table_writer.hpp"

namespace rangeline::detail {

/// The windows that a fold holds back until they close, in its own entries. Each has two: its total
/// lies in the order of closing, and a marker by its source's key. A window is named by its key in
/// the target, which ends with two encoded times.
class OpenWindows {
 public:
  /// Where a walk in the order of closing starts, and where it ends.
  static constexpr const char* kFirst = "o";
  static constexpr const char* kEnd = "p";

  OpenWindows(CustomEntries& entries, std::size_t timeBytes)
      : entries_(&entries), timeBytes_(timeBytes) {}

  absl::StatusOr<std::optional<std::string>> find(std::string_view window) const {
    return entries_->get(placeOf(window));
  }

  void put(std::string_view window, std::string total, bool isNew) const {
    entries_->write(placeOf(window), std::move(total));
    if (isNew) entries_->write(markerOf(window), "");
  }

  void erase(std::string_view window) const {
    entries_->write(placeOf(window), std::nullopt);
    entries_->write(markerOf(window), std::nullopt);
  }

  /// Where a window lies in the order of closing: its end, its source's key and its start.
  std::string placeOf(std::string_view window) const {
    const std::size_t rest = window.size() - timeBytes_;
    return std::string(kFirst).append(window.substr(rest)).append(window.substr(0, rest));
  }

  /// The encoded end of the window at a place, or less, if that is no window's.
  std::string_view endAt(std::string_view place) const { return place.substr(1, timeBytes_); }

  /// Visits the windows and their totals in the order of closing, until `visit` returns false. It
  /// moves `from` to that window, or else to the end.
  absl::Status walk(
      std::string& from,
      absl::FunctionRef<bool(std::string window, std::string_view total)> visit) const {
    const std::string first = std::exchange(from, kEnd);
    bool isWhole = true;
    RANGELINE_DETAIL_TRY(
        entries_->scan(first, kEnd, [&](std::string_view place, std::string_view total) {
          isWhole = place.size() > 2 * timeBytes_;
          if (isWhole &&
              visit(std::string(place.substr(1 + timeBytes_)).append(endAt(place)), total))
            return true;
          from = place;
          return false;
        }));
    return isWhole ? absl::OkStatus() : damaged("an open window");
  }

  /// Visits the encoded starts and ends of a key's windows that end at or after `from`, by their
  /// ends, until `visit` returns false.
  absl::Status walkKey(
      std::string_view key, std::string_view from,
      absl::FunctionRef<bool(std::string_view start, std::string_view end)> visit) const {
    const std::string prefix = std::string("k").append(key);
    return entries_->scan(std::string(prefix).append(from),
                          std::string(prefix).append(2 * timeBytes_, '\xff'),
                          [&](std::string_view marker, std::string_view /*nothing*/) {
                            const std::string_view end = marker.substr(prefix.size(), timeBytes_);
                            return visit(marker.substr(prefix.size() + end.size()), end);
                          });
  }

 private:
  std::string markerOf(std::string_view window) const {
    const std::size_t key = window.size() - 2 * timeBytes_;
    return std::string("k")
        .append(window.substr(0, key))
        .append(window.substr(key + timeBytes_))
        .append(window.substr(key, timeBytes_));
  }

  CustomEntries* entries_;
  std::size_t timeBytes_;
};

}  // namespace rangeline::detail
