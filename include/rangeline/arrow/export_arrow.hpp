#pragma once

#include <absl/status/status.h>

#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "rangeline/arrow/arrow_options.hpp"
#include "rangeline/arrow/c_interface.hpp"  // IWYU pragma: export
#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/codec/detail/show.hpp"
#include "rangeline/mirror/reader.hpp"
#include "rangeline/tabular/untyped_reader.hpp"

namespace rangeline {

namespace detail::columnar {
/// `showKey` gives an encoded key as people read it. If it is null, the stored type does.
RANGELINE_DETAIL_LINKAGE absl::Status exportRows(
    ArrowArrayStream* stream, const TableInfo& table, RowStream rows,
    std::function<std::string(std::string_view)> showKey, ArrowOptions options);
}  // namespace detail::columnar

/// Fills `stream` with the rows of `query`, in its order, as record batches of Arrow's C stream
/// interface. pyarrow and DuckDB read those, and no Arrow library is needed here.
///
/// The columns are named as those of the SQL tables are. Like a cursor, the stream reads the state
/// at the moment of this call, keeps alive what it reads, and is for one thread at a time. Whoever
/// has it last must call its `release`. Batches outlive it.
///
/// A value that does not fit its Arrow type, such as a string that is not UTF-8 or a time after
/// 2262, fails the stream with `EINVAL` and a message that names its key and field. If this call
/// fails, `stream` is left marked as released.
template <class K, class V>
absl::Status exportArrow(const Reader<K, V>& reader,
                         const std::type_identity_t<RangeQuery<K, V>>& query,
                         ArrowArrayStream* stream, ArrowOptions options = {}) {
  const detail::TypedReads<K, V>& reads = detail::Access::internals(reader);
  const auto showKey = [codec = reads.codec](std::string_view bytes) {
    K key{};
    return codec->key->read(bytes, key).ok() ? detail::show(key) : detail::quote(bytes);
  };
  return detail::columnar::exportRows(stream, reads.table->info(), reads.open(query), showKey,
                                      options);
}

/// As above, for a mirror whose C++ types are not at hand.
inline absl::Status exportArrow(const UntypedReader& reader, const UntypedQuery& query,
                                ArrowArrayStream* stream, ArrowOptions options = {}) {
  const detail::UntypedReads& reads = detail::Access::internals(reader);
  return detail::columnar::exportRows(stream, reads.table->info(), {reads.open(query), nullptr},
                                      nullptr, options);
}

}  // namespace rangeline

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/arrow/detail/definitions.hpp"
#endif
