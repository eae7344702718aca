#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/codec/detail/stored_fields.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

StoredFields::StoredFields() = default;

StoredFields::~StoredFields() = default;

ColumnKinds StoredFields::kinds() const {
  ColumnKinds all;
  for (const FieldSpec& field : fields_)
    all.insert(all.end(), field.kinds.begin(), field.kinds.end());
  return all;
}

void StoredFields::addPlace(const std::string& path, std::size_t offset, std::size_t size) {
  if (path.empty()) return;
  places_.push_back({path, offset, size, columns_});
}

FieldSpec& StoredFields::addField(const std::string& path, std::string type, ColumnKinds kinds) {
  columns_ += kinds.size();
  fields_.push_back({path, std::move(type), std::move(kinds), {}});
  return fields_.back();
}

std::string StoredFields::pathOf(const std::string& whole, std::string_view member) {
  std::string path = whole.empty() ? whole : whole + '.';
  return path.append(member);
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
