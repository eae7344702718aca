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

#include "rangeline/tabular/detail/scalar.hpp"

// The reverse of `typeName`. A mirror knows an index's type only by that name, and reading every
// type this way leaves nothing to compile for each `K` and `V`.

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

class TypeParser {
 public:
  /// The type of that name. Any text is some type, since a host's codec may have any name.
  static StoredType parse(std::string_view name) {
    TypeParser parser(name);
    std::optional<StoredType> type = parser.type();
    return type && parser.rest_.empty() ? *std::move(type) : StoredType();
  }

 private:
  using Form = StoredType::Form;

  explicit TypeParser(std::string_view name) : rest_(name) {}

  /// The length of the `v1` that `text` starts with, or 0.
  static std::size_t versionSize(std::string_view text) {
    if (!text.starts_with('v')) return 0;
    int version = 0;
    const auto [end, error] = std::from_chars(text.data() + 1, text.data() + text.size(), version);
    return error == std::errc() ? static_cast<std::size_t>(end - text.data()) : 0;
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

  bool isAtEndOfType() const {
    return rest_.empty() || std::string_view(",)>[").find(rest_.front()) != rest_.npos;
  }

  std::optional<StoredType> type() {
    const std::string_view start = rest_;
    std::optional<StoredType> found = builtIn();
    if (!found || !isAtEndOfType()) {
      rest_ = start;
      found = hostCoded();
    }
    while (found && skip("[")) {
      found = StoredType{.form = Form::kArray, .parts = {*found}, .count = number()};
      if (!skip("]")) return std::nullopt;
    }
    return found;
  }

  std::optional<StoredType> hostCoded() {
    for (std::size_t space = rest_.find(' '); space != rest_.npos; space = rest_.find(' ')) {
      rest_.remove_prefix(space + 1);
      const std::size_t version = versionSize(rest_);
      rest_.remove_prefix(version);
      if (version > 0 && isAtEndOfType()) return StoredType();
    }
    return std::nullopt;
  }

  std::optional<StoredType> builtIn() {
    if (skip("(")) return product();
    if (skip("optional<")) return holder(Form::kOptional);
    if (skip("list<") || skip("set<") || skip("map<")) return holder(Form::kContainer);
    if (skip("enclosing ")) return StoredType{.form = Form::kEnclosing, .count = number()};
    if (skip("enum<") || skip("time_point<")) return argument();
    if (skip("sys_time<")) {
      std::optional<StoredType> time = argument();
      if (time) time->scalar.unit = Unit::kTicksSinceEpoch;
      return time;
    }
    if (skip("duration ")) return duration();
    const std::optional<Scalar> found = scalar();
    return found ? std::optional(StoredType{.scalar = *found}) : std::nullopt;
  }

  std::optional<StoredType> duration() {
    const Period period{number(), skip("/") ? number() : 0};
    if (period.numerator == 0 || period.denominator == 0 || !skip("s<")) return std::nullopt;
    std::optional<StoredType> ticks = argument();
    if (!ticks) return std::nullopt;
    ticks->scalar.unit = Unit::kTicks;
    ticks->scalar.period = period;
    return ticks;
  }

  std::optional<Scalar> scalar() {
    static constexpr std::array<std::pair<std::string_view, Scalar>, 9> kNamed{{
        {"bool", {.meaning = Meaning::kInteger, .width = 1, .isBool = true}},
        {"float32", {Meaning::kReal, 4}},
        {"float64", {Meaning::kReal, 8}},
        {"absl::Duration", {Meaning::kDuration, 12, true, Unit::kTicks}},
        {"absl::Time", kTimeScalar},
        {"absl::CivilDay", {Meaning::kCivilDay, 10, true}},
        {"year_month_day", {Meaning::kYearMonthDay, 4, true}},
        {"string", {Meaning::kString}},
        {"bytes", {Meaning::kBytes}},
    }};
    if (skip("bytes[")) {
      const Scalar array{Meaning::kFixedBytes, number()};
      return skip("]") ? std::optional(array) : std::nullopt;
    }
    for (const auto& [name, named] : kNamed) {
      if (skip(name)) return named;
    }
    const bool isSigned = skip("int");
    if (!isSigned && !skip("uint")) return std::nullopt;
    const std::size_t width = number() / 8;
    if (width == 0 || width > sizeof(Ordinal)) return std::nullopt;
    return Scalar{Meaning::kInteger, width, isSigned};
  }

  std::optional<StoredType> argument() {
    std::optional<StoredType> inner = type();
    return skip(">") ? std::move(inner) : std::nullopt;
  }

  std::optional<StoredType> holder(Form form) {
    const std::optional<StoredType> inner = argument();
    return inner ? std::optional(StoredType{.form = form, .parts = {*inner}}) : std::nullopt;
  }

  std::optional<StoredType> product() {
    StoredType whole{.form = Form::kProduct};
    do {
      const std::string_view start = rest_;
      std::string_view label = rest_.substr(0, rest_.find_first_of(" :,()<>["));
      rest_.remove_prefix(label.size());
      if (!skip(": ")) {
        rest_ = start;
        label = {};
      }
      std::optional<StoredType> part = type();
      if (!part) return std::nullopt;
      part->label = label;
      whole.parts.push_back(*std::move(part));
    } while (skip(", "));
    return skip(")") ? std::optional(std::move(whole)) : std::nullopt;
  }

  std::string_view rest_;
};

}  // namespace rangeline::detail::tabular
