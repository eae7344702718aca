#pragma once

// What the typed part of a fold gives to the rest.

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <cstddef>
#include <memory>
#include <string>
#include "rangeline/derive/detail/window_spec.hpp"
#include "rangeline/engine/boundary/fold.hpp"

namespace rangeline::detail {

/// The host's totals that one commit holds, by number, and its functions over them.
class FoldTotals {
 public:
  virtual ~FoldTotals() = default;

  /// Sets a total to a stored one, or to an empty one if `values` is null.
  virtual absl::Status load(std::size_t total, const Column* values) = 0;
  /// Adds the value of the source's record.
  virtual void add(std::size_t total) = 0;
  /// Adds the rows of a run of the source.
  virtual absl::Status addRows(std::size_t total, const Run& rows) = 0;
  /// Subtracts the previous value of the source's record.
  virtual void subtract(std::size_t total) = 0;
  /// Merges a stored total into one that is held.
  virtual absl::Status merge(std::size_t total, const Column* values) = 0;
  /// Gives the target's coder a total as its value.
  virtual void hold(std::size_t total) = 0;

  /// Sets `out` to the encoded group of the record's value, or of the previous one. It is left
  /// empty if there is none.
  virtual absl::Status encodeGroup(bool ofPrevious, std::string& out) const = 0;
};

/// What `foldInto` adds to a fold.
struct WindowPlan {
  std::shared_ptr<const IndexIdentity> index;
  absl::StatusOr<WindowRule> rule;
  std::string sourceKeyType;  ///< this and the next are what the default codecs would store
  std::string targetKeyType;
};

}  // namespace rangeline::detail
