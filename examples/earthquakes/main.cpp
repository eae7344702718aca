// Loads a week of earthquakes into LevelDB, and asks for some regions, a history and a chart.

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/time/time.h>
#include <fmt/format.h>
#include <algorithm>
#include <cstdint>

#include <cstdio>
#include <filesystem>
#include <optional>
#include <rangeline/rangeline.hpp>
#include <rangeline/store/leveldb_store.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "../common/quakes.hpp"
#include "../common/text_table.hpp"

namespace example {
namespace {

namespace rl = rangeline;

constexpr std::string_view kUsage = R"(Usage: ./dev demo [--data FILE] [REGION [FROM [TO]]]

Prints the latest quake of some regions, and the history of REGION with a chart of its days.
FROM and TO are inclusive: times with an offset, or dates for midnight UTC.
A blank REGION, FROM or TO is unbounded.
FILE is TSV or CSV. Its header names the columns region, time, magnitude, depth_km and place.

  ./dev demo Alaska 2018-02-01 2018-02-02
  ./dev demo "Puerto Rico" "" 2018-02-01T12:00:00Z
  ./dev demo "" 2018-02-07
)";

struct Request {
  std::filesystem::path file = kQuakeFile;
  rl::Bound<std::string> region = "Chile";
  rl::Bound<absl::Time> from;
  rl::Bound<absl::Time> to;
};

template <class T>
absl::Status parseInto(rl::Bound<T>& bound, std::string_view name, std::string_view text) {
  const absl::StatusOr<rl::Bound<T>> parsed = rl::parseBound<T>(name, text);
  if (parsed.ok()) bound = *parsed;
  return parsed.status();
}

absl::StatusOr<Request> parseRequest(std::span<const std::string_view> words) {
  Request request;
  if (words.size() >= 2 && words[0] == "--data") {
    request.file = words[1];
    words = words.subspan(2);
  }
  if (words.size() > 3 || (!words.empty() && words[0].starts_with("-"))) {
    return absl::InvalidArgumentError(fmt::format("unexpected arguments\n\n{}", kUsage));
  }
  absl::Status status;
  if (!words.empty()) status.Update(parseInto(request.region, "REGION", words[0]));
  if (words.size() > 1) status.Update(parseInto(request.from, "FROM", words[1]));
  if (words.size() > 2) status.Update(parseInto(request.to, "TO", words[2]));
  if (!status.ok()) return status;
  return request;
}

/// Names the regions that resemble an unknown one, or else all of them.
absl::Status checkRegion(const Quakes& quakes, const std::string& wanted) {
  const auto regions = quakes.query(QuakeQuery::withNoBounds()).toVector();
  if (!regions.ok()) return regions.status();
  std::vector<std::string> all;
  std::vector<std::string> similar;
  for (const auto& [region, quake] : *regions) {
    if (region == wanted) return absl::OkStatus();
    all.push_back(region);
    if (absl::StrContains(absl::AsciiStrToLower(region), absl::AsciiStrToLower(wanted))) {
      similar.push_back(region);
    }
  }
  return absl::NotFoundError(fmt::format("no region is named \"{}\"; try one of: {}", wanted,
                                         absl::StrJoin(similar.empty() ? all : similar, ", ")));
}

/// Prints the whole time with its offset, so that as FROM or TO it selects the same quake.
std::string formatTime(absl::Time time) {
  const bool isWholeMillis = time == absl::FromUnixMillis(absl::ToUnixMillis(time));
  return absl::FormatTime(isWholeMillis ? "%E4Y-%m-%dT%H:%M:%E3SZ" : "%E4Y-%m-%dT%H:%M:%E*SZ", time,
                          absl::UTCTimeZone());
}

std::string describe(const rl::Bound<absl::Time>& bound, const char* unbounded) {
  const std::optional<absl::Time> time = bound.value();
  return time ? formatTime(*time) : unbounded;
}

absl::Status printRows(const Quakes& quakes, const QuakeQuery& query) {
  const auto rows = quakes.query(query).toVector();
  if (!rows.ok() || rows->empty()) return rows.status();
  TextTable table({{"region"}, {"time"}, {"magnitude", true}, {"depth km", true}, {"place"}});
  for (const auto& [region, quake] : *rows) {
    table.add({region, formatTime(quake.time), fmt::format("{:.2f}", quake.magnitude),
               fmt::format("{:.1f}", quake.depthKm), quake.place});
  }
  table.print();
  return absl::OkStatus();
}

absl::Status printLatest(const Quakes& quakes, const Request& request) {
  fmt::print("\nThe latest quake of each region, from {} on (at most 5 regions)\n",
             request.region.value().value_or("the first"));
  return printRows(quakes, QuakeQuery::withRange(request.region, std::nullopt).withLimit(5));
}

/// Charts the quakes of each day, from the first of a history to its last.
absl::Status printDays(const Quakes& quakes, const QuakeQuery& history) {
  constexpr std::size_t kMostLines = 31;
  constexpr std::uint64_t kLongestBar = 40;
  auto days = quakes.aggregateByBucket(history, &Quake::magnitude, byTime(),
                                       rl::Buckets::days(absl::UTCTimeZone()).withEmpty());
  if (!days.ok()) return days.status();
  const auto hasQuake = [](const auto& day) { return day.value.count() > 0; };
  const auto end = std::find_if(days->rbegin(), days->rend(), hasQuake).base();
  const std::span all(std::find_if(days->begin(), end, hasQuake), end);
  const std::span shown = all.last(std::min(all.size(), kMostLines));
  std::uint64_t most = 1;
  for (const auto& [day, magnitudes] : shown) most = std::max(most, magnitudes.count());

  fmt::print("\nQuakes a day, in UTC{}\n", shown.size() < all.size() ? " (the last days)" : "");
  TextTable table({{"day"}, {"quakes", true}, {"greatest", true}, {""}});
  for (const auto& [day, magnitudes] : shown) {
    const std::uint64_t bar = (magnitudes.count() * kLongestBar + most - 1) / most;
    table.add({absl::FormatTime("%E4Y-%m-%d", day, absl::UTCTimeZone()),
               fmt::to_string(magnitudes.count()),
               magnitudes.max() ? fmt::format("{:.2f}", *magnitudes.max()) : "",
               fmt::format("{:█<{}}", "", bar)});
  }
  table.print();
  return absl::OkStatus();
}

absl::Status printHistory(const Quakes& quakes, const Request& request) {
  fmt::print("\nThe history of {}, from {} to {}\n",
             request.region.value().value_or("every region"), describe(request.from, "the start"),
             describe(request.to, "the end"));
  const QuakeQuery history = QuakeQuery::withRange(request.region, request.region)
                                 .over(byTime(), request.from, request.to)
                                 .orderedByRange();
  if (absl::Status status = printRows(quakes, history); !status.ok()) return status;

  const auto magnitudes = quakes.aggregate(history, &Quake::magnitude);
  if (!magnitudes.ok()) return magnitudes.status();
  if (magnitudes->count() == 0) {
    fmt::print("  No quakes in that time.\n");
    return absl::OkStatus();
  }
  fmt::print("  Quakes: {}. Mean magnitude: {:.2f}. Greatest: {:.2f}.\n", magnitudes->count(),
             magnitudes->mean().value_or(0), magnitudes->max().value_or(0));
  return printDays(quakes, history);
}

absl::Status run(const Request& request) {
  const absl::StatusOr<std::vector<Quake>> rows = readQuakes(request.file);
  if (!rows.ok()) return rows.status();
  const std::filesystem::path folder = request.file.stem().concat(".db");
  const auto store = rl::LevelDbStore::open(folder);
  if (!store.ok()) return store.status();
  const absl::StatusOr<Quakes> quakes = openQuakes(*store);
  if (!quakes.ok()) return quakes.status();

  const absl::StatusOr<Loaded> loaded = applyQuakes(*quakes, *rows);
  if (!loaded.ok()) return loaded.status();
  if (loaded->replacedOthers)
    fmt::print("Emptied {}, which held rows that this file does not start with.\n",
               folder.string());
  const auto held = quakes->count(QuakeQuery::withNoBounds().over(byTime()));
  if (!held.ok()) return held.status();
  fmt::print("Added {} quakes to {}, which holds {}.\n", loaded->added, folder.string(), *held);

  if (const std::optional<std::string> region = request.region.value()) {
    if (absl::Status status = checkRegion(*quakes, *region); !status.ok()) return status;
  }
  if (absl::Status status = printLatest(*quakes, request); !status.ok()) return status;
  return printHistory(*quakes, request);
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) {
  const std::vector<std::string_view> words(argv + 1, argv + argc);
  if (!words.empty() && (words[0] == "--help" || words[0] == "-h")) {
    fmt::print("{}", example::kUsage);
    return 0;
  }
  const absl::StatusOr<example::Request> request = example::parseRequest(words);
  const absl::Status status = request.ok() ? example::run(*request) : request.status();
  if (status.ok()) return 0;
  static_cast<void>(std::fflush(stdout));
  fmt::print(stderr, "error: {}\n", std::string(status.message()));
  return 1;
}
