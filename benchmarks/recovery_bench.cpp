// Reopening a store whose writer was killed.

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <string>

#include "harness/meters.hpp"
#include "harness/scratch_folder.hpp"
#include "harness/suite.hpp"
#include "workload/rig.hpp"
#include "workload/shapes.hpp"

namespace bench::recovery_bench {
namespace {

/// Set, to the store's folder, in the copy of this program that is to write and be killed.
constexpr const char* kVictimFolder = "RANGELINE_BENCH_VICTIM_FOLDER";

std::unique_ptr<Engine> open(const Shape& shape, const std::filesystem::path& folder) {
  return findEngine("rangeline")->open(shape.values, folder);
}

/// Runs the benchmark `name` in a new process. A mere fork would lack LevelDB's background thread.
void runVictim(const Settings& settings, const std::string& name, const ScratchFolder& folder) {
  std::array<std::string, 6> words = {"env",
                                      fmt::format("{}={}", kVictimFolder, folder.path().string()),
                                      settings.program,
                                      fmt::format("--benchmark_filter=^{}/", name),
                                      fmt::format("--scale={}", settings.scale),
                                      "--huge"};
  std::array<char*, 7> arguments{};
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t silence;
  posix_spawn_file_actions_init(&silence);
  posix_spawn_file_actions_addopen(&silence, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&silence, STDOUT_FILENO, STDERR_FILENO);
  pid_t victim = 0;
  const int error = posix_spawnp(&victim, "env", &silence, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&silence);

  int status = 0;
  if (error != 0 || waitpid(victim, &status, 0) != victim || !WIFSIGNALED(status) ||
      WTERMSIG(status) != SIGKILL) {
    throw std::runtime_error(
        fmt::format("the writer did not get to its kill; run: {}", fmt::join(words, " ")));
  }
}

Measurement reopenAfterKill(const Settings& settings, const std::string& name, const Shape& shape) {
  Workload workload({shape, {Read::kGet, Read::kScan}}, settings);
  std::unique_ptr<Engine> engine;
  if (const char* victimFolder = std::getenv(kVictimFolder)) {
    engine = open(shape, victimFolder);
    workload.ingest(*engine);
    std::raise(SIGKILL);
  }
  const ScratchFolder folder;
  runVictim(settings, name, folder);
  const double seconds = secondsFor([&] { engine = open(shape, folder.path()); });
  workload.read(*engine, Read::kGet);
  workload.read(*engine, Read::kScan);
  engine.reset();
  return {.seconds = seconds, .counters = {{"reopen_ms", seconds * 1000}}};
}

/// Writes every record of `feed`, notes the seconds and the peak heap in `figures`, and is killed.
void writeHuge(Feed& feed, const std::filesystem::path& folder,
               const std::filesystem::path& figures) {
  const Shape& shape = feed.shape();
  const double heapBefore = heapBytes().value_or(0);
  const std::unique_ptr<Engine> engine = open(shape, folder);
  double seconds = 0;
  double heap = 0;
  for (std::size_t first = 0; first < shape.records(); first += shape.batchRows) {
    const Batch batch = feed.batch(first, std::min(shape.batchRows, shape.records() - first));
    seconds += secondsFor([&] { engine->write(batch); });
    if (first % (250 * shape.batchRows) == 0)
      heap = std::max(heap, heapBytes().value_or(0) - heapBefore);
  }
  std::ofstream(figures) << seconds << ' ' << heap;
  std::raise(SIGKILL);
}

/// The records are too many for a sorted array, so the sum of all prices and the last record of
/// each key stand for the answers.
Measurement hugeAfterKill(const Settings& settings, const std::string& name) {
  Feed feed(scaled({.name = "huge", .keys = 10'000, .rowsPerKey = 20'000}, settings));
  const std::size_t records = feed.shape().records();
  if (const char* victimFolder = std::getenv(kVictimFolder)) {
    const std::filesystem::path folder = victimFolder;
    writeHuge(feed, folder / "store", folder / "figures");
  }

  const ScratchFolder folder;
  runVictim(settings, name, folder);
  std::unique_ptr<Engine> engine;
  const double opening = secondsFor([&] { engine = open(feed.shape(), folder.path() / "store"); });
  long double sum = 0;
  for (std::size_t n = 0; n < records; ++n) sum += feed.price(n);
  if (std::abs(engine->sum() - sum) > 1e-10 * sum) throw std::runtime_error("wrong sum");
  for (std::size_t n = records - feed.shape().keys; n < records; ++n) {
    Digest last;
    feed.addTo(last, n);
    if (engine->get(feed.key(n)) != last) throw std::runtime_error("wrong current value");
  }
  Measurement ingest{.items = records};
  double heap = 0;
  std::ifstream(folder.path() / "figures") >> ingest.seconds >> heap;
  ingest.counters = {{"reopen_ms", opening * 1000}, {"peak_heap_mib", heap / (1 << 20)}};
  return ingest;
}

void addHuge(Suite& suite) {
  const std::string name = "kill/huge";
  suite.once.push_back(
      {name, [=, settings = suite.settings] { return hugeAfterKill(settings, name); }});
  const Figure kept =
      ratio(measured(name), measured(benchmarkName(kMainShape.name, "rangeline", "ingest")));
  suite.tables.push_back(
      {"huge: 10,000 keys × 20,000 rows",
       {{"Ingest ÷ main", "On LevelDB", kept, atLeast(0.7)},
        {"Peak heap", "On LevelDB", measured(name, "peak_heap_mib"), atMost(256), " MiB"},
        {"Reopening after a kill", "On LevelDB", measured(name, "reopen_ms"), atMost(1000),
         " ms"}}});
}

void define(Suite& suite) {
  Table table{"kill: reopening after the writer is killed"};
  for (const Shape& shape : {kMainShape, kWideShape, kSingleShape}) {
    const std::string name = "kill/" + shape.name;
    suite.once.push_back(
        {name, [=, settings = suite.settings] { return reopenAfterKill(settings, name, shape); }});
    table.cells.push_back(
        {shape.name, "On LevelDB", measured(name, "reopen_ms"), atMost(1000), " ms"});
  }
  suite.tables.push_back(table);
  if (suite.settings.huge) addHuge(suite);
}

const bool kAdded = addSuite(30, define);

}  // namespace
}  // namespace bench::recovery_bench
