#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/engine/catalog/catalog.hpp"
#include "rangeline/engine/format/schema.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline::detail {

/// What the target of a fold records of its source. It counts only while the source's schema has
/// the fold, so dropping either needs no write to the target.
struct SourceRecord {
  std::string name;
  std::uint64_t instance = 0;  ///< the source's `Schema::instance`
  std::uint64_t part = 0;      ///< that of the fold, in the source's schema

  std::string shape = {};      ///< see `FoldRule`; format 2 has none
  std::string keptBelow = {};  ///< see `KeptWindows`, as of the last fill

  friend bool operator==(const SourceRecord& a, const SourceRecord& b) {
    return a.name == b.name && a.instance == b.instance && a.part == b.part;
  }

  static std::string keyIn(const Schema& target) {
    return target.space(kCheckpointPart).storeKey("source");
  }

  static absl::StatusOr<std::optional<SourceRecord>> read(const StoreSnapshot& stored,
                                                          const Schema& target) {
    RANGELINE_DETAIL_ASSIGN(const auto bytes, stored.get(keyIn(target)));
    if (!bytes) return std::optional<SourceRecord>();
    ByteReader in(*bytes);
    SourceRecord record{std::string(in.sized()), in.varint(), in.varint()};
    if (!in.rest().empty()) {
      record.shape = in.sized();
      record.keptBelow = in.sized();
    }
    if (!in.finished()) return damaged("the record of a fold's source");
    return std::optional(std::move(record));
  }

  absl::Status write(Store& store, const Schema& target) const {
    std::string bytes;
    appendSized(bytes, name);
    appendVarint(bytes, instance);
    appendVarint(bytes, part);
    appendSized(bytes, shape);
    appendSized(bytes, keptBelow);
    return store.write({{keyIn(target), std::move(bytes)}});
  }

  /// The record of the mirror `name`, if its source still folds into it.
  static absl::StatusOr<std::optional<SourceRecord>> readLive(const StoreSnapshot& stored,
                                                              const Schema& target,
                                                              const std::string& name) {
    RANGELINE_DETAIL_ASSIGN(std::optional<SourceRecord> record, read(stored, target));
    if (!record) return record;
    RANGELINE_DETAIL_ASSIGN(const std::optional<Schema> source, readSchema(stored, record->name));
    const SchemaIndex* fold = source ? source->findIndex(name) : nullptr;
    if (fold == nullptr || fold->spec.kind != IndexKind::kFold ||
        source->instance != record->instance)
      record.reset();
    return record;
  }
};

}  // namespace rangeline::detail
