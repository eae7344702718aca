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

  void forget(std::string_view topic) {
    std::erase_if(origins_, [&](const Origin& origin) { return origin.topic == topic; });
  }

  void appendTo(std::string& out) const {
    appendVarint(out, origins_.size());
    for (const Origin& origin : origins_) {
      appendSized(out, origin.topic);
      appendVarint(out, zigzag(origin.partition));
      appendVarint(out, zigzag(origin.offset));
    }
  }

  static Offsets read(ByteReader& in) {
    Offsets offsets;
    for (std::size_t left = in.count(); left > 0 && in.ok(); --left) {
      std::string topic(in.sized());
      const std::int64_t partition = unzigzag(in.varint());
      Origin origin{std::move(topic), static_cast<std::int32_t>(partition), unzigzag(in.varint())};
      if (origin.partition != partition) in.fail();
      if (offsets.lowerBound(origin.topic, origin.partition) != offsets.origins_.size()) in.fail();
      offsets.origins_.push_back(std::move(origin));
    }
    return offsets;
  }

  friend bool operator==(const Offsets&, const Offsets&) = default;

 private:
  std::size_t lowerBound(std::string_view topic, std::int32_t partition) const {
    const auto at = std::partition_point(origins_.begin(), origins_.end(), [&](const Origin& held) {
      const int order = held.topic.compare(topic);
      return order < 0 || (order == 0 && held.partition < partition);
    });
    return static_cast<std::size_t>(at - origins_.begin());
  }

  bool holds(std::size_t at, std::string_view topic, std::int32_t partition) const {
    return at < origins_.size() && origins_[at].partition == partition &&
           origins_[at].topic == topic;
  }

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

  void appendTo(std::string& out) const {
    offsets.appendTo(out);
    appendVarint(out, writes.size());
    for (const auto& [mirror, count] : writes) {
      appendSized(out, mirror);
      appendVarint(out, count);
    }
  }

  static Progress read(ByteReader& in) {
    Progress progress{Offsets::read(in), {}};
    for (std::size_t left = in.count(); left > 0 && in.ok(); --left) {
      std::string mirror(in.sized());
      if (!progress.writes.emplace(std::move(mirror), in.varint()).second) in.fail();
    }
    return progress;
  }

  friend bool operator==(const Progress&, const Progress&) = default;
};

}  // namespace rangeline::detail
