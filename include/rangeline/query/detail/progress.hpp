#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/query/record.hpp"

namespace rangeline::detail {

/// The last offset of each of some partitions, in order of topic and partition.
class Offsets {
 public:
  const std::vector<Origin>& all() const { return origins_; }

  std::optional<std::int64_t> find(std::string_view topic, std::int32_t partition) const {
    const std::size_t at = lowerBound(topic, partition);
    return holds(at, topic, partition) ? std::optional(origins_[at].offset) : std::nullopt;
  }

  /// Whether `origin` is at or below its partition's offset.
  bool includes(const Origin& origin) const {
    const std::optional<std::int64_t> offset = find(origin.topic, origin.partition);
    return offset && origin.offset <= *offset;
  }

  /// Raises a partition's offset, and never lowers it.
  void advance(const Origin& origin) {
    const std::size_t at = lowerBound(origin.topic, origin.partition);
    if (holds(at, origin.topic, origin.partition)) {
      origins_[at].offset = std::max(origins_[at].offset, origin.offset);
    } else {
      origins_.insert(origins_.begin() + static_cast<std::ptrdiff_t>(at), origin);
    }
  }

  void advance(const Offsets& other) {
    for (const Origin& origin : other.origins_) advance(origin);
  }

  RANGELINE_DETAIL_LINKAGE void forget(std::string_view topic);

  RANGELINE_DETAIL_LINKAGE void appendTo(std::string& out) const;

  RANGELINE_DETAIL_LINKAGE static Offsets read(ByteReader& in);

  friend bool operator==(const Offsets&, const Offsets&) = default;

 private:
  RANGELINE_DETAIL_LINKAGE std::size_t lowerBound(std::string_view topic,
                                                  std::int32_t partition) const;

  RANGELINE_DETAIL_LINKAGE bool holds(std::size_t at, std::string_view topic,
                                      std::int32_t partition) const;

  std::vector<Origin> origins_;
};

/// How far one mirror has got, as of a commit.
struct CommitPoint {
  std::uint64_t sequence = 0;  ///< the number of the last record; they count from 1
  std::uint64_t writes = 0;    ///< see `Position::writes`
  Offsets offsets;
};

/// What a `Position` holds.
struct Progress {
  Offsets offsets;
  std::map<std::string, std::uint64_t> writes;  ///< by `TableInfo::identity`; never 0

  RANGELINE_DETAIL_LINKAGE void appendTo(std::string& out) const;

  RANGELINE_DETAIL_LINKAGE static Progress read(ByteReader& in);

  friend bool operator==(const Progress&, const Progress&) = default;
};

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/query/detail/progress_definitions.hpp"
#endif
