#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/boundary/table_spec.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

std::string describe(const ProjectionSpec& projection) {
  return fmt::format("{} ({})",
                     projection.field.empty() ? "a callable" : "field " + quote(projection.field),
                     projection.type);
}

std::string describe(const IndexSpec& spec) {
  std::string text = fmt::format("a {} of version {}", nameOf(spec.kind), spec.version);

  if (spec.hasProjection()) text += " over " + describe(spec.projection);
  if (spec.kind == IndexKind::kFold) return text + " " + spec.id.type;
  if (spec.duplicates != Duplicates::kKeepAll)
    text += spec.duplicates == Duplicates::kVersioned ? ", versioned" : ", with replacement";
  if (spec.duplicates == Duplicates::kReplaceSameId) text += " by " + describe(spec.id);
  if (spec.purgeOnDelete) text += ", with purge on delete";
  return text;
}

std::string describePoint(const IndexSpec& spec) {
  return fmt::format(
      "the {} (version {})",
      !spec.hasProjection() ? "last to arrive" : "greatest by " + describe(spec.projection),
      spec.version);
}

void TableSpec::setTypes(std::string key, const StoredFields& value) {
  keyType = std::move(key);
  fields = value.fields();
}

std::size_t TableSpec::add(IndexSpec&& index) {
  indexes.push_back(std::move(index));
  return indexes.size();
}

std::uint64_t schemaHash(std::string_view keyType, const std::vector<FieldSpec>& fields) {
  std::string bytes;
  appendSized(bytes, keyType);
  for (const FieldSpec& field : fields) {
    appendSized(bytes, field.name);
    appendSized(bytes, field.type);
  }
  return checksum(bytes);
}

std::shared_ptr<TableDeclaration> newDeclaration() { return std::make_shared<TableDeclaration>(); }

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
