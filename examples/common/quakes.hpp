#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <rangeline/rangeline.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "quake.hpp"
#include "quake_file.hpp"

// The build sets this to an absolute path.
#ifndef RANGELINE_EXAMPLE_DATA
#define RANGELINE_EXAMPLE_DATA "examples/data"
#endif

// A mirror of earthquakes, keyed by region, and its loader.

namespace example {

using Quakes = rangeline::Mirror<std::string, Quake>;
using QuakeQuery = rangeline::RangeQuery<std::string, Quake>;

inline constexpr const char* kQuakeFile = RANGELINE_EXAMPLE_DATA "/earthquakes.tsv";

inline auto byTime() { return rangeline::RangeIndexProcessor("by_time", &Quake::time); }

inline absl::StatusOr<Quakes> openQuakes(std::shared_ptr<rangeline::Store> store) {
  // The file is newest first, so the last row to arrive is not a region's latest quake.
  const auto latest = rangeline::PointIndexProcessor<Quake>().withLatestBy(&Quake::time);
  return Quakes::open(std::move(store), "quakes", latest, byTime());
}

// A file's rows are a topic, so the mirror skips those that it has seen. Their offsets are the line
// numbers that they would have under a header, with no blank lines.
inline constexpr const char* kQuakeTopic = "earthquakes";
inline constexpr std::int64_t kFirstQuakeOffset = 2;

/// Whether all that the mirror has seen is the start of `rows`, as when a file has only grown.
inline absl::StatusOr<bool> holdsStartOf(const Quakes& quakes, std::span<const Quake> rows) {
  const std::int64_t last =
      quakes.position().offset(kQuakeTopic, 0).value_or(kFirstQuakeOffset - 1);
  const std::int64_t seen = last - kFirstQuakeOffset + 1;
  if (seen > std::ssize(rows)) return false;
  // A multimap orders them as the index does: by region, by time, and then by arrival.
  std::multimap<std::pair<std::string, absl::Time>, Quake> start;
  for (const Quake& quake : rows.first(seen)) start.insert({{quake.region, quake.time}, quake});
  const auto held = quakes.query(QuakeQuery::withNoBounds().over(byTime())).toVector();
  if (!held.ok()) return held.status();
  return std::ranges::equal(
      *held, start, [](const auto& row, const auto& given) { return row.value == given.second; });
}

struct Loaded {
  std::uint64_t added = 0;
  bool replacedOthers = false;  ///< the mirror held another file, or one that has been edited since
};

/// Makes the mirror hold exactly `rows`, and applies the new ones in one batch.
inline absl::StatusOr<Loaded> applyQuakes(const Quakes& quakes, std::span<const Quake> rows) {
  const absl::StatusOr<bool> continues = holdsStartOf(quakes, rows);
  if (!continues.ok()) return continues.status();
  if (!*continues) {
    if (absl::Status status = quakes.clear(); !status.ok()) return status;
    if (absl::Status status = quakes.resetTopic(kQuakeTopic); !status.ok()) return status;
  }

  std::vector<rangeline::Record<std::string, Quake>> records;
  for (std::int64_t offset = kFirstQuakeOffset; const Quake& quake : rows)
    records.push_back({quake.region, quake, rangeline::Origin{kQuakeTopic, 0, offset++}});
  const std::uint64_t before = quakes.position().writes();
  if (absl::Status status = quakes.apply(records); !status.ok()) return status;
  return Loaded{quakes.position().writes() - before, !*continues};
}

inline absl::StatusOr<Loaded> loadQuakes(const Quakes& quakes,
                                         const std::filesystem::path& file = kQuakeFile) {
  const absl::StatusOr<std::vector<Quake>> rows = readQuakes(file);
  if (!rows.ok()) return rows.status();
  return applyQuakes(quakes, *rows);
}

}  // namespace example
