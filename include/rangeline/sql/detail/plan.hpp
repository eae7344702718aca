#pragma once

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "rangeline/scan/scan.hpp"

namespace rangeline::detail::sql {

enum class Op : std::uint8_t {
  kEqual,
  kIs,
  kIsNull,
  kIn,
  kAbove,
  kAtLeast,
  kBelow,
  kAtMost,
  // The operators above can narrow a scan; those below cannot.
  kNotEqual,
  kIsNot,
  kLimit,  ///< a LIMIT or an OFFSET
};

/// A constraint that the table uses. Its value comes with each run of the scan.
struct Term {
  std::size_t column = 0;
  Op op = Op::kEqual;
  bool isLiteral = false;
  bool seeks = false;      ///< whether it narrows the scan
  bool filters = false;    ///< whether it goes down as a field filter
  bool isChecked = false;  ///< whether the table tests it on each row, in place of SQLite
};

/// What `xBestIndex` tells `xFilter`. SQLite keeps it as a number and a text, and shows both in
/// EXPLAIN QUERY PLAN.
struct Plan {
  Order order;
  std::vector<Term> terms;

  int number() const { return static_cast<int>(order.bits()); }

  std::string text() const {
    std::string text;
    for (const Term& term : terms) {
      text += fmt::format("{}{} {} {}{}{}", text.empty() ? "" : ",", term.column,
                          kOps[static_cast<std::size_t>(term.op)], term.isLiteral ? "literal" : "?",
                          term.seeks ? " seek" : (term.filters ? " filter" : ""),
                          term.isChecked ? " check" : "");
    }
    return text;
  }

  static Plan restore(int number, const char* text) {
    Plan plan{{(number & 1) != 0, (number & 2) != 0, (number & 4) != 0}, {}};
    for (const absl::string_view item : absl::StrSplit(text, ',', absl::SkipEmpty())) {
      const std::vector<absl::string_view> words = absl::StrSplit(item, ' ');
      Term term{.op = static_cast<Op>(std::ranges::find(kOps, words[1]) - kOps.begin()),
                .isLiteral = words[2] == "literal",
                .seeks = words.size() > 3 && words[3] == "seek",
                .filters = words.size() > 3 && words[3] == "filter",
                .isChecked = words.back() == "check"};
      if (absl::SimpleAtoi(words[0], &term.column)) plan.terms.push_back(term);
    }
    return plan;
  }

 private:
  static constexpr std::array<const char*, 11> kOps{
      "=", "is", "isnull", "in", ">", ">=", "<", "<=", "<>", "isnot", "limit"};
};

}  // namespace rangeline::detail::sql
