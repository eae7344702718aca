#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "rangeline/base/detail/format_version.hpp"
#include "rangeline/base/detail/member_serializer.hpp"
#include "rangeline/codec/detail/record_codec.hpp"

// How the cells of a field that was widened are made from those of rows that are older.

namespace rangeline::detail {

/// How one cell of a wider row is made.
struct CellRule {
  /// These numbers are stored.
  enum class Op : std::uint8_t {
    kCopy,        ///< the word or bytes of the cell `input`
    kSign,        ///< -1 if the cell `input` is negative, else 0
    kItems,       ///< the container in the cell `input`, with conversion `operand` on each item
    kConstant,    ///< the word `operand`, or `bytes`
    kConstantIf,  ///< that, but 0 or nothing where the presence cell `input` is 0
    kReal,        ///< the real that equals the integer in the cell `input`
  };

  Op op = Op::kCopy;
  ColumnKind kind = ColumnKind::kUnsigned;
  std::uint64_t input = 0;
  std::uint64_t operand = 0;
  std::string bytes = {};

  static auto members(auto& self) {
    return std::tie(self.op, self.kind, self.input, self.operand, self.bytes);
  }
};

/// Makes a row of `cells` from a row of the kinds `from`.
struct RowConversion {
  ColumnKinds from;
  std::vector<CellRule> cells;

  ColumnKinds to() const {
    ColumnKinds kinds;
    for (const CellRule& cell : cells) kinds.push_back(cell.kind);
    return kinds;
  }

  /// Whether it gives each row's own bytes.
  bool changesNothing() const {
    for (std::size_t n = 0; n < cells.size(); ++n) {
      if (cells[n].op != CellRule::Op::kCopy || cells[n].input != n) return false;
    }
    return to() == from;
  }

  static auto members(auto& self) { return std::tie(self.from, self.cells); }
};

struct Widening {
  /// The ids of the narrower fields. There are several where a struct became an optional one.
  std::vector<std::uint64_t> fields;
  /// The first takes the cells of those fields, and the others the items of containers.
  std::vector<RowConversion> conversions;

  static auto members(auto& self) { return std::tie(self.fields, self.conversions); }
};

struct WideningLayout {
  static auto members(auto& item) { return item.members(item); }
};

[[gnu::cold]] inline std::string encodeWidening(const Widening& widening) {
  std::string bytes;
  MemberSerializer<WideningLayout>::append(bytes, widening);
  return bytes;
}

/// Whether `cell` can be made from a row of the kinds `from`.
[[gnu::cold]] inline bool isCoherent(const CellRule& cell, const ColumnKinds& from,
                                     std::size_t conversions) {
  using Op = CellRule::Op;
  if (cell.kind > ColumnKind::kPresence || cell.input >= from.size()) return false;
  const ColumnKind input = from[cell.input];
  const auto isInteger = [](ColumnKind kind) { return kind <= ColumnKind::kSigned; };
  switch (cell.op) {
    case Op::kCopy:
      return input == cell.kind || (isInteger(input) && isInteger(cell.kind));
    case Op::kSign:
      return input == ColumnKind::kSigned && cell.kind == input;
    case Op::kItems:
      return input == ColumnKind::kBytes && cell.kind == input && cell.operand < conversions;
    case Op::kConstant:
      return true;
    case Op::kConstantIf:
      return input == ColumnKind::kPresence;
    case Op::kReal:
      return isInteger(input) && cell.kind == ColumnKind::kReal;
  }
  return false;
}

/// The widening of field `id`. Nothing if it has none, or one that does not fit `fields`.
[[gnu::cold]] inline std::optional<Widening> decodeWidening(const std::vector<FieldSpec>& fields,
                                                            std::size_t id) {
  ByteReader in(fields[id].widening);
  Widening widening;
  MemberSerializer<WideningLayout>::read(in, widening);
  if (!in.finished() || widening.conversions.empty()) return std::nullopt;
  ColumnKinds from;
  for (const std::uint64_t narrower : widening.fields) {
    if (narrower >= id) return std::nullopt;
    for (const ColumnKind kind : fields[narrower].kinds) from.push_back(kind);
  }
  const RowConversion& first = widening.conversions.front();
  bool coherent = first.from == from && first.to() == fields[id].kinds;
  for (const RowConversion& conversion : widening.conversions) {
    coherent &= !conversion.cells.empty();
    for (const ColumnKind kind : conversion.from) coherent &= kind <= ColumnKind::kPresence;
    for (const CellRule& cell : conversion.cells)
      coherent &= isCoherent(cell, conversion.from, widening.conversions.size());
  }
  return coherent ? std::optional(std::move(widening)) : std::nullopt;
}

/// The format that a store must have for the widening of field `id`.
[[gnu::cold]] inline std::uint64_t formatOfWidening(const std::vector<FieldSpec>& fields,
                                                    std::size_t id) {
  const std::optional<Widening> widening = decodeWidening(fields, id);
  if (!widening) return kFirstFormat;
  for (const RowConversion& conversion : widening->conversions) {
    if (std::ranges::count(conversion.cells, CellRule::Op::kReal, &CellRule::op) > 0)
      return kIntegerToRealFormat;
  }
  return kWideningFormat;
}

}  // namespace rangeline::detail
