#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/format/current_row.hpp"
#include "rangeline/engine/format/page.hpp"
#include "rangeline/engine/format/page_format.hpp"

// Formats 1 and 2 have no pages. Their entries are read as pages, and sealing writes those anew.

namespace rangeline::detail {

/// A chunk of a range index as a page. The columns are the same, but for that of the keys.
inline absl::StatusOr<std::string> pageOfChunk(std::string_view storeKey, std::string_view bytes) {
  ByteReader in(bytes);
  PageHeader header;
  if (in.byte() != 0) in.fail();
  header.readExtent(in);
  const std::size_t packedKeyCount = in.count();
  ByteReader packedKeys(in.sized());
  header.totals = in.sized();
  const std::string_view columns = in.take(in.rest().size() - kWordBytes);

  std::string keys(storeKey.substr(0, header.keyBytes));
  std::vector<std::uint64_t> cells(packedKeyCount > 0 && in.ok() ? header.rows : 0,
                                   bytesCell(0, keys.size()));
  std::size_t row = 0;
  std::string_view last;
  for (std::size_t n = 0; n < packedKeyCount && in.ok(); ++n) {
    const std::string_view key = packedKeys.sized();
    const std::uint64_t rows = packedKeys.varint();
    if (key <= std::exchange(last, key) || key >= storeKey.substr(0, header.keyBytes) ||
        rows == 0 || rows >= cells.size() - row)
      return damaged("a page of an index");
    if (n == 0) header.firstKey = key;
    header.keysAreNumbers = (n == 0 || header.keysAreNumbers) && key.size() == header.keyBytes &&
                            key.size() <= kWordBytes;
    std::fill_n(&cells[std::exchange(row, row + rows)], rows, bytesCell(keys.size(), key.size()));
    keys.append(key);
  }
  if (!in.ok() || !packedKeys.finished()) return damaged("a page of an index");

  std::string page;
  header.appendTo(page);
  page.append(columns);
  const Column keyColumn = Column::strided(cells.data(), 1, 0, keys.data());
  for (std::size_t n = 0; header.keysAreNumbers && n < cells.size(); ++n)
    cells[n] = KeyColumn::numberOf(keyColumn.bytes(n), header.keyBytes);
  if (!cells.empty()) ColumnPacker().append(page, header.keyKind(), keyColumn, 0, cells.size());
  return std::move(page.append(kWordBytes, '\0'));
}

/// An entry of the point index, as a page of one row.
inline absl::StatusOr<std::string> pageOfPointEntry(const StoredIndex& index, std::string_view key,
                                                    std::string_view bytes) {
  CurrentRow row;
  RANGELINE_DETAIL_TRY(row.parse(*index.layouts, bytes));
  return PageEncoder().encode(index, key, {}, row.run(key));
}

/// An entry of a secondary index, as a page of one row.
inline absl::StatusOr<std::string> pageOfSecondaryEntry(const StoredIndex& index,
                                                        std::string_view key,
                                                        std::string_view bytes) {
  ByteReader in(bytes);
  const std::array<Column, SecondaryEntry::kKinds.size()> columns{
      {{}, {}, {.base = SecondaryEntry::kMayBeSealed}, {.base = in.varint()}}};
  if (!in.finished()) return damaged("a secondary index");
  return PageEncoder().encode(index, key, {}, {key, columns.data(), 0, 1});
}

/// Parses an entry of `index` of any format, given its whole store key.
inline absl::StatusOr<PagePtr> readPage(const StoredIndex& index, std::string_view storeKey,
                                        std::string_view bytes) {
  if (bytes.starts_with(PageHeader::kMagic)) [[likely]]
    return Page::parse(index, storeKey, bytes);
  const std::string_view key = storeKey.substr(KeySpace::kPrefixBytes);
  RANGELINE_DETAIL_ASSIGN(const std::string page, index.isHistory() ? pageOfChunk(key, bytes)
                                                  : index.isSecondary()
                                                      ? pageOfSecondaryEntry(index, key, bytes)
                                                      : pageOfPointEntry(index, key, bytes));
  return Page::parse(index, storeKey, page, /*isLegacy=*/true);
}

}  // namespace rangeline::detail
