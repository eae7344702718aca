#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/engine/format/key_space.hpp"
#include "rangeline/query/detail/byte_range.hpp"

namespace rangeline {

/// Reads the entries of a host's processor: ordered bytes, in a space of their own, at one moment.
/// It keeps alive what it reads.
class IndexReader {
 public:
  /// Returns whether to go on.
  using Visit = absl::FunctionRef<bool(std::string_view key, std::string_view value)>;

  absl::StatusOr<std::optional<std::string>> get(std::string_view key) const {
    if (const auto written = pending_.find(key); written != pending_.end()) return written->second;
    return stored_->get(space_.storeKey(key));
  }

  /// Visits the entries with keys from `first` to `last`, both inclusive, in ascending order.
  absl::Status scan(std::string_view first, std::string_view last, Visit visit) const {
    detail::SpaceIterator stored(*stored_, space_);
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

 private:
  friend class IndexWriter;
  friend struct detail::Access;

  IndexReader(std::shared_ptr<const StoreSnapshot> stored, detail::KeySpace space)
      : stored_(std::move(stored)), space_(std::move(space)) {}

  std::shared_ptr<const StoreSnapshot> stored_;
  detail::KeySpace space_;
  std::map<std::string, std::optional<std::string>, std::less<>> pending_;
};

/// Adds a processor's writes to the batch that is being prepared. Its reads see them at once.
class IndexWriter : public IndexReader {
 public:
  void put(std::string key, std::string value) { pending_[std::move(key)] = std::move(value); }
  void erase(std::string key) { pending_[std::move(key)] = std::nullopt; }

 private:
  friend struct detail::Access;

  IndexWriter(std::shared_ptr<const StoreSnapshot> stored, detail::KeySpace space)
      : IndexReader(std::move(stored), std::move(space)) {}

  /// Moves the writes out.
  StoreBatch internals() {
    StoreBatch batch;
    for (auto& [key, value] : pending_) batch.push_back({space_.storeKey(key), std::move(value)});
    pending_.clear();
    return batch;
  }
};

}  // namespace rangeline
