#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>
#include <string_view>

#include "rangeline/codec/value_codec.hpp"
#include "rangeline/query/cursor.hpp"

namespace rangeline::detail {

struct NoArguments {};

/// All that differs between a `MapReduce` with arguments and one without.
template <class K, class V, class Result, class Arguments>
struct MapOf {
  using Given = Arguments;
  using Function = std::function<absl::StatusOr<Result>(Cursor<K, V>&, const Arguments&)>;

  static std::string describe() { return typeName<ValueCodec, Arguments>(); }

  static absl::StatusOr<std::string> encode(const Arguments& arguments) {
    std::string bytes;
    RANGELINE_DETAIL_TRY(ValueCodec<Arguments>{}.encode(arguments, bytes));
    return bytes;
  }

  static absl::StatusOr<Arguments> decode(std::string_view bytes) {
    return ValueCodec<Arguments>{}.decode(bytes);
  }

  static absl::StatusOr<Result> run(const Function& map, Cursor<K, V>& rows,
                                    const Arguments& arguments) {
    return map(rows, arguments);
  }
};

template <class K, class V, class Result>
struct MapOf<K, V, Result, void> {
  using Given = NoArguments;
  using Function = std::function<absl::StatusOr<Result>(Cursor<K, V>&)>;

  static std::string describe() { return "nothing"; }
  static absl::StatusOr<std::string> encode(NoArguments /*none*/) { return std::string(); }
  static absl::StatusOr<NoArguments> decode(std::string_view /*bytes*/) { return NoArguments(); }
  static absl::StatusOr<Result> run(const Function& map, Cursor<K, V>& rows, NoArguments /*none*/) {
    return map(rows);
  }
};

}  // namespace rangeline::detail
