#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/codec/detail/column.hpp"

// The reverse of `typeName`, for code that knows a type only by its name in the schema.

namespace rangeline::detail {

/// A built-in type that has no parts.
struct NamedScalar {
  std::string_view name;
  ColumnKind kind;              ///< of its first cell in a value
  bool hasSecondCell = false;   ///< which is unsigned
  std::size_t integerBits = 0;  ///< 0 unless it is an integer

  /// Whether it is an integer, and `other` a real that holds all its values.
  bool fitsReal(const NamedScalar& other) const {
    const std::size_t mostBits = other.name == "float64" ? 32 : other.name == "float32" ? 16 : 0;
    return integerBits != 0 && integerBits <= mostBits;
  }

  /// Whether both are integers, and `other` holds all the values of this one and more.
  bool isNarrowerIntegerThan(const NamedScalar& other) const {
    return integerBits != 0 && other.integerBits > integerBits &&
           (kind != ColumnKind::kSigned || other.kind == ColumnKind::kSigned);
  }
};

inline constexpr std::array<NamedScalar, 20> kNamedScalars{{
    {"int8", ColumnKind::kSigned, false, 8},
    {"int16", ColumnKind::kSigned, false, 16},
    {"int32", ColumnKind::kSigned, false, 32},
    {"int64", ColumnKind::kSigned, false, 64},
    {"int128", ColumnKind::kSigned, true, 128},
    {"uint8", ColumnKind::kUnsigned, false, 8},
    {"uint16", ColumnKind::kUnsigned, false, 16},
    {"uint32", ColumnKind::kUnsigned, false, 32},
    {"uint64", ColumnKind::kUnsigned, false, 64},
    {"uint128", ColumnKind::kUnsigned, true, 128},
    {"bool", ColumnKind::kUnsigned},
    {"monostate", ColumnKind::kUnsigned},
    {"float32", ColumnKind::kReal},
    {"float64", ColumnKind::kReal},
    {"absl::Duration", ColumnKind::kSigned, true},
    {"absl::Time", ColumnKind::kSigned, true},
    {"absl::CivilDay", ColumnKind::kSigned, true},
    {"year_month_day", ColumnKind::kSigned},
    {"string", ColumnKind::kBytes},
    {"bytes", ColumnKind::kBytes},
}};

struct TypeTree {
  enum class Form : std::uint8_t {
    kHostCoded,  ///< `name` is the codec's, with its version
    kScalar,
    kByteArray,  ///< of `count` bytes
    kStoredAs,   ///< `name`, such as `enum`, is stored as its one part
    kOptional,
    kProduct,
    kVariant,    ///< its parts are an optional of each alternative
    kArray,      ///< of `count` items
    kContainer,  ///< `name` is `list`, `set` or `map`
    kEnclosing,  ///< the struct that is `count` structs further out
  };

  Form form = Form::kHostCoded;
  std::string name = {};
  std::vector<TypeTree> parts = {};  ///< of a product or variant; or the one type that it holds
  std::size_t count = 0;
  const NamedScalar* scalar = nullptr;
  std::string label = {};  ///< its name, as a field of a struct

  bool isStruct() const { return form == Form::kProduct && !parts.front().label.empty(); }
};

class TypeParser {
 public:
  /// The type of that name. Any text is some type, since a host's codec may have any name.
  [[gnu::cold]] static TypeTree parse(std::string_view name) {
    TypeParser parser(name);
    std::optional<TypeTree> type = parser.type();
    return type && parser.rest_.empty() ? *std::move(type) : TypeTree{.name = std::string(name)};
  }

 private:
  using Form = TypeTree::Form;

  /// How deep a name may nest. It keeps a damaged one from overflowing the stack.
  static constexpr std::size_t kMostDepth = 256;

  explicit TypeParser(std::string_view name) : rest_(name) {}

  /// The length of the `v1` that `text` starts with, or 0.
  static std::size_t versionSize(std::string_view text) {
    if (!text.starts_with('v')) return 0;
    int version = 0;
    const auto [end, error] = std::from_chars(text.data() + 1, text.data() + text.size(), version);
    return error == std::errc() ? static_cast<std::size_t>(end - text.data()) : 0;
  }

  static TypeTree holding(Form form, TypeTree part) {
    TypeTree whole{form};
    whole.parts.push_back(std::move(part));
    return whole;
  }

  bool skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::size_t number() {
    std::size_t value = 0;
    const char* end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value).ptr;
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    return value;
  }

  /// What has been read since the rest was `start`.
  std::string since(std::string_view start) const {
    return std::string(start.substr(0, start.size() - rest_.size()));
  }

  bool isAtEndOfType() const {
    return rest_.empty() || std::string_view(",)>[").find(rest_.front()) != rest_.npos;
  }

  std::optional<TypeTree> type() {
    if (depth_ == kMostDepth) return std::nullopt;
    const std::string_view start = rest_;
    ++depth_;
    std::optional<TypeTree> found = builtIn();
    --depth_;
    if (!found || !isAtEndOfType()) {
      rest_ = start;
      found = hostCoded();
    }
    for (std::size_t depth = depth_; found && skip("["); ++depth) {
      found = holding(Form::kArray, *std::move(found));
      found->count = number();
      if (!skip("]") || depth == kMostDepth) return std::nullopt;
    }
    return found;
  }

  std::optional<TypeTree> hostCoded() {
    const std::string_view start = rest_;
    for (std::size_t space = rest_.find(' '); space != rest_.npos; space = rest_.find(' ')) {
      rest_.remove_prefix(space + 1);
      const std::size_t version = versionSize(rest_);
      rest_.remove_prefix(version);
      if (version > 0 && isAtEndOfType()) return TypeTree{.name = since(start)};
    }
    return std::nullopt;
  }

  std::optional<TypeTree> builtIn() {
    const std::string_view start = rest_;
    if (skip("(")) return product();
    if (skip("variant<")) return variant();
    if (skip("optional")) return holder(Form::kOptional, {});
    if (skip("list") || skip("set") || skip("map")) return holder(Form::kContainer, since(start));
    if (skip("enum") || skip("time_point") || skip("sys_time"))
      return holder(Form::kStoredAs, since(start));
    if (skip("duration ")) {
      const bool hasPeriod = number() != 0 && skip("/") && number() != 0 && skip("s");
      return hasPeriod ? holder(Form::kStoredAs, since(start)) : std::nullopt;
    }
    if (skip("enclosing ")) return TypeTree{.form = Form::kEnclosing, .count = number()};
    if (skip("bytes[")) {
      const TypeTree array{.form = Form::kByteArray, .count = number()};
      return skip("]") ? std::optional(array) : std::nullopt;
    }
    for (const NamedScalar& scalar : kNamedScalars) {
      if (skip(scalar.name)) return TypeTree{.form = Form::kScalar, .scalar = &scalar};
    }
    return std::nullopt;
  }

  std::optional<TypeTree> holder(Form form, std::string name) {
    std::optional<TypeTree> inner = skip("<") ? type() : std::nullopt;
    if (!inner || !skip(">")) return std::nullopt;
    TypeTree whole = holding(form, *std::move(inner));
    whole.name = std::move(name);
    return whole;
  }

  std::optional<TypeTree> product() {
    TypeTree whole{Form::kProduct};
    do {
      const std::string_view start = rest_;
      std::string_view label = rest_.substr(0, rest_.find_first_of(" :,()<>["));
      rest_.remove_prefix(label.size());
      if (!skip(": ")) {
        rest_ = start;
        label = {};
      }
      std::optional<TypeTree> part = type();
      if (!part) return std::nullopt;
      part->label = label;
      whole.parts.push_back(*std::move(part));
    } while (skip(", "));
    return skip(")") ? std::optional(std::move(whole)) : std::nullopt;
  }

  std::optional<TypeTree> variant() {
    TypeTree whole{Form::kVariant};
    do {
      std::optional<TypeTree> alternative = type();
      if (!alternative) return std::nullopt;
      whole.parts.push_back(holding(Form::kOptional, *std::move(alternative)));
    } while (skip(", "));
    return skip(">") ? std::optional(std::move(whole)) : std::nullopt;
  }

  std::string_view rest_;
  std::size_t depth_ = 0;
};

}  // namespace rangeline::detail
