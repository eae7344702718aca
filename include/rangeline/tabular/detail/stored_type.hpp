#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/codec/detail/type_tree.hpp"
#include "rangeline/tabular/detail/scalar.hpp"

// A type as a table shows it. A mirror knows an index's type only by its name, and reading every
// type from that leaves nothing to compile for each `K` and `V`.

namespace rangeline::detail::tabular {

struct StoredType {
  enum class Form : std::uint8_t { kScalar, kOptional, kProduct, kArray, kContainer, kEnclosing };

  Form form = Form::kScalar;
  Scalar scalar = {};
  std::vector<StoredType> parts = {};  ///< of a product; or the one type that it holds
  std::size_t count = 0;               ///< an array's items, or how far out an enclosing struct is
  std::string label = {};              ///< its name, as a field of a struct

  bool isStruct() const { return form == Form::kProduct && !parts.front().label.empty(); }
};

inline Scalar scalarOf(const NamedScalar& named) {
  static constexpr Scalar kBool{.meaning = Meaning::kInteger, .width = 1, .isBool = true};
  static constexpr std::array<std::pair<std::string_view, Scalar>, 10> kByName{{
      {"bool", kBool},
      {"monostate", kBool},
      {"float32", {Meaning::kReal, 4}},
      {"float64", {Meaning::kReal, 8}},
      {"absl::Duration", {Meaning::kDuration, 12, true, Unit::kTicks}},
      {"absl::Time", kTimeScalar},
      {"absl::CivilDay", {Meaning::kCivilDay, 10, true}},
      {"year_month_day", {Meaning::kYearMonthDay, 4, true}},
      {"string", {Meaning::kString}},
      {"bytes", {Meaning::kBytes}},
  }};
  for (const auto& [name, scalar] : kByName) {
    if (name == named.name) return scalar;
  }
  return {Meaning::kInteger, named.integerBits / 8, named.kind == ColumnKind::kSigned};
}

/// Gives `scalar` the unit of the type `name`, which is stored as it.
inline void addUnit(Scalar& scalar, std::string_view name) {
  constexpr std::string_view kDuration = "duration ";
  if (name == "sys_time") scalar.unit = Unit::kTicksSinceEpoch;
  if (!name.starts_with(kDuration)) return;
  const char* const end = name.data() + name.size();
  const char* const slash =
      std::from_chars(name.data() + kDuration.size(), end, scalar.period.numerator).ptr;
  std::from_chars(slash + 1, end, scalar.period.denominator);
  scalar.unit = Unit::kTicks;
}

inline StoredType storedTypeOf(const TypeTree& tree) {
  using Form = StoredType::Form;
  StoredType type{.count = tree.count};
  for (const TypeTree& part : tree.parts) type.parts.push_back(storedTypeOf(part));
  switch (tree.form) {
    case TypeTree::Form::kHostCoded:
      break;
    case TypeTree::Form::kScalar:
      type.scalar = scalarOf(*tree.scalar);
      break;
    case TypeTree::Form::kByteArray:
      type.scalar = {Meaning::kFixedBytes, tree.count};
      break;
    case TypeTree::Form::kStoredAs:
      type = StoredType(type.parts.front());
      addUnit(type.scalar, tree.name);
      break;
    case TypeTree::Form::kOptional:
      type.form = Form::kOptional;
      break;
    case TypeTree::Form::kProduct:
    case TypeTree::Form::kVariant:
      type.form = Form::kProduct;
      break;
    case TypeTree::Form::kArray:
      type.form = Form::kArray;
      break;
    case TypeTree::Form::kContainer:
      type.form = Form::kContainer;
      break;
    case TypeTree::Form::kEnclosing:
      type.form = Form::kEnclosing;
      break;
  }
  type.label = tree.label;
  return type;
}

/// The type that has that name in a schema.
inline StoredType storedTypeOf(std::string_view name) {
  return storedTypeOf(TypeParser::parse(name));
}

}  // namespace rangeline::detail::tabular
