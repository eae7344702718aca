#pragma once

#include <cstdint>
#include <string>

#include "rangeline/query/detail/index_identity.hpp"

namespace rangeline::detail {

/// What a range index does with rows of equal key and range value. Stored in the schema.
enum class Duplicates : std::uint8_t { kKeepAll, kReplace, kReplaceSameId };

/// Where an indexed value comes from, as the schema records it.
struct SourceSpec {
  std::string field;  ///< empty for a callable, or for a member that is not stored by name
  std::string type;   ///< empty if there is no source

  friend bool operator==(const SourceSpec&, const SourceSpec&) = default;
};

/// All that the schema records of a processor.
struct IndexSpec {
  IndexKind kind = IndexKind::kRange;
  std::string name;
  SourceSpec source = {};
  std::int64_t version = 1;
  Duplicates duplicates = Duplicates::kKeepAll;
  SourceSpec id = {};
  bool purgeOnDelete = false;

  friend bool operator==(const IndexSpec&, const IndexSpec&) = default;
};

}  // namespace rangeline::detail
