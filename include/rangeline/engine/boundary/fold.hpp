#pragma once

// How a mirror keeps another up to date in its own commits. The engine passes changes on, and
// derive/ makes windows and groups of them.

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "rangeline/codec/detail/column.hpp"
#include "rangeline/engine/boundary/table_reader.hpp"
#include "rangeline/engine/boundary/table_spec.hpp"
#include "rangeline/engine/boundary/table_writer.hpp"
#include "rangeline/scan/row_stream.hpp"
#include "rangeline/scan/scan.hpp"

namespace rangeline::detail {

class Clocks;
struct FoldMemory;
struct Retention;

/// A mirror within a commit that is being prepared. Its reads see the commit's records so far.
class PendingTable : public BatchBuilder {
 public:
  /// A hint that `find` will soon be asked for the encoded key.
  virtual void expectKey(std::string_view key) = 0;

  /// The rows of `scan`, which are to be dropped before the next write.
  virtual absl::StatusOr<std::unique_ptr<RowSource>> open(Scan scan) = 0;

  virtual bool hasDormantFields() const = 0;

  /// The encoded cells of the dormant fields in a value, or empty. `values` may be null.
  virtual std::string dormantCellsOf(const Column* values) const = 0;

  /// The coder's value as bytes that outlast any change of its fields, for a fold to keep.
  virtual absl::StatusOr<std::string> encodeTotal(std::string_view dormantCells) = 0;

  /// The columns of such bytes. They last as long as the bytes do, and until the next call.
  virtual absl::StatusOr<const Column*> decodeTotal(std::string_view bytes) = 0;

  /// Adds the coder's value under an encoded key, in the place of its earlier rows. With no
  /// `dormantCells` the key keeps its own.
  virtual absl::Status write(std::string_view key, std::string_view dormantCells) = 0;

  /// Adds a delete, or a purge, of an encoded key and of its rows.
  virtual absl::Status erase(std::string_view key, bool isPurge) = 0;

  /// How much of the limit on a batch the commit takes here.
  virtual std::size_t bytes() const = 0;

  /// Counts memory that the commit takes against that limit.
  virtual absl::Status charge(std::size_t bytes) = 0;

  virtual const Retention& retentionOf(std::string_view index) const = 0;

  /// Whether keys may have expired.
  virtual bool hasExpired() const = 0;

  /// The offsets that it had before the commit.
  virtual const Offsets& offsets() const = 0;

  /// Says that the commit writes entries which format 2 does not have.
  virtual void needFoldFormat() = 0;

  /// The entries that the fold of that name keeps for itself.
  virtual CustomEntries& entriesOf(std::string_view fold) = 0;

  // These count the record that is being added, once however many folds say so.
  virtual void countLate() = 0;
  virtual void countLeap() = 0;
};

/// What one record has done to a fold's source. The source's coder holds the record and, for a fold
/// of current values, the previous value.
struct SourceChange {
  /// What became of the key's rows in the fold's range index.
  enum class Rows : std::uint8_t {
    kUnchanged,
    kAdded,
    kReplaced,  ///< or retracted, or deleted at its time
    kPurged,
    kExpired,  ///< all are gone, of which the last was at `range`, and their windows stay
  };

  std::string_view key;
  Rows rows = Rows::kUnchanged;
  std::string_view range = {};  ///< the encoded range value of the row
  const Origin* origin = nullptr;
  bool isPurge = false;
  bool isLatest = false;               ///< whether the current value is now the record's, or none
  std::uint64_t sequence = 0;          ///< 0 for a stored row that fills a new fold
  std::uint64_t previousSequence = 0;  ///< that of the previous value, or 0 if there is none

  bool isFill() const { return sequence == 0; }
};

/// The entry of a fold of windows that says from which encoded time the index had all its rows when
/// it began to keep, for that fold, those of the windows that span its cutoff.
inline constexpr const char* kWholeFromKey = "whole";

/// One fold within one commit: it turns the changes of its source into records of its target.
class FoldWriter {
 public:
  virtual ~FoldWriter() = default;

  /// A hint that the source's encoded key will soon change.
  virtual void expect(std::string_view /*key*/) {}

  /// Each change comes twice: before the source has its record, and after.
  virtual absl::Status prepare(const SourceChange& /*change*/) { return absl::OkStatus(); }
  virtual absl::Status apply(const SourceChange& change) = 0;

  /// Writes what it has held back, and forgets all that it has read of the target.
  virtual absl::Status flush() = 0;

  // The rest is for windows alone.

  /// Moves some closed windows to the target, after a `flush`, and says whether more are left.
  virtual absl::StatusOr<bool> close() { return false; }

  /// The clocks, to be changed before the next `flush`. Null for groups.
  virtual absl::StatusOr<Clocks*> editClocks() { return nullptr; }

  /// Forgets some of what it has noted of expired keys, and says whether more is left.
  virtual absl::StatusOr<bool> forgetExpired() { return false; }

  /// Takes over a window that may still change, from the fold that this one replaces.
  virtual absl::Status adopt(std::string_view /*window*/, const Column* /*total*/) {
    return absl::OkStatus();
  }

  virtual void noteCommitted() {}
};

/// Gives the encoded time from which an encoded key's rows are kept, though they are trimmed.
using KeptFrom = std::function<absl::StatusOr<std::string>(std::string_view key)>;

/// A fold, as a program passed it to `Mirror::open`.
class FoldDeclaration {
 public:
  virtual ~FoldDeclaration() = default;

  virtual const std::shared_ptr<TableWriter>& target() const = 0;

  /// The range index whose rows it folds, or null if it folds current values.
  virtual const IndexIdentity* index() const = 0;

  /// Completes what the schema records of it, or says why it does not suit `source`.
  virtual absl::Status describeOn(const TableSpec& source, IndexSpec& spec) const = 0;

  virtual std::unique_ptr<RecordCoder> makeTargetCoder() const = 0;

  /// All three must outlive the writer.
  virtual std::unique_ptr<FoldWriter> start(PendingTable& source, PendingTable& target,
                                            FoldMemory& memory) const = 0;

  // These two need an `index`.

  /// The size of one of its encoded range values.
  virtual std::size_t timeBytes() const = 0;

  /// The start of the earliest window that spans `cutoff`, or else that, by the fold's `entries`.
  virtual KeptFrom keptFrom(const std::string& cutoff,
                            std::shared_ptr<CustomEntries> entries) const = 0;
};

/// Completes the specs of the declared folds, which need those of all the indexes.
inline absl::Status describeFolds(TableDeclaration& declared) {
  auto fold = declared.folds.begin();
  for (IndexSpec& spec : declared.spec.indexes) {
    if (spec.kind != IndexKind::kFold) continue;
    RANGELINE_DETAIL_TRY(
        annotate((*fold++)->describeOn(declared.spec, spec), "the fold into " + quote(spec.name)));
  }
  return absl::OkStatus();
}

}  // namespace rangeline::detail
