#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "rangeline/engine/boundary/wakeup.hpp"
#include "rangeline/query/position.hpp"
#include "rangeline/scan/scan.hpp"

namespace rangeline::detail {

/// What a `Start` holds.
struct StartPoint {
  enum class Kind : std::uint8_t { kNow, kOldest, kCurrentRows };

  Kind kind = Kind::kNow;
  std::string token;  ///< if there is one, it counts and `kind` does not
};

/// One record, or one current row, in bytes. Its values are encoded rows of the declared fields.
struct RawChange {
  std::string_view key;
  std::string_view row;            ///< empty for a delete
  std::string_view previous = {};  ///< empty if there was none, or it was not asked for
  std::string_view origin = {};    ///< a `RecordOrigin`, or empty
  bool isLatest = true;
  std::uint64_t sequence = 0;
  std::uint64_t commitOrder = 0;  ///< see `Segment`; 0 if it is not known
};

/// What a `ChangeSource` is to give.
struct ChangeRequest {
  Scan scan = {};  ///< only its keys and position bound count
  StartPoint start;
  bool needsPrevious = false;
  bool stopsAtEnd = false;  ///< whether to stop where the changelog ends on opening
  std::size_t queueBytes = 0;
  std::shared_ptr<Wakeup> wakeup = {};
  bool needsDeletes = true;  ///< whether to fail where a purge has taken one from the changelog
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
  /// How soon to `peek` again although the wakeup has not been notified.
  virtual absl::Duration pollTimeout() const = 0;

  /// A token that resumes after the last change popped.
  virtual std::string token() const = 0;
  /// A position at or past the last change popped.
  virtual Position position() const = 0;
};

/// The changes of one mirror in this process. It does not keep the mirror open.
class LocalChanges : public ChangeSource {
 public:
  /// The keys that it follows.
  virtual const Scan& wanted() const = 0;
  /// The number of the mirror's last record that has been handed to its subscribers.
  virtual std::uint64_t lastSequence() const = 0;
  /// Whether a commit may be readable in the mirror, but not yet here.
  virtual bool isMidCommit() const = 0;
  /// Whether, since the last call, `peek` may have passed a purge without giving its deletes.
  virtual bool takeMissedPurge() = 0;
};

}  // namespace rangeline::detail
