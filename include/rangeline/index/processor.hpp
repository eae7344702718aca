#pragma once

#include <absl/status/status.h>

#include <string>

#include "rangeline/index/index_entries.hpp"

namespace rangeline {

/// One record, as a custom processor sees it. The pointers last for the call.
template <class K, class V>
struct ProcessedRecord {
  const K& key;       ///< in `eraseAll`, `purge` and `clear`, as its codec decodes it
  const V* value;     ///< null for a delete
  const V* previous;  ///< the key's current value before this record, or null
  bool isLatest;      ///< false if the point index keeps `previous`, because the record is late
  bool isPurge;       ///< a delete after which the index should hold nothing of the key
};

/// The base of a custom processor: an index of the host's own, whose entries commit in the same
/// batch as the mirror's. Pass a derived object, or a `shared_ptr` to one, to `Mirror::open`; read
/// the entries with `Snapshot::entriesOf`.
template <class K, class V>
class Processor {
 public:
  virtual ~Processor() = default;

  /// The name of the index. It is stored, and the mirror opens only with the same one.
  virtual std::string name() const = 0;
  /// The version of the index. It is stored, and the mirror opens only with the same one.
  virtual int version() const { return 1; }

  /// Writes the entries for one record. It is called for each record in order, before the commit,
  /// by one thread at a time, and never during recovery. An error or an exception fails the whole
  /// batch, so keep all state in `entries`. It may read the mirror but not write to it.
  virtual absl::Status process(const ProcessedRecord<K, V>& record, IndexWriter& entries) const = 0;

 protected:
  Processor() = default;
  /// Only a derived class copies, so that none is sliced.
  Processor(const Processor&) = default;
  /// Only a derived class assigns, for the same reason.
  Processor& operator=(const Processor&) = default;
};

}  // namespace rangeline
