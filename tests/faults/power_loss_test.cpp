#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "faults/effort.hpp"
#include "faults/faulty_disk.hpp"
#include "faults/files.hpp"
#include "faults/oracle.hpp"
#include "support/stores.hpp"

namespace rangeline::testing::faults::power_loss_test {
namespace {

/// The disk between two of LevelDB's calls.
struct Moment {
  FaultyDisk::Image image;
  std::size_t promised = 0;
  std::size_t begun = 0;
};

/// One moment for each change of the disk, with the most that was promised while it stood so.
std::vector<Moment> recordMoments(const Script& script, bool syncs) {
  std::vector<Moment> moments;
  std::atomic<std::size_t> promised = 0;
  std::atomic<std::size_t> begun = 0;
  FaultyDisk disk([&](const FaultyDisk::Call& call) {
    if (moments.empty() || moments.back().image != call.before)
      moments.push_back({call.before, 0, begun});
    moments.back().promised = promised;
    return false;
  });
  const TempFolder folder;
  Host host = script.host(opening(folder.path(), {.sync = syncs, .env = &disk}));
  REQUIRE_OK(host.open());
  for (const Step& step : script.steps) {
    ++begun;
    REQUIRE_OK(host.take(step));
    if (syncs || step.kind == Step::kSync) promised = begun.load();
  }
  host.close();
  moments.push_back({disk.image(), promised, begun});
  return moments;
}

/// `keep` says how many of a file's unsynced bytes survive.
Files survivors(const FaultyDisk::Image& image,
                const std::function<std::size_t(std::size_t)>& keep) {
  Files files{{"RANGELINE", "rangeline format 1\n"}};
  for (const auto& [name, file] : image)
    files[name] =
        file.bytes.substr(0, file.syncedBytes + keep(file.bytes.size() - file.syncedBytes));
  return files;
}

/// Returns how many steps survived.
std::size_t restart(const Oracle& oracle, const Files& files, std::size_t promised,
                    std::size_t begun) {
  const TempFolder folder;
  writeFiles(folder.path(), files);
  Host host = oracle.script().host(opening(folder.path()));
  const Oracle::Place place = oracle.recover(host, promised, begun);
  oracle.goOn(host, place, 1);
  return place.stepsDone;
}

TEST_CASE("whenever the power fails, a whole state remains that holds all that was synced") {
  std::uint64_t losses = 0;
  std::uint64_t setBack = 0;
  for (const std::uint64_t seed : model::seeds(effort(2, 6))) {
    const Oracle oracle(Script::ofEverything(seed, effort(1, 2)));
    const std::vector<Moment> moments = recordMoments(oracle.script(), seed % 2 == 1);
    std::mt19937_64 random(seed);
    for (std::size_t at = 0; at < moments.size(); at += effort(7, 1)) {
      INFO("RANGELINE_SEED=", seed, ", moment ", at);
      const Moment& moment = moments[at];
      const Files least = survivors(moment.image, [](std::size_t /*bytes*/) { return 0U; });
      const Files some =
          survivors(moment.image, [&](std::size_t bytes) { return random() % (bytes + 1); });
      for (const Files& files : std::set{least, some}) {
        ++losses;
        if (restart(oracle, files, moment.promised, moment.begun) + 1 < moment.begun) ++setBack;
      }
    }
  }
  CHECK(setBack > 0);
  report("power losses: {}, of which {} lost writes that were not synced", losses, setBack);
}

/// Runs the script's second half just after LevelDB has begun a new log, and before it has put the
/// first one in a table.
Files runAcrossTwoLogs(const Script& script, std::size_t& firstHalfBytes) {
  FaultyDisk disk([](const FaultyDisk::Call& /*call*/) { return false; });
  const auto everything = [&] {
    return survivors(disk.image(), [](std::size_t bytes) { return bytes; });
  };
  const TempFolder folder;
  Host host = script.host(opening(folder.path(), {.env = &disk}));
  absl::Status status = host.open();
  disk.pauseBackgroundWork();
  for (std::size_t step = 0; step < script.steps.size() && status.ok(); ++step) {
    if (step == script.steps.size() / 2) {
      const Files files = everything();
      firstHalfBytes = files.at(namesWith(files, ".log").front()).size();
      status = host.store().write({{"\xff", std::string(std::size_t{16} << 20, 'x')}});
    }
    status.Update(host.take(script.steps[step]));
  }
  Files files = everything();
  disk.resumeBackgroundWork();
  REQUIRE_OK(status);
  return files;
}

TEST_CASE("a log that lost its end takes the next log with it, so that no gap opens") {
  std::uint64_t losses = 0;
  for (const std::uint64_t seed : model::seeds(effort(1, 4))) {
    const Oracle oracle(Script(seed, std::array{Step::kApply}, 39));
    std::size_t firstHalfBytes = 0;
    Files files = runAcrossTwoLogs(oracle.script(), firstHalfBytes);
    const std::vector<std::string> logs = namesWith(files, ".log");
    REQUIRE(logs.size() == 2);
    restart(oracle, files, 40, 40);

    constexpr std::size_t kCuts = 20;
    for (std::size_t cut = kCuts + 1; cut-- > 0; ++losses) {
      INFO("RANGELINE_SEED=", seed, ", cut ", cut);
      files[logs[0]].resize(firstHalfBytes * cut / kCuts);
      restart(oracle, files, cut == kCuts ? 20 : 0, 20);
    }
  }
  report("power losses between two logs: {}", losses);
}

TEST_CASE("no log ends empty, or recovery would take it for one that lost its writes") {
  std::atomic<int> ended = 0;
  FaultyDisk disk([&](const FaultyDisk::Call& call) {
    const auto isLog = [](const auto& file) { return file.first.ends_with(".log"); };
    const auto last = std::find_if(call.before.rbegin(), call.before.rend(), isLog);
    if (call.action == "create" && call.file.ends_with(".log") && last != call.before.rend()) {
      CHECK(!last->second.bytes.empty());
      ++ended;
    }
    return false;
  });
  const TempFolder folder;
  const auto store = valueOf(LevelDbStore::open(folder.path(), {.env = &disk}));
  const auto syncOften = [&] {
    for (int left = 100; left > 0; --left) CHECK_OK(store->sync());
  };
  std::thread other(syncOften);
  syncOften();
  other.join();
  CHECK(ended >= 200);
}

}  // namespace
}  // namespace rangeline::testing::faults::power_loss_test
