#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/boundary/table_writer.hpp"
#include "rangeline/engine/format/key_space.hpp"

namespace rangeline::detail {

/// A custom processor's stored entries at one moment, overlaid with the writes that it has made
/// since.
class PendingEntries final : public CustomEntries {
 public:
  PendingEntries(std::shared_ptr<const StoreSnapshot> stored, KeySpace space)
      : stored_(std::move(stored)), space_(std::move(space)) {}

  absl::StatusOr<std::optional<std::string>> get(std::string_view key) const override {
    if (const auto written = pending_.find(key); written != pending_.end()) return written->second;
    return stored_->get(space_.storeKey(key));
  }

  absl::Status scan(std::string_view first, std::string_view last, Visit visit) const override {
    SpaceIterator stored(*stored_, space_);
    RANGELINE_DETAIL_TRY(stored.seek(first));
    for (auto written = pending_.lower_bound(first);;) {
      const bool hasStored = stored.valid() && stored.key() <= last;
      const bool hasWritten = written != pending_.end() && written->first <= last;
      if (hasWritten && (!hasStored || written->first <= stored.key())) {
        const auto& [key, value] = *written++;
        if (hasStored && stored.key() == key) RANGELINE_DETAIL_TRY(stored.step(false));
        if (value && !visit(key, *value)) break;
      } else {
        if (!hasStored || !visit(stored.key(), stored.value())) break;
        RANGELINE_DETAIL_TRY(stored.step(false));
      }
    }
    return absl::OkStatus();
  }

  void write(std::string key, std::optional<std::string> value) override {
    pending_[std::move(key)] = std::move(value);
  }

  StoreBatch takeWrites() {
    StoreBatch batch;
    for (auto& [key, value] : pending_) batch.push_back({space_.storeKey(key), std::move(value)});
    pending_.clear();
    return batch;
  }

 private:
  std::shared_ptr<const StoreSnapshot> stored_;
  KeySpace space_;
  std::map<std::string, std::optional<std::string>, std::less<>> pending_;
};

}  // namespace rangeline::detail
