#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "rangeline/engine/format/column_packing.hpp"
#include "rangeline/engine/format/stored_index.hpp"
#include "rangeline/rows/column_totals.hpp"
#include "rangeline/rows/edge.hpp"

// The sealed rows of an index lie in pages, each stored under the `EdgeBytes` of its end. So one
// seek finds the page of any key and place. A page holds all the rows of some neighbouring keys, or
// else a part of one key's: the places in (low, high]. Such pages form a chain. Its first has no
// low fence, and its last no high one.

namespace rangeline::detail {

inline constexpr std::size_t kMaxPageRows = std::size_t{1} << 16;

/// A page of one key is cut once its strings take this much, however few its rows.
inline constexpr std::size_t kPageStringBytes = std::size_t{32} << 10;

struct PageHeader {
  /// How every page starts, and no entry of an older format does.
  static constexpr std::string_view kMagic{"\1\0", 2};

  std::uint64_t layout = 0;
  std::uint64_t keyBytes = 0;  ///< how much of the store key is the last row's key
  Fence low = {};
  std::uint64_t rows = 0;
  std::string_view firstKey = {};  ///< empty if the page has one key, and so no column of keys
  bool keysAreNumbers = false;
  std::string_view totals = {};  ///< see `RunTotals`

  ColumnKind keyKind() const { return keysAreNumbers ? ColumnKind::kUnsigned : ColumnKind::kBytes; }

  void appendTo(std::string& out) const {
    out.append(kMagic);
    appendVarint(out, layout);
    appendVarint(out, keyBytes);
    appendVarint(out, low ? 2 * kWordBytes + low->rest.size() : 0);
    if (low) appendPlace(out, *low);
    appendVarint(out, rows);
    appendSized(out, firstKey);
    if (!firstKey.empty()) appendByte(out, keysAreNumbers ? 1 : 0);
    appendSized(out, totals);
  }

  static PageHeader read(ByteReader& in) {
    if (in.take(kMagic.size()) != kMagic) in.fail();
    PageHeader header;
    header.readExtent(in);
    header.firstKey = in.sized();
    const unsigned keyForm = header.firstKey.empty() ? 0 : in.byte();
    header.keysAreNumbers = keyForm == 1;
    header.totals = in.sized();
    if (keyForm > 1 || (header.keysAreNumbers && header.keyBytes - 1 >= kWordBytes)) in.fail();
    return header;
  }

  /// Reads the members from `layout` to `rows`.
  void readExtent(ByteReader& in) {
    layout = in.varint();
    keyBytes = in.varint();
    const std::string_view lowBytes = in.sized();
    low = readPlace(lowBytes);
    rows = in.varint();
    if ((!lowBytes.empty() && !low) || rows > kMaxPageRows) in.fail();
  }
};

/// Encodes pages. Reuses its buffers from one to the next.
class PageEncoder {
 public:
  /// The page of `rows`, whose last key is `key`.
  std::string encode(const StoredIndex& index, std::string_view key, const Fence& low,
                     const Run& rows) {
    PageHeader header{!index.isSecondary() ? index.layouts->current() : 0, key.size(), low,
                      rows.size()};
    totals_.clear();
    if (rows.size() >= kLeastTotalledRows && !index.isSecondary())
      appendTotals(totals_, index.kinds.subspan(kFirstValueColumn), rows);
    header.totals = totals_;

    columns_.clear();
    packer_.append(columns_, index.kinds, rows);
    KeyBytes room;
    if (rows.keys != nullptr && rows.size() > 1 && rows.keys->at(rows.begin, room) != key) {
      header.firstKey = rows.keys->at(rows.begin, room);
      header.keysAreNumbers = rows.keys->numberBytes != 0;
      packer_.append(columns_, header.keyKind(), rows.keys->cells, rows.begin, rows.end);
    }
    columns_.append(kWordBytes, '\0');

    constexpr std::size_t kUsualHeaderBytes = 48;
    std::string out;
    out.reserve(kUsualHeaderBytes + header.firstKey.size() + totals_.size() + columns_.size());
    header.appendTo(out);
    out.append(columns_);
    return out;
  }

 private:
  ColumnPacker packer_;
  std::string totals_;
  std::string columns_;
};

}  // namespace rangeline::detail
