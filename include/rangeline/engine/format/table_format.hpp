#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "rangeline/engine/format/journal_record.hpp"

#include "rangeline/engine/boundary/table_spec.hpp"
#include "rangeline/engine/format/key_space.hpp"
#include "rangeline/engine/format/row_layouts.hpp"
#include "rangeline/engine/format/schema.hpp"
#include "rangeline/rows/replacement.hpp"

namespace rangeline::detail {

/// One index of an open mirror.
struct StoredIndex {
  IndexSpec spec;
  KeySpace space;
  std::size_t slot = 0;    ///< its place in `TableFormat::ranges`, or in `others`
  std::size_t number = 0;  ///< see `TableSpec`
  std::size_t width = 0;   ///< the columns in a row of a range index
  Replacement replacement;
};

/// Where a mirror's entries lie in its store, and which columns their rows have.
struct TableFormat {
  /// `declared` gives the indexes their numbers.
  [[gnu::cold]] TableFormat(const Schema& schema, const TableSpec& declared)
      : layouts(schema.fields, schema.layouts),
        latest(schema.space(kLatestPart)),
        firstKey(schema.space(0).first()),
        limitKey(schema.space(schema.nextPart).first()) {
    const std::size_t columns = layouts.rowKinds(layouts.current(), false).size();
    for (const auto& [spec, part] : schema.indexes) {
      std::vector<StoredIndex>& list = spec.kind == IndexKind::kRange ? ranges : others;
      const Replacement replacement{spec.duplicates, columns};
      list.push_back({spec, schema.space(part), list.size(), declared.numberOf(spec.name),
                      columns + (replacement.hasLastCell() ? 1 : 0), replacement});
    }
  }

  /// The index of that name, or null.
  const StoredIndex* storedIndex(std::string_view name) const {
    for (const std::vector<StoredIndex>* list : {&ranges, &others}) {
      for (const StoredIndex& index : *list) {
        if (index.spec.name == name) return &index;
      }
    }
    return nullptr;
  }

  /// The versioned index, or null.
  const StoredIndex* versionedIndex() const {
    for (const StoredIndex& index : ranges) {
      if (index.replacement.isVersioned()) return &index;
    }
    return nullptr;
  }

  /// The encoded range value and id of the row that `record` adds to a range index, or deletes or
  /// retracts there. The range value is empty if there is no such row.
  std::pair<std::string_view, std::string_view> rowOf(const JournalRecord& record,
                                                      const StoredIndex& index) const {
    if (!record.has(JournalRecord::kHasEffects)) return {};
    ByteReader effects(record.effects);
    std::pair<std::string_view, std::string_view> row{effects.sized(), {}};
    if (record.has(JournalRecord::kIsTimedDelete))
      return index.replacement.isVersioned() ? row : decltype(row)();
    for (std::size_t slot = 0; slot <= index.slot; ++slot) {
      if (record.has(JournalRecord::kIsRetraction)) {
        row.first = RetractedRow::read(effects).range;
      } else {
        row = {effects.sized(),
               ranges[slot].replacement.hasIds() ? effects.sized() : std::string_view()};
      }
    }
    return row;
  }

  /// The rank of `record`. That of a put to a versioned index is its time there, which the journal
  /// does not hold twice.
  std::string_view rankOf(const JournalRecord& record) const {
    const StoredIndex* versioned = versionedIndex();
    return versioned != nullptr && !record.has(JournalRecord::kIsRetraction)
               ? rowOf(record, *versioned).first
               : ByteReader(record.effects).sized();
  }

  RowLayouts layouts;
  KeySpace latest;  ///< the point index
  std::vector<StoredIndex> ranges;
  std::vector<StoredIndex> others;  ///< secondary indexes, custom processors and folds
  std::string firstKey;             ///< all the entries lie in [`firstKey`, `limitKey`)
  std::string limitKey;
};

}  // namespace rangeline::detail
