#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "rangeline/engine/boundary/wakeup.hpp"
#include "rangeline/query/detail/scan.hpp"
#include "rangeline/stream/subscribe_options.hpp"

namespace rangeline::detail {

/// One record, or one current row, in bytes. Its values are encoded rows of the declared fields.
struct RawChange {
  std::string_view key;
  std::string_view row;            ///< empty for a delete
  std::string_view previous = {};  ///< empty if there was none, or it was not asked for
  std::string_view origin = {};    ///< a `RecordOrigin`, or empty
  bool isLatest = true;
  std::uint64_t sequence = 0;
  std::uint64_t ticket = 0;  ///< see `Segment`; 0 if it is not known
};

/// What a `ChangeSource` is to give.
struct ChangeRequest {
  Scan scan = {};  ///< only its keys and position bound count
  StartPoint start;
  bool needsPrevious = false;
  bool stopsAtEnd = false;  ///< of the changelog, as it is on opening
  std::size_t queueBytes = 0;
  std::shared_ptr<Wakeup> wakeup = {};
};

/// The changes to some keys, before any filter. Used by one thread at a time. `ResourceExhausted`
/// means that the reader has fallen too far behind.
class ChangeSource {
 public:
  virtual ~ChangeSource() = default;

  /// The next change, which lasts until `pop`, or null if there is none yet. It does not wait for
  /// one.
  virtual absl::StatusOr<const RawChange*> peek() = 0;
  virtual void pop() = 0;

  /// After `peek` gave null: whether there will never be more.
  virtual bool isComplete() const = 0;
  /// How soon to `peek` again although the wakeup has not rung.
  virtual absl::Duration pollTimeout() const = 0;

  /// Resumes after the last change popped.
  virtual std::string token() const = 0;
  /// At or past that change.
  virtual Position position() const = 0;
};

}  // namespace rangeline::detail
