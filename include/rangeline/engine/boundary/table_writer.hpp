#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/codec/detail/column.hpp"
#include "rangeline/engine/boundary/table_reader.hpp"
#include "rangeline/query/record.hpp"

namespace rangeline::detail {

/// The entries of a custom processor; see `IndexReader` and `IndexWriter`.
class CustomEntries {
 public:
  using Visit = absl::FunctionRef<bool(std::string_view key, std::string_view value)>;

  virtual ~CustomEntries() = default;
  virtual absl::StatusOr<std::optional<std::string>> get(std::string_view key) const = 0;
  virtual absl::Status scan(std::string_view first, std::string_view last, Visit visit) const = 0;
  /// No `value` erases the entry.
  virtual void write(std::string key, std::optional<std::string> value) = 0;
};

/// Runs a program's codecs and processors for the engine, which knows only bytes. It holds one
/// record at a time, and is used by one thread. An `index` is a number of `TableSpec`.
class RecordCoder {
 public:
  /// What an index takes from a record.
  enum class Input : std::uint8_t {
    kProjected,          ///< the indexed value
    kPreviousProjected,  ///< the indexed value of the key's previous value
    kId,
  };

  virtual ~RecordCoder() = default;

  /// False if the record that it holds is a delete.
  virtual bool hasValue() const = 0;

  // These append to `out`.
  virtual absl::Status encodeKey(std::string& out) const = 0;
  virtual absl::Status encodeValue(std::string& out) const = 0;

  /// Sets `out`, which is left empty if the index takes nothing from the record.
  virtual absl::Status encode(std::size_t index, Input input, std::string& out) const = 0;

  /// Gives the record that it holds this key.
  virtual absl::Status decodeKey(std::string_view key) = 0;
  /// Gives the record that it holds the value in `row` of these columns, or none if they are null.
  virtual absl::Status decodeValue(const Column* values, std::size_t row) = 0;
  /// Gives the record's key a previous value, or none if `values` is null.
  virtual absl::Status decodePrevious(const Column* values) = 0;

  /// Passes the record to a custom processor. The flags are those of `ProcessedRecord`.
  virtual absl::Status process(std::size_t index, bool isLatest, bool isPurge,
                               const std::shared_ptr<CustomEntries>& entries) const = 0;

  /// The record's key, for a message.
  virtual std::string showKey() const = 0;
};

/// Takes one mirror's part of a batch, under its write lock.
class BatchBuilder {
 public:
  virtual ~BatchBuilder() = default;

  /// The coder whose records it takes.
  virtual RecordCoder& coder() const = 0;

  /// How many records ahead `expect` is worth calling, or 0 if it is not.
  virtual std::size_t lookahead() const = 0;
  /// A hint that a record with the coder's key will soon be added.
  virtual void expect() = 0;

  /// The columns of the encoded key's current value, or null. They last until the next call.
  virtual absl::StatusOr<const Column*> find(std::string_view key) = 0;

  /// Whether the mirror has got to `origin`, before this batch or in it.
  virtual bool hasPassed(const Origin& origin) const = 0;

  // Each of these writes does nothing if the mirror has passed its `origin`.

  /// Adds the record that the coder holds.
  virtual absl::Status add(const Origin* origin) = 0;

  /// Gives the coder's key its current value as the previous one, and calls `change`. If that
  /// returns true, it adds the record that the coder then holds, which must become the current
  /// value and keeps its dormant fields. Returns whether it did.
  virtual absl::StatusOr<bool> update(const Origin* origin, absl::FunctionRef<bool()> change) = 0;

  /// Adds a delete of the coder's key, at an encoded time.
  virtual absl::Status eraseAt(const IndexIdentity& index, std::string_view time,
                               const Origin* origin) = 0;

  /// Takes back the row that equals the coder's record. Returns whether there was one.
  virtual absl::StatusOr<bool> retract(const IndexIdentity& index, const Origin* origin) = 0;

  virtual absl::Status advanceTo(const Origin& origin) = 0;
  /// `topic` must last until the commit.
  virtual absl::Status resetTopic(std::string_view topic) = 0;
};

/// Fills one mirror's part of a batch. An error or an exception leaves the mirror as it was.
using FillBatch = absl::FunctionRef<absl::Status(BatchBuilder&)>;

/// An open mirror. Thread-safe.
///
/// `commit` is virtual so that a file which only writes compiles none of the engine, even in a
/// header-only build.
class TableWriter {
 public:
  virtual ~TableWriter() = default;

  virtual const TableReader& reader() const = 0;
  const TableInfo& info() const { return reader().info(); }

  /// Commits what `fill` adds as one batch, to every index and the position.
  virtual absl::Status commit(RecordCoder& coder, FillBatch fill) = 0;
};

/// A mirror that a transaction names, and a coder for it, which is used unless a fold brings one.
struct Participant {
  TableWriter* table = nullptr;
  RecordCoder* coder = nullptr;
};

/// The batches of a transaction's mirrors, under their write locks.
class OpenTransaction {
 public:
  virtual ~OpenTransaction() = default;

  /// Has `work` read or write the mirror of that number, after all that went before.
  virtual absl::Status use(std::size_t participant, FillBatch work) = 0;
};

/// What `trim`, `expire` and `rewindTime` are given.
struct Cutoff {
  ByteRange kept;  ///< it starts at the cutoff
  /// The number that an edge of the index stands for, which for a time is its seconds since 1970.
  /// It is 0 for any other type.
  double (*magnitudeOf)(std::string_view edge) = nullptr;
};

/// Which rows `eraseAll` removes.
struct Erasure {
  Scan scan;
  std::unique_ptr<RowFilter> filter;  ///< may be null
  /// If set, each key keeps its last row within these bounds.
  std::optional<ByteRange> sparedWithin;
};

}  // namespace rangeline::detail
