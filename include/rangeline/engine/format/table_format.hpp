#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/format/row_layouts.hpp"
#include "rangeline/engine/format/schema.hpp"
#include "rangeline/engine/format/stored_index.hpp"

namespace rangeline::detail {

/// Where a mirror's entries lie in its store, and which columns their rows have.
struct TableFormat {
  /// `declared` gives the indexes their numbers.
  [[gnu::cold]] TableFormat(const Schema& schema, const TableSpec& declared, std::size_t pageRows)
      : layouts(schema.fields, schema.layouts),
        firstKey(schema.space(0).first()),
        limitKey(schema.space(schema.nextPart).first()) {
    const auto partsOf = [&](auto... kinds) {
      std::vector<StoredPart> parts;
      for (const auto& [spec, part] : schema.indexes) {
        if (((spec.kind == kinds) || ...))
          parts.push_back({spec, schema.space(part), parts.size(), declared.numberOf(spec.name)});
      }
      return parts;
    };
    const auto add = [&](StoredPart part) -> StoredIndex& {
      StoredIndex& index = indexes.emplace_back(StoredIndex{std::move(part), indexes.size()});
      index.kinds = layouts.rowKinds(layouts.current(), true);
      index.layouts = &layouts;
      index.pageRows = pageRows;
      return index;
    };
    add({schema.point, schema.space(kPointPart)});
    for (StoredPart& part : partsOf(IndexKind::kRange)) {
      StoredIndex& index = add(std::move(part));
      index.replacement = {index.spec.duplicates, index.kinds.size() - 1};
      index.kinds = layouts.rowKinds(layouts.current(), index.replacement.hasLastCell());
      const bool isUnique = index.replacement.isOn() && !index.replacement.hasIds();
      index.merging = isUnique ? Merging::kReplaceByRange : Merging::kByPlace;
    }
    const std::size_t firstSecondary = indexes.size();
    for (StoredPart& part : partsOf(IndexKind::kSecondary)) {
      StoredIndex& index = add(std::move(part));
      index.kinds = SecondaryEntry::kKinds;
      index.layouts = nullptr;
    }
    ranges = std::span(indexes).subspan(1, firstSecondary - 1);
    secondaries = std::span(indexes).subspan(firstSecondary);
    processors = partsOf(IndexKind::kCustom, IndexKind::kFold);
    for (const StoredIndex& index : ranges) {
      if (index.replacement.isVersioned()) versioned = &index;
    }
  }

  TableFormat(const TableFormat&) = delete;
  TableFormat& operator=(const TableFormat&) = delete;
  ~TableFormat() = default;

  const StoredIndex& point() const { return indexes.front(); }

  /// The range or secondary index of that name, or null.
  const StoredIndex* storedIndex(std::string_view name) const {
    return named(std::span(indexes).subspan(1), name);
  }

  /// The custom processor or fold of that name, or null.
  const StoredPart* storedProcessor(std::string_view name) const {
    return named(std::span(processors), name);
  }

  /// Whether the record with the greatest rank by a field is current; see `withLatestBy`.
  bool isRankedByField() const { return point().spec.hasProjection(); }

  RowLayouts layouts;
  std::vector<StoredIndex> indexes;  ///< the point index, the range indexes, the secondary ones
  std::span<const StoredIndex> ranges;
  std::span<const StoredIndex> secondaries;
  const StoredIndex* versioned = nullptr;
  std::vector<StoredPart> processors;  ///< custom processors and folds, whose entries are raw
  std::string firstKey;                ///< all the entries lie in [`firstKey`, `limitKey`)
  std::string limitKey;

 private:
  template <class Part>
  static const Part* named(std::span<const Part> parts, std::string_view name) {
    for (const Part& part : parts) {
      if (part.spec.name == name) return &part;
    }
    return nullptr;
  }
};

}  // namespace rangeline::detail
