#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <rangeline/rangeline.hpp>
#include <string>
#include <utility>
#include <vector>

#include "derive/folds.hpp"

namespace rangeline::testing {

/// A mirror of ticks that is folded into `counts`, and that can be opened again in another way.
class Timed {
 public:
  using Index = RangeIndexProcessor<Tick, std::int64_t>;

  Timed(MirrorFixture& fixture, const Windows& windows, Index index = kByTime)
      : fixture_(&fixture), index_(std::move(index)) {
    REQUIRE_OK(open(windows));
  }

  const Ticks& ticks() const { return *ticks_; }
  const WindowCounts& counts() const { return *counts_; }

  absl::Status open(const Windows& windows, const Migration& migration = {}, int version = 1) {
    ticks_.reset();
    counts_.reset();
    fixture_->reopen();
    counts_ =
        valueOf(WindowCounts::open(fixture_->store(), "counts", fixture_->options(), Changelog()));
    RANGELINE_DETAIL_ASSIGN(
        ticks_, Ticks::open(fixture_->store(), "ticks", fixture_->options(), index_,
                            countInto(*counts_, windows).withVersion(version), migration));
    return absl::OkStatus();
  }

  absl::Status refill(const Windows& windows) {
    return open(windows, Migration().dropIndex("counts").fillFromHistory("counts", "by_time"),
                ++version_);
  }

  /// Adds a tick at each time, from a partition of the topic `t` if there is one.
  void add(const std::string& key, const std::vector<std::int64_t>& times,
           std::optional<std::int32_t> partition = {}) {
    for (const std::int64_t time : times) {
      TickRecord record{key, Tick{time}};
      if (partition) record.origin = Origin{"t", *partition, offset_++};
      REQUIRE_OK(ticks_->apply({record}));
    }
  }

  void put(const std::string& key, std::int64_t time, std::int64_t weight) const {
    REQUIRE_OK(ticks_->put(key, {.time = time, .volume = weight}));
  }

  /// Trims, and frees all that may be freed.
  void trim(std::int64_t cutoff) const {
    REQUIRE_OK(ticks_->trim(kByTime, cutoff));
    REQUIRE_OK(ticks_->compact());
  }

  /// Each window as `a0,10=2`.
  std::string windows() const {
    auto rows = counts_->query(WindowQuery::withNoBounds());
    return joined(rows, [](const WindowKey& window, std::int64_t total) {
      const auto& [key, start, end] = window;
      return fmt::format("{}{},{}={}", key, start, end, total);
    });
  }

  std::optional<std::int64_t> streamTime() const { return valueOf(ticks_->streamTime(kByTime)); }
  std::uint64_t late() const { return ticks_->metrics().rowsDroppedAsLate; }

 private:
  MirrorFixture* fixture_;
  Index index_;
  std::optional<WindowCounts> counts_;
  std::optional<Ticks> ticks_;
  std::int64_t offset_ = 0;
  int version_ = 1;
};

}  // namespace rangeline::testing
