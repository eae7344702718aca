#pragma once

#include <absl/status/status.h>
#include <fmt/format.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/boundary/table_reader.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline::detail {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

std::span<const ColumnKind> TableInfo::valueKinds() const {
  return std::span(rowKinds).subspan(kFirstValueColumn);
}

absl::Status TableInfo::checkIndex(IndexKind kind, std::string_view index) const {
  const std::size_t at = spec.numberOf(index) - 1;
  if (at < spec.indexes.size() && spec.indexes[at].kind == kind) return absl::OkStatus();
  return invalidArgument("mirror {} has no {} named {}; pass its processor to Mirror::open",
                         quote(name), nameOf(kind), quote(index));
}

absl::Status TableInfo::checkIndex(const IndexIdentity& wanted) const {
  RANGELINE_DETAIL_TRY(checkIndex(wanted.kind, wanted.name));
  const std::string& type = spec.indexes[spec.numberOf(wanted.name) - 1].projection.type;
  if (type == wanted.type) return absl::OkStatus();
  return invalidArgument("index {} of mirror {} is over {}, but the query takes it to be over {}",
                         quote(wanted.name), quote(name), type, wanted.type);
}

absl::Status TableInfo::belowCutoff(std::string_view index) const {
  return absl::OutOfRangeError(fmt::format(
      "the moment is below the cutoff of index {} in mirror {}, whose earlier rows are trimmed",
      quote(index), quote(name)));
}

Position TableInfo::positionAt(const CommitPoint& point) const {
  Progress progress{point.offsets, {}};
  if (point.writes > 0) progress.writes[identity] = point.writes;
  return Access::make<Position>(std::move(progress));
}

bool TableInfo::hasReached(const CommitPoint& point, const Position& bound) const {
  const Progress& wanted = Access::internals(bound);
  for (const Origin& origin : wanted.offsets.all()) {
    if (!point.offsets.includes(origin)) return false;
  }
  const auto writes = wanted.writes.find(identity);
  return writes == wanted.writes.end() || writes->second <= point.writes;
}

absl::Status TableInfo::checkBound(const CommitPoint& point, const PositionBound* bound) const {
  if (bound == nullptr || hasReached(point, bound->position)) return absl::OkStatus();
  return unavailable(
      "mirror {} has not caught up: it is at {}, and the query demands {}; try again", quote(name),
      describe(positionAt(point)), describe(bound->position));
}

Scan scanOf(const IndexSpec* index) {
  Scan scan;
  if (index != nullptr) {
    scan.index = std::make_shared<IndexIdentity>(
        IndexIdentity{index->kind, index->name, index->projection.type});
  }
  return scan;
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline::detail
