#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <span>
#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/engine/cache/memory_shares.hpp"
#include "rangeline/engine/read/open_source.hpp"
#include "rangeline/engine/read/table.hpp"
#include "rangeline/mirror/changelog.hpp"

namespace rangeline::detail {

/// The parts that every mirror has. Its indexes take the numbers that follow.
inline constexpr std::uint64_t kCheckpointPart = 0;
inline constexpr std::uint64_t kJournalPart = 1;
inline constexpr std::uint64_t kLatestPart = 2;

/// In the checkpoint's part of a mirror that is a tier. It starts with the instances of the
/// real-time mirror and of the historical one.
inline constexpr std::string_view kTierRecordKey = "tier";

struct SchemaIndex {
  IndexSpec spec;
  std::uint64_t part = 0;

  friend bool operator==(const SchemaIndex&, const SchemaIndex&) = default;
};

/// What the store records of one mirror. It is enough to read the mirror without its C++ types.
struct Schema {
  std::uint64_t id = 0;
  std::uint64_t instance =
      0;  ///< random; it tells this mirror's numbering of records from any other's
  std::string keyType;
  std::vector<FieldSpec> fields;  ///< by id, removed ones too
  Layouts layouts;
  IndexSpec point;
  std::vector<SchemaIndex> indexes;
  bool hasChangelog = false;
  std::uint64_t nextPart = kLatestPart + 1;
  std::vector<std::uint64_t> garbage;  ///< parts whose entries are still to be deleted

  KeySpace space(std::uint64_t part) const { return {id, part}; }

  std::span<const std::uint64_t> declaredFields() const {
    return std::span(layouts.back()).first(countDeclaredFields(layouts));
  }
  std::span<const std::uint64_t> dormantFields() const {
    return std::span(layouts.back()).subspan(countDeclaredFields(layouts));
  }

  const SchemaIndex* findIndex(std::string_view name) const {
    for (const SchemaIndex& index : indexes) {
      if (index.spec.name == name) return &index;
    }
    return nullptr;
  }

  friend bool operator==(const Schema&, const Schema&) = default;
};

/// A schema as the host's code gives it.
struct TableSpec {
  std::string keyType;
  std::vector<FieldSpec> fields;
  IndexSpec point;
  std::vector<IndexSpec> indexes;
  std::optional<Changelog> changelog;
};

/// Is equal for two mirrors when the keys and rows of one are those of the other.
inline std::uint64_t schemaHash(std::string_view keyType, const std::vector<FieldSpec>& fields) {
  std::string shape;
  appendSized(shape, keyType);
  for (const FieldSpec& field : fields) {
    appendSized(shape, field.name);
    appendSized(shape, field.type);
  }
  return checksum(shape);
}

inline std::uint64_t schemaHash(const Schema& schema) {
  std::vector<FieldSpec> fields;
  for (const std::uint64_t id : schema.declaredFields()) fields.push_back(schema.fields[id]);
  return schemaHash(schema.keyType, fields);
}

inline std::shared_ptr<const Table> makeTable(std::shared_ptr<Store> store, std::string name,
                                              const Schema& schema, MemoryShares memory = {}) {
  std::string identity;
  appendLittleEndian(identity, schema.instance);
  auto table = std::make_shared<Table>(Table{std::move(name),
                                             std::move(identity),
                                             std::move(store),
                                             RowLayouts(schema.fields, schema.layouts),
                                             schema.space(kLatestPart),
                                             {},
                                             {},
                                             nullptr,
                                             &chooseSource});
  const std::size_t columns = table->layouts.rowKinds(table->layouts.current(), false).size();
  for (const auto& [spec, part] : schema.indexes) {
    std::vector<StoredIndex>& list = spec.kind == IndexKind::kRange ? table->ranges : table->others;
    const Replacement replacement{spec.duplicates, columns};
    list.push_back({spec, schema.space(part), list.size(), columns + (replacement.hasIds() ? 1 : 0),
                    replacement});
  }
  table->cache = std::make_unique<SealedCache>(
      memory.tailAndCache, (memory.tailAndCache - memory.tail) / (table->ranges.empty() ? 1 : 2));
  return table;
}

}  // namespace rangeline::detail
