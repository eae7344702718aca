#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/engine/boundary.hpp"
#include "rangeline/mirror/mirror_stats.hpp"
#include "rangeline/query/position.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline {

/// What a store holds of one mirror. Types have their stored names, such as `int64`. The text on
/// indexes is for people to read.
struct MirrorDescription {
  /// One stored field of the value.
  struct Field {
    std::string name;  ///< dotted if nested; empty for a value that is no struct
    std::string type;  ///< the stored name of its type

    friend bool operator==(const Field&, const Field&) = default;
  };

  /// The stored name of the key's type.
  std::string keyType;
  std::vector<Field> fields = {};  ///< in the order in which they were last declared
  std::string pointIndex;          ///< which record of a key is current
  /// Each index's kind, projection and options, by its name.
  std::map<std::string, std::string> indexes = {};
  /// Whether the last program passed a `Changelog`.
  bool hasChangelog = false;
  /// How far the mirror has got in its streams.
  Position position;
  MirrorStats stats = {};  ///< as if the mirror had just been opened
  /// The cutoff of each index that has one, as text.
  std::map<std::string, std::string> cutoffs = {};
  /// The clocks of each index that has some, as text: by `topic/partition`, or `no origin`.
  std::map<std::string, std::map<std::string, std::string>> clocks = {};
};

/// The names of the store's mirrors, in order. It writes nothing, and mirrors may be open.
inline absl::StatusOr<std::vector<std::string>> listMirrors(
    const std::shared_ptr<const Store>& store) {
  if (!store) return detail::invalidArgument("the store is null");
  return detail::listTables(*store);
}

/// Describes one moment of a mirror without its C++ types, or is `NotFound`. It writes nothing, and
/// the mirror may be open. It replays the journal and visits every key and page.
RANGELINE_DETAIL_LINKAGE absl::StatusOr<MirrorDescription> describeMirror(
    const std::shared_ptr<Store>& store, const std::string& name);

}  // namespace rangeline

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/mirror/detail/describe_definitions.hpp"
#endif
