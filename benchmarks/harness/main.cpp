#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <span>
#include <string>
#include <vector>

#include "chart.hpp"
#include "runner.hpp"
#include "suite.hpp"

namespace bench {
namespace {

void printUsage() {
  fmt::print(
      "Besides Google Benchmark's flags, which follow:\n"
      "  --scale=X     multiply every size by X, from 0.001 to 1\n"
      "  --all_peers   run RocksDB, LMDB and SQLite in every shape, not only in the main one\n"
      "  --huge        also run kill/huge and keys/giant, of 200 and 125 million records\n"
      "  --chart=FILE  draw the main shape's ratios as an SVG image\n\n");
  benchmark::PrintDefaultHelp();
}

bool readFlag(absl::string_view flag, Settings& settings) {
  if (absl::ConsumePrefix(&flag, "--scale=")) {
    return absl::SimpleAtod(flag, &settings.scale) && settings.scale >= 0.001 &&
           settings.scale <= 1;
  }
  if (absl::ConsumePrefix(&flag, "--chart=")) {
    settings.chartFile = std::string(flag);
    return !flag.empty();
  }
  settings.allPeers |= flag == "--all_peers";
  settings.huge |= flag == "--huge";
  return flag == "--all_peers" || flag == "--huge";
}

void printTables(const std::vector<Suite>& suites, const Results& results) {
  int targets = 0;
  int missed = 0;
  for (const Suite& suite : suites) {
    for (const Table& table : suite.tables) {
      const FilledTable filled(table, results);
      if (!filled.values().empty()) fmt::print("\n{}", filled.markdown());
      for (const FilledTable::Value& value : filled.values()) {
        targets += value.cell->target ? 1 : 0;
        missed += value.isMissed() ? 1 : 0;
      }
    }
  }
  if (targets > 0) fmt::print("\n{} of {} targets met.\n", targets - missed, targets);
}

void writeChart(const std::vector<Suite>& suites, const std::string& path, Outcome& outcome) {
  for (const Suite& suite : suites) {
    const auto table = std::ranges::find_if(suite.tables, &Table::isCharted);
    if (table == suite.tables.end()) continue;
    const FilledTable filled(*table, outcome.results);
    if (filled.values().empty()) continue;
    std::ofstream file(path);
    if (!(file << drawChart(filled) << std::flush)) {
      outcome.failures.push_back("cannot write the chart to " + path);
    }
    return;
  }
  outcome.failures.emplace_back("no chart: it needs rangeline and a peer in the main shape");
}

int run(std::span<char*> arguments) {
  Settings settings{.program = arguments.front()};
  for (const char* flag : arguments.subspan(1)) {
    if (readFlag(flag, settings)) continue;
    fmt::print(stderr, "bad argument \"{}\"; --help lists the flags and their values\n", flag);
    return 2;
  }
  std::vector<Suite> suites;
  for (const auto& [order, define] : suiteDefinitions())
    define(suites.emplace_back(Suite{settings}));

  Outcome outcome = runSuites(suites);
  printTables(suites, outcome.results);
  if (settings.scale != 1) fmt::print("Sizes were scaled by {}.\n", settings.scale);
  if (!settings.chartFile.empty()) writeChart(suites, settings.chartFile, outcome);
  std::fflush(stdout);
  for (const std::string& failure : outcome.failures) fmt::print(stderr, "FAILED {}\n", failure);
  return outcome.benchmarksRun > 0 && outcome.failures.empty() ? 0 : 1;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv, bench::printUsage);
  return bench::run({argv, static_cast<std::size_t>(argc)});
}
