#pragma once

#include <absl/status/statusor.h>

#include "rangeline/executor/detail/request.hpp"
#include "rangeline/gateway/request_options.hpp"
#include "rangeline/mirror/mirror.hpp"
#include "rangeline/stream/subscribe.hpp"

namespace rangeline {
// A host that has no gateway does not pay for compiling one.
template <class K, class V>
class Gateway;
}  // namespace rangeline

namespace rangeline::detail {

/// All that the executor knows of what it queries. Only a mirror, a snapshot and a gateway have
/// one.
template <class Source>
struct SourceAdapter;

template <template <class, class> class Table, class K, class V>
  requires kIsInstance<Table<K, V>, Mirror> || kIsInstance<Table<K, V>, Snapshot> ||
           kIsInstance<Table<K, V>, Reader> || kIsInstance<Table<K, V>, Gateway>
struct SourceAdapter<Table<K, V>> {
  using Source = Table<K, V>;
  using Key = K;
  using Value = V;
  using Query = RangeQuery<K, V>;

  /// A gateway's reads take the routing as a last argument, and answer with a `Response`.
  static constexpr bool kIsGateway = kIsInstance<Source, Gateway>;

  /// The cursor that `read(query, routing...)` opens on the source.
  static auto open(const auto& read, const Query& asked, const QueryRequest& request,
                   const QueryOptions& options) {
    if constexpr (kIsGateway) {
      return read(asked, routingFor(request, options));
    } else {
      return read(asked);
    }
  }

  static absl::StatusOr<Subscription<K, V>> subscribe(const Source& source, const Query& asked,
                                                      const SubscribeOptions& options,
                                                      bool stopsAtEnd,
                                                      const RequestOptions& routing) {
    if constexpr (kIsGateway) {
      return Access::internals(source).subscribe(asked, options, routing, stopsAtEnd).result;
    } else if constexpr (kIsInstance<Source, Mirror>) {
      return subscribeTo(source, asked, options, stopsAtEnd);
    } else {
      return invalidArgument("only a Mirror or a Gateway has changes; leave emit at kRows");
    }
  }

  /// The `StatusOr` of a count or an aggregate, which `read(query, routing...)` asks of the source.
  static auto total(const auto& read, const Query& asked, const RequestOptions& routing) {
    if constexpr (kIsGateway) {
      return read(asked, routing).result;
    } else {
      return read(asked);
    }
  }
};

template <class Source>
concept QuerySource = requires { typename SourceAdapter<Source>::Query; };

template <class Source>
using SourceKey = typename SourceAdapter<Source>::Key;
template <class Source>
using SourceValue = typename SourceAdapter<Source>::Value;
template <class Source>
using SourceQuery = typename SourceAdapter<Source>::Query;

}  // namespace rangeline::detail
