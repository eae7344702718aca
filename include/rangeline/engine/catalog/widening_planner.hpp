#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/sort.hpp"
#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/codec/detail/type_tree.hpp"
#include "rangeline/engine/format/widening.hpp"

namespace rangeline::detail {

/// Decides whether a declared type holds every value of a stored one, and how rows are converted.
class WideningPlanner {
 public:
  /// How `wider` is made from those of `fields` that `ids` names, if it can be. They are one field
  /// of the same name, or the fields of a struct of that name.
  [[gnu::cold]] static std::optional<Widening> plan(const std::vector<FieldSpec>& fields,
                                                    std::vector<std::uint64_t> ids,
                                                    const FieldSpec& wider) {
    if (ids.empty()) return std::nullopt;
    sortBy(ids, [&](auto a, auto b) { return fields[a].name < fields[b].name; });
    TypeTree from{Form::kProduct};
    ColumnKinds kinds;
    for (const std::uint64_t id : ids) {
      place(from, std::string_view(fields[id].name).substr(wider.name.size()), fields[id].type);
      for (const ColumnKind kind : fields[id].kinds) kinds.push_back(kind);
    }
    const TypeTree to = TypeParser::parse(wider.type);
    WideningPlanner planner(wider.memberDefaults);
    if (!planner.link(from, {}, 0) || !planner.link(to, {}, 0)) return std::nullopt;
    planner.findDefaults(to);
    // The kinds differ only if the name of a host's codec has misled the parser.
    if (!planner.convert(from, to) || planner.conversions_.front().from != kinds ||
        planner.conversions_.front().to() != wider.kinds)
      return std::nullopt;
    return Widening{std::move(ids), std::move(planner.conversions_)};
  }

 private:
  using Form = TypeTree::Form;
  using Op = CellRule::Op;

  /// Far more columns than any type has. A damaged name could ask for any number.
  static constexpr std::size_t kMostColumns = std::size_t{1} << 16;

  /// Where a part lies in the narrower row.
  struct PartColumns {
    std::size_t column = 0;
    std::optional<std::size_t> presence = {};  ///< the column of the innermost optional around it
  };

  explicit WideningPlanner(const std::vector<std::string>& defaults) : defaults_(&defaults) {}

  /// Puts a field in the struct `whole`, under its dotted `path` there.
  static void place(TypeTree& whole, std::string_view path, std::string_view type) {
    TypeTree* at = &whole;
    while (!path.empty()) {
      if (path.front() == '.') path.remove_prefix(1);
      const std::string_view label = path.substr(0, path.find('.'));
      path.remove_prefix(label.size());
      if (path.empty() || at->parts.empty() || at->parts.back().label != label)
        at->parts.push_back({.form = Form::kProduct, .label = std::string(label)});
      at = &at->parts.back();
    }
    std::string label = std::move(at->label);
    *at = TypeParser::parse(type);
    at->label = std::move(label);
  }

  /// Finds the struct that each `kEnclosing` stands for. Of `structs`, which lie around `type`, the
  /// first `reachable` have a container between, as a struct that holds itself must.
  bool link(const TypeTree& type, std::vector<const TypeTree*> structs, std::size_t reachable) {
    if (type.form == Form::kEnclosing) {
      if (type.count == 0 || type.count > structs.size() ||
          structs.size() - type.count >= reachable)
        return false;
      enclosing_[&type] = structs[structs.size() - type.count];
    }
    if (type.isStruct()) structs.push_back(&type);
    if (type.form == Form::kContainer) reachable = structs.size();
    return std::all_of(type.parts.begin(), type.parts.end(),
                       [&](const TypeTree& part) { return link(part, structs, reachable); });
  }

  const TypeTree& resolve(const TypeTree& type) const {
    return type.form == Form::kEnclosing ? *enclosing_.find(&type)->second : type;
  }

  /// Takes the members in the order of `appendMemberDefaults`.
  void findDefaults(const TypeTree& type) {
    if (const std::size_t next = defaultOf_.size(); !type.label.empty())
      defaultOf_[&type] = next < defaults_->size() ? std::string_view((*defaults_)[next]) : "";
    for (const TypeTree& part : type.parts) findDefaults(part);
  }

  void appendKinds(const TypeTree& given, ColumnKinds& kinds) const {
    const TypeTree& type = resolve(given);
    if (kinds.size() > kMostColumns) return;
    if (type.form == Form::kScalar) {
      kinds.push_back(type.scalar->kind);
      if (type.scalar->hasSecondCell) kinds.push_back(ColumnKind::kUnsigned);
    } else if (type.parts.empty() || type.form == Form::kArray || type.form == Form::kContainer) {
      kinds.push_back(ColumnKind::kBytes);
    } else {
      if (type.form == Form::kOptional) kinds.push_back(ColumnKind::kPresence);
      for (const TypeTree& part : type.parts) appendKinds(part, kinds);
    }
  }

  ColumnKinds kindsOf(const TypeTree& type) const {
    ColumnKinds kinds;
    appendKinds(type, kinds);
    return kinds;
  }

  /// The number of the conversion between rows of the two types, which it adds if it is new.
  std::optional<std::size_t> convert(const TypeTree& from, const TypeTree& to) {
    const auto [known, isNew] =
        numbers_.try_emplace({&resolve(from), &resolve(to)}, conversions_.size());
    const std::size_t number = known->second;
    if (!isNew) return number;
    conversions_.push_back({kindsOf(from), {}});
    std::vector<CellRule> cells;
    if (conversions_[number].from.size() > kMostColumns || !match(from, to, {}, cells))
      return std::nullopt;
    conversions_[number].cells = std::move(cells);
    return number;
  }

  /// Appends the rules for the cells of `wider`, or says that it does not hold all of `narrower`.
  bool match(const TypeTree& narrower, const TypeTree& wider, PartColumns at,
             std::vector<CellRule>& cells) {
    const TypeTree& from = resolve(narrower);
    const TypeTree& to = resolve(wider);
    if (to.form == Form::kOptional && from.form == Form::kOptional) {
      cells.push_back({Op::kCopy, ColumnKind::kPresence, at.column});
      return match(from.parts.front(), to.parts.front(), {at.column + 1, at.column}, cells);
    }
    if (to.form == Form::kOptional) {
      cells.push_back(constant(ColumnKind::kPresence, at, 1));
      return match(from, to.parts.front(), at, cells);
    }
    if (from.form != to.form || from.name != to.name || from.count != to.count) return false;
    if (to.form == Form::kScalar) return matchScalars(*from.scalar, *to.scalar, at.column, cells);
    if (to.form == Form::kStoredAs) return match(from.parts.front(), to.parts.front(), at, cells);
    if (to.form == Form::kProduct || to.form == Form::kVariant)
      return matchParts(from, to, at, cells);
    cells.push_back({Op::kCopy, ColumnKind::kBytes, at.column});
    if (to.parts.empty()) return true;
    const std::optional<std::size_t> items = convert(from.parts.front(), to.parts.front());
    if (items && !conversions_[*items].changesNothing())
      cells.back() = {Op::kItems, ColumnKind::kBytes, at.column, *items};
    return items.has_value();
  }

  static bool matchScalars(const NamedScalar& from, const NamedScalar& to, std::size_t column,
                           std::vector<CellRule>& cells) {
    if (from.fitsReal(to)) {
      cells.push_back({Op::kReal, to.kind, column});
      return true;
    }
    const bool isSigned = from.kind == ColumnKind::kSigned;
    if (from.name != to.name && !from.isNarrowerIntegerThan(to) &&
        (from.name != "float32" || to.name != "float64"))
      return false;
    if (to.hasSecondCell && !from.hasSecondCell) {
      cells.push_back({isSigned ? Op::kSign : Op::kConstant, to.kind, column});
    } else {
      cells.push_back({Op::kCopy, to.kind, column++});
    }
    if (to.hasSecondCell) cells.push_back({Op::kCopy, ColumnKind::kUnsigned, column});
    return true;
  }

  /// A struct's members go by name, and it may gain some. Other parts go by position, and only a
  /// variant may gain some.
  bool matchParts(const TypeTree& from, const TypeTree& to, PartColumns at,
                  std::vector<CellRule>& cells) {
    if (from.isStruct() != to.isStruct()) return false;
    std::vector<std::size_t> columns{at.column};
    for (const TypeTree& part : from.parts)
      columns.push_back(columns.back() + kindsOf(part).size());
    std::size_t matched = 0;
    for (std::size_t n = 0; n < to.parts.size(); ++n) {
      const TypeTree& part = to.parts[n];
      std::size_t same = to.isStruct() ? 0 : n;
      while (same < from.parts.size() && from.parts[same].label != part.label) ++same;
      if (same < from.parts.size()) {
        if (!match(from.parts[same], part, {columns[same], at.presence}, cells)) return false;
        ++matched;
      } else if (to.form == Form::kVariant) {
        for (const ColumnKind kind : kindsOf(part)) cells.push_back({Op::kConstant, kind});
      } else if (!to.isStruct() || !addDefault(part, at, cells)) {
        return false;
      }
    }
    return matched == from.parts.size();
  }

  bool addDefault(const TypeTree& member, PartColumns at, std::vector<CellRule>& cells) {
    ByteReader in(defaultOf_[&member]);
    for (const ColumnKind kind : kindsOf(member)) {
      cells.push_back(kind == ColumnKind::kBytes
                          ? constant(kind, at, 0, in.sized())
                          : constant(kind, at, EncodedCells(in).nextCell(kind)));
    }
    return in.finished();
  }

  /// The cells inside an unset optional must stay blank.
  static CellRule constant(ColumnKind kind, PartColumns at, std::uint64_t word,
                           std::string_view bytes = {}) {
    const bool isGuarded = at.presence && (word != 0 || !bytes.empty());
    return {isGuarded ? Op::kConstantIf : Op::kConstant, kind, isGuarded ? *at.presence : 0, word,
            std::string(bytes)};
  }

  const std::vector<std::string>* defaults_;
  std::map<const TypeTree*, std::string_view> defaultOf_;  ///< by member of the wider type
  std::map<const TypeTree*, const TypeTree*> enclosing_;
  std::map<std::pair<const TypeTree*, const TypeTree*>, std::size_t> numbers_;
  std::vector<RowConversion> conversions_;
};

}  // namespace rangeline::detail
