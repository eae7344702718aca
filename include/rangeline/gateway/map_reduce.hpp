#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/format.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/codec/value_codec.hpp"
#include "rangeline/gateway/detail/protocol/codes.hpp"
#include "rangeline/gateway/detail/protocol/task.hpp"
#include "rangeline/gateway/detail/replica/map_of.hpp"
#include "rangeline/query/cursor.hpp"

namespace rangeline {

/// A host's own named API: a function that each portion's rows are mapped with, and one that
/// reduces their results. Call it with `Gateway::call`. A replica in another process needs it too;
/// see `localReplica`. `Result` and `Arguments` are types that `ValueCodec` has. An immutable
/// value.
///
/// An error or an exception from either function fails that request alone; see `applicationError`.
template <class K, class V, class Result, class Arguments = void>
class MapReduce {
  using MapOf = detail::MapOf<K, V, Result, Arguments>;

 public:
  /// The map function: `absl::StatusOr<Result>(Cursor<K, V>& rows)`, with a `const Arguments&`
  /// after the rows if there are any. It runs on several threads at once, and may still be running
  /// after the request's deadline.
  using Map = typename MapOf::Function;
  /// Adds `part` to `total`, which starts as the first part. Parts come in any order. With no
  /// portions, the answer is `Result()`.
  using Reduce = std::function<absl::Status(Result& total, Result part)>;

  /// An API that a gateway and its replicas know by `name`.
  MapReduce(std::string name, Map map, Reduce reduce)
      : name_(std::move(name)), map_(std::move(map)), reduce_(std::move(reduce)) {}

  /// The name by which a request asks a replica for it.
  const std::string& name() const { return name_; }

 private:
  friend struct detail::Access;

  struct Internals {
    const MapReduce& api;

    /// The API's name and types, so that a replica which has another API of that name refuses it.
    std::string signature() const {
      return fmt::format("{} of {} giving {}", detail::quote(api.name_), MapOf::describe(),
                         detail::typeName<ValueCodec, Result>());
    }

    detail::MapRows bind(std::shared_ptr<const detail::RecordCodec<K, V>> codec) const {
      return [map = api.map_, codec = std::move(codec)](
                 detail::RowStream rows, std::string_view bytes) -> absl::StatusOr<std::string> {
        RANGELINE_DETAIL_ASSIGN(const auto arguments, MapOf::decode(bytes));
        auto cursor = detail::Access::make<Cursor<K, V>>(std::move(rows), codec);
        const absl::StatusOr<Result> result =
            detail::guardedResult([&] { return MapOf::run(map, cursor, arguments); });
        // A cursor's failure is the replica's, whatever the function made of it.
        RANGELINE_DETAIL_TRY(cursor.status());
        RANGELINE_DETAIL_TRY(detail::asHostFailure(result.status()));
        std::string encoded;
        RANGELINE_DETAIL_TRY(detail::asHostFailure(ValueCodec<Result>{}.encode(*result, encoded)));
        return encoded;
      };
    }

    /// Adds an encoded part to `total`, and says how many bytes the total then takes.
    absl::StatusOr<std::size_t> reduce(std::optional<Result>& total, std::string_view bytes) const {
      RANGELINE_DETAIL_ASSIGN(Result part, ValueCodec<Result>{}.decode(bytes));
      if (!total) {
        total = std::move(part);
        return bytes.size();
      }
      RANGELINE_DETAIL_TRY(detail::asHostFailure(api.reduce_(*total, std::move(part))));
      std::string encoded;
      RANGELINE_DETAIL_TRY(detail::asHostFailure(ValueCodec<Result>{}.encode(*total, encoded)));
      return encoded.size();
    }
  };

  Internals internals() const { return {*this}; }

  std::string name_;
  Map map_;
  Reduce reduce_;
};

}  // namespace rangeline
