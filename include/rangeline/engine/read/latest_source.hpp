#pragma once

#include <string>
#include <string_view>

#include "rangeline/engine/format/latest_row.hpp"
#include "rangeline/engine/read/gap_snapshot.hpp"
#include "rangeline/engine/read/key_walk.hpp"
#include "rangeline/engine/read/view_source.hpp"

namespace rangeline::detail {

/// The point index: each key's current value.
class LatestSource final : public ViewSource {
 public:
  using ViewSource::ViewSource;

 private:
  absl::Status read(Run& run) override {
    absl::Status status;
    while (keys_.next(status)) {
      if (scan().after && keys_.key() == scan().after->key && scan().after->place.sequence != 0)
        continue;
      RANGELINE_DETAIL_ASSIGN(const std::string_view entry, currentEntry());
      if (entry.empty()) continue;
      RANGELINE_DETAIL_TRY(row_.parse(entry, view().table->layouts));
      run = row_.run(keys_.key());
      break;
    }
    return status;
  }

  absl::StatusOr<std::string_view> currentEntry() {
    const KeyTail* tail = keys_.tail();
    if (scan().keyList) return view().findLatest(keys_.key(), tail, buffer_);
    if (tail != nullptr && tail->hasLatest()) return tail->latest();
    return keys_.maybeStored() ? keys_.stored()->entry() : std::string_view();
  }

  GapSnapshot stored_{view(), view().table->latest};
  KeyWalk<LatestKeys> keys_{view(), scan(), {stored_, view().table->latest}};
  std::string buffer_;
  LatestRow row_;
};

}  // namespace rangeline::detail
