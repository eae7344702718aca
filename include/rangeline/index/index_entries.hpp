#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/engine/boundary.hpp"

namespace rangeline {

/// Reads the entries of a custom processor: ordered bytes, in a space of their own, at one moment.
/// It keeps alive what it reads.
class IndexReader {
 public:
  /// Receives one entry of a scan, and returns whether to go on.
  using Visit = absl::FunctionRef<bool(std::string_view key, std::string_view value)>;

  /// The value of the entry with that key, if there is one.
  absl::StatusOr<std::optional<std::string>> get(std::string_view key) const {
    return entries_->get(key);
  }

  /// Visits the entries with keys from `first` to `last`, both inclusive, in ascending order.
  absl::Status scan(std::string_view first, std::string_view last, Visit visit) const {
    return entries_->scan(first, last, visit);
  }

 private:
  friend class IndexWriter;
  friend struct detail::Access;

  explicit IndexReader(std::shared_ptr<detail::CustomEntries> entries)
      : entries_(std::move(entries)) {}

  std::shared_ptr<detail::CustomEntries> entries_;
};

/// Adds a custom processor's writes to the batch that is being prepared. Its reads see them at
/// once, and so do those of any copy of it.
class IndexWriter : public IndexReader {
 public:
  /// Sets the entry with that key.
  void put(std::string key, std::string value) {
    entries_->write(std::move(key), std::move(value));
  }
  /// Deletes the entry with that key, if there is one.
  void erase(std::string key) { entries_->write(std::move(key), std::nullopt); }

 private:
  friend struct detail::Access;

  explicit IndexWriter(std::shared_ptr<detail::CustomEntries> entries)
      : IndexReader(std::move(entries)) {}
};

}  // namespace rangeline
