#pragma once

// How a mirror keeps another up to date in its own commits. The engine passes changes on, and
// derive/ makes windows and groups of them.

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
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

/// A mirror within a commit that is being prepared. Its reads see the commit's records so far.
class PendingTable : public BatchBuilder {
 public:
  /// The columns of the encoded key's current value, or null. They last until the next call.
  virtual absl::StatusOr<const Column*> find(std::string_view key) = 0;

  /// A hint that `find` will soon be asked for the encoded key.
  virtual void expectKey(std::string_view key) = 0;

  /// The rows of `scan`, which are to be dropped before the next write.
  virtual absl::StatusOr<std::unique_ptr<RowSource>> open(Scan scan) = 0;

  /// The encoded cells of the dormant fields in a key's current value, or empty.
  virtual absl::StatusOr<std::string> dormantCellsOf(std::string_view key) = 0;

  /// Adds the coder's value under an encoded key. With no `dormantCells` the key keeps its own.
  virtual absl::Status write(std::string_view key, std::string_view dormantCells) = 0;

  /// Adds a delete, or a purge, of an encoded key.
  virtual absl::Status erase(std::string_view key, bool isPurge) = 0;

  /// How much of the limit on a batch the commit takes here.
  virtual std::size_t bytes() const = 0;

  /// Counts memory that the commit takes against that limit.
  virtual absl::Status charge(std::size_t bytes) = 0;

  /// The encoded cutoff of a range index, or empty.
  virtual std::string_view cutoffOf(std::string_view index) const = 0;

  /// The entries that the fold of that name keeps for itself.
  virtual CustomEntries& entriesOf(std::string_view fold) = 0;

  /// Counts a record that came too late for a fold.
  virtual void countLate() = 0;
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
  };

  std::string_view key;
  Rows rows = Rows::kUnchanged;
  std::string_view range = {};  ///< the encoded range value of the row
  bool isPurge = false;
  bool isLatest = false;               ///< whether the current value is now the record's, or none
  std::uint64_t sequence = 0;          ///< 0 for a stored row that fills a new fold
  std::uint64_t previousSequence = 0;  ///< that of the previous value, or 0 if there is none

  bool isFill() const { return sequence == 0; }
};

/// One fold within one commit: it turns the changes of its source into records of its target.
class FoldWriter {
 public:
  virtual ~FoldWriter() = default;

  /// A hint that the source's encoded key will soon change.
  virtual void expect(std::string_view /*key*/) {}

  virtual absl::Status apply(const SourceChange& change) = 0;

  /// Writes what it has held back, and forgets all that it has read of the target.
  virtual absl::Status flush() = 0;
};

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

  /// Both tables must outlive the writer.
  virtual std::unique_ptr<FoldWriter> start(PendingTable& source, PendingTable& target) const = 0;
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
