#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/query/detail/filter/field_condition.hpp"
#include "rangeline/rows/condition_masks.hpp"

// Gives the tests of a field filter their columns.

namespace rangeline::detail {

inline absl::StatusOr<std::shared_ptr<const RowCondition>> bindFields(
    const FieldCondition& condition, ColumnOfField columnOf) {
  auto bound = std::make_shared<RowCondition>();
  for (const FieldCondition::Term& term : condition.terms) {
    if (term.isTest()) {
      RANGELINE_DETAIL_ASSIGN(const std::size_t column, columnOf(term.field));
      bound->append(term.test, column);
    } else {
      bound->steps.push_back({term.op});
    }
  }
  return bound;
}

/// Tests a decoded value, by encoding the members that a filter names as a row of their own. Any
/// thread may call it.
class MemberTest {
 public:
  explicit MemberTest(std::shared_ptr<const FieldCondition> condition)
      : condition_(std::move(condition)) {
    bound_ = *bindFields(*condition_, [&](const FieldRef& field) {
      kinds_.insert(kinds_.end(), field.kinds.begin(), field.kinds.end());
      return kinds_.size() - field.kinds.size();
    });
  }

  bool operator()(const void* value) const {
    std::string row;
    for (const FieldCondition::Term& term : condition_->terms) {
      if (term.isTest())
        term.field.append(static_cast<const char*>(value) + term.field.offset, row);
    }
    std::vector<Column> columns(kFirstValueColumn + kinds_.size());
    ByteReader in(row);
    holdEncodedRow(in, kinds_, columns.data() + kFirstValueColumn);
    return ConditionMasks(bound_).mask({"", columns.data(), 0, 1}).has(0);
  }

 private:
  std::shared_ptr<const FieldCondition> condition_;
  ColumnKinds kinds_;
  std::shared_ptr<const RowCondition> bound_;
};

}  // namespace rangeline::detail
