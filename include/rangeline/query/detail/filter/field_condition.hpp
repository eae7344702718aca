#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rangeline/rows/row_condition.hpp"

// A field filter without its types.

namespace rangeline::detail {

enum class Comparison : std::uint8_t { kEqual, kNotEqual, kBelow, kAtMost, kAbove, kAtLeast };

/// A constant as the field's type would store it; see `Fit` for its side.
struct FittedConstant {
  std::string encoded;
  int side = 0;
};

/// A member of a value.
struct FieldRef {
  std::size_t offset = 0;
  std::size_t size = 0;
  std::string type = {};
  ColumnKinds kinds = {};  ///< of the columns that a test can read
  /// Appends those cells of a member, for a value whose codec stores no member by itself.
  void (*append)(const void* member, std::string& out) = nullptr;
};

/// Tests of a value's members, and the operators that join them, in postfix order.
struct FieldCondition {
  struct Term {
    RowCondition::Op op = RowCondition::Op::kNever;  ///< `kNot`, `kAnd` or `kOr`; else it is a test
    FieldRef field = {};
    RowCondition test = {};  ///< its columns count from the field's first
    std::string text = {};   ///< what follows the field's name in print

    bool isTest() const { return op < RowCondition::Op::kNot; }
  };

  std::vector<Term> terms;

  /// Joins `other` by `kAnd` or `kOr`.
  void join(RowCondition::Op op, const FieldCondition& other) {
    for (const Term& term : other.terms) terms.push_back(term);
    terms.push_back({op});
  }
};

/// Gives what to call a member in print.
using NameOfField = absl::FunctionRef<std::string(const FieldRef&)>;

/// Gives the first of a member's columns, among its value's.
using ColumnOfField = absl::FunctionRef<absl::StatusOr<std::size_t>(const FieldRef&)>;

}  // namespace rangeline::detail
