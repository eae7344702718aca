#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/engine/boundary.hpp"
#include "rangeline/mirror/mirror_options.hpp"
#include "rangeline/query/position.hpp"
#include "rangeline/store/store.hpp"
#include "rangeline/tabular/detail/text_bound.hpp"

namespace rangeline {

/// Chooses rows without a mirror's C++ types. A bound is inclusive, and is text as `parseBound` and
/// `parseUpperBound` read it, or hexadecimal for bytes. A blank one is unbounded. Of a tuple or
/// struct it bounds the first part.
struct UntypedQuery {
  std::string from = {};  ///< the least key
  std::string to = {};    ///< the greatest key
  /// The range or secondary index to read, or empty for the current values.
  std::string index = {};
  std::string since = {};                   ///< the least indexed value
  std::string until = {};                   ///< the greatest indexed value
  std::optional<std::uint64_t> limit = {};  ///< the most rows
};

namespace detail {

struct UntypedReads {
  std::shared_ptr<const TableReader> table;

  /// The index that `query` reads, or null.
  absl::StatusOr<const IndexSpec*> indexOf(const UntypedQuery& query) const {
    if (query.index.empty() && trimmed(query.since).empty() && trimmed(query.until).empty())
      return nullptr;
    std::vector<std::string> names;
    for (const IndexSpec& index : table->info().spec.indexes) {
      if (index.kind > IndexKind::kSecondary) continue;
      if (index.name == query.index) return &index;
      names.push_back(index.name);
    }
    return invalidArgument("{}; mirror {} has {}",
                           query.index.empty() ? "since and until need an index"
                                               : "there is no index " + quote(query.index),
                           quote(table->info().name), quoteChoices(names));
  }

  absl::StatusOr<std::unique_ptr<RowSource>> open(const UntypedQuery& query) const {
    using tabular::TextBound;
    RANGELINE_DETAIL_ASSIGN(const IndexSpec* index, indexOf(query));
    Scan scan = scanOf(index);
    scan.limit = query.limit.value_or(kUnlimited);
    const std::string& keyType = table->info().spec.keyType;
    RANGELINE_DETAIL_TRY(TextBound("from", query.from, End::kLower).narrow(scan.keys, keyType));
    RANGELINE_DETAIL_TRY(TextBound("to", query.to, End::kUpper).narrow(scan.keys, keyType));
    if (index != nullptr) {
      RANGELINE_DETAIL_TRY(
          TextBound("since", query.since, End::kLower).narrow(scan.range, index->projection.type));
      RANGELINE_DETAIL_TRY(
          TextBound("until", query.until, End::kUpper).narrow(scan.range, index->projection.type));
    }
    return table->open(std::move(scan));
  }
};

}  // namespace detail

/// One moment of a mirror, which is read by its stored schema. Pass it to `addSqlTables` or
/// `exportArrow`. A host's own codec shows as bytes. Cheap to copy, and thread-safe.
class UntypedReader {
 public:
  /// The mirror's name.
  const std::string& name() const { return reads_.table->info().name; }

  /// How far the mirror had got in its streams.
  Position position() const { return reads_.table->position(); }

 private:
  friend struct detail::Access;

  explicit UntypedReader(detail::UntypedReads reads) : reads_(std::move(reads)) {}
  const detail::UntypedReads& internals() const { return reads_; }

  detail::UntypedReads reads_;
};

namespace detail {

inline absl::StatusOr<UntypedReader> openUntyped(const std::shared_ptr<Store>& store,
                                                 const std::string& name, std::size_t memoryBytes) {
  if (!store) return invalidArgument("the store is null");
  auto table = readStoredTable(store, name, memoryBytes);
  RANGELINE_DETAIL_TRY(annotate(table.status(), "cannot open mirror " + quote(name)));
  return Access::make<UntypedReader>(UntypedReads{*std::move(table)});
}

}  // namespace detail

/// Reads the mirror of that name as it is now, or is `NotFound`. It writes nothing, and the mirror
/// may be open. The reader holds the rows that are not yet sealed, and caches as much as a mirror
/// does by default.
inline absl::StatusOr<UntypedReader> openUntyped(const std::shared_ptr<Store>& store,
                                                 const std::string& name) {
  return detail::openUntyped(store, name, MirrorOptions().memoryBytes);
}

}  // namespace rangeline
