#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/engine/boundary.hpp"
#include "rangeline/mirror/detail/definition.hpp"
#include "rangeline/mirror/detail/typed_coder.hpp"
#include "rangeline/mirror/spare.hpp"
#include "rangeline/query/detail/arguments.hpp"
#include "rangeline/query/detail/filter/typed_filter.hpp"

namespace rangeline::detail {

/// An open mirror with its types. All the handles to it share one.
template <class K, class V>
struct TypedMirror {
  template <class... Parts>
  explicit TypedMirror(const Parts&... parts) : definition(parts...) {}

  Definition<K, V> definition;
  std::unique_ptr<TableWriter> table;

  TypedCoder<K, V> coder() const { return TypedCoder<K, V>(definition); }

  /// Encodes the arguments of `eraseAll`, and refuses those that would erase everything.
  absl::StatusOr<Erasure> erasureOf(const QueryParts<K, V>& query, Spare spare) const {
    Erasure erasure;
    RANGELINE_DETAIL_ASSIGN(erasure.filter, makeFilter(definition.codec, query));
    Scan& scan = erasure.scan;
    RANGELINE_DETAIL_TRY(query.encode(table->info().name, *definition.codec->key, scan));
    if (!scan.keyList && scan.keys.isEverything() && scan.range.isEverything() && !erasure.filter) {
      return invalidArgument(
          "the query has no bound or filter, so it would erase everything; to do that, call "
          "clear()");
    }
    if (query.hasNullRange) {
      return invalidArgument(
          "both ends of a range are null or end in a null, so it would erase all along it; to do "
          "that, leave the nulls out, as in withRange(tenant, tenant), withNoBounds() or "
          "over(index)");
    }
    if (spare == Spare::kNothing) return erasure;
    if (!scan.isHistory())
      return invalidArgument("only rows of a history can be spared; add over(index)");
    erasure.sparedWithin = spare == Spare::kLastRowInRange ? scan.range : ByteRange();
    return erasure;
  }

  /// Encodes the arguments of `purge`, less those that equal no `K`.
  template <class Keys>
  absl::StatusOr<std::vector<std::string>> encodeKeys(Keys&& keys) const {
    std::vector<std::string> encoded;
    for (const K& key : exactKeys<K>(std::forward<Keys>(keys)))
      RANGELINE_DETAIL_TRY(encodeKey(*definition.codec->key, key, encoded.emplace_back()));
    return encoded;
  }
};

/// The key to write, or `InvalidArgument` if the argument equals no `K`.
template <class K>
absl::StatusOr<const K*> writableKey(const KeyArgument<K>& argument) {
  if (const K* key = exactKey<K>(argument)) return key;
  return invalidArgument(
      "the key does not fit the mirror's key type; convert it first, or use a wider type");
}

}  // namespace rangeline::detail
