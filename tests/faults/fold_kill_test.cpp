#include <doctest/doctest.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "derive/folds.hpp"
#include "derive/time_model.hpp"
#include "faults/child.hpp"
#include "faults/effort.hpp"

namespace rangeline::testing::faults::fold_kill_test {
namespace {

constexpr const char* kWriter = "the child process that folds";
constexpr const char* kFolderName = "RANGELINE_CHILD_FOLDER";
constexpr std::int64_t kMessages = 150;

using Ledger = Mirror<std::int64_t, std::int64_t>;

/// A host whose ticks are versioned, corrected, trimmed and folded.
struct Folding {
  explicit Folding(const std::shared_ptr<Store>& store)
      : sent(valueOf(Ledger::open(store, "sent", kSealing))),
        received(valueOf(Ledger::open(store, "received", kSealing))),
        windows(valueOf(WindowCounts::open(store, "windows", kSealing))),
        sessions(valueOf(WindowCounts::open(store, "sessions", kSealing))),
        finals(valueOf(WindowCounts::open(store, "finals", kSealing, Changelog()))),
        groups(valueOf(GroupCounts::open(store, "groups", kSealing))),
        ticks(valueOf(Ticks::open(
            store, "ticks", kSealing, kByTime.versioned(), recent,
            countInto(windows, Windows::hopping(6, 3)), countInto(sessions, Windows::sessions(2)),
            countInto(finals, Windows::hopping(6, 3).withGrace(2).whenClosed()),
            countByName(groups)))) {}

  /// Applies one message of the stream, which depends on its offset alone.
  void consume(std::int64_t offset) const {
    std::mt19937_64 random(offset);
    const Origin origin{"ticks", 0, offset};
    Batch batch;
    for (int n = 0; n < 3; ++n) {
      const std::string key = textOf(random() % 2);
      const Tick tick{offset - static_cast<std::int64_t>(random() % 6), textOf(random() % 2)};
      const std::uint64_t choice = random() % 8;
      if (choice == 0) batch.eraseAt(ticks, key, kByTime, tick.time, origin);
      if (choice == 1 || choice == 2) batch.retract(ticks, key, tick, kByTime, origin);
      if (choice > 2) batch.add(ticks, {key, tick, origin});
    }
    const auto raise = [](std::optional<Tick>& tick) {
      if (tick) tick->volume = weightOf(*tick) + 1;
      return tick.has_value();
    };
    REQUIRE_OK(batch.update(ticks, "0", raise, origin).commit());
    const auto transfer = [&](Transaction& t) {
      if (!t.admit(origin)) return absl::OkStatus();
      t.put(sent, 0, t.get(sent, 0).value().value_or(0) + 1).put(received, offset, 1);
      return absl::OkStatus();
    };
    REQUIRE_OK(transact(transfer, sent, received));
    if (offset % 10 == 0) REQUIRE_OK(ticks.trim(recent, offset - 20));
  }

  void checkTargets() const {
    time_model::WindowModel hopping{6, 3, {}};
    time_model::WindowModel gaps{2, 0, {}};
    for (const auto& [key, tick] : ticks.query(everyRow())) {
      hopping.add(key, tick);
      gaps.add(key, tick);
    }
    std::map<std::string, std::int64_t> byName;
    for (const auto& [key, tick] : ticks.query(everyKey())) byName[tick.name] += weightOf(tick);
    CHECK(contentsOf(windows) == hopping.totals);
    CHECK(contentsOf(sessions) == gaps.totals);
    CHECK(contentsOf(groups) == byName);
    CHECK(valueOf(sent.get(0)).value_or(0) == std::ssize(contentsOf(received)));
    CHECK_OK(ticks.verify());
    CHECK_OK(sessions.verify());
  }

  /// All that a subscriber has been told of the final windows.
  std::vector<Change<WindowKey, std::int64_t>> announced() const {
    std::vector<Change<WindowKey, std::int64_t>> all;
    auto changes =
        valueOf(subscribe(finals, WindowQuery::withNoBounds(), {.start = Start::oldest()}));
    while (auto change = valueOf(changes.poll())) all.push_back(*std::move(change));
    return all;
  }

  static constexpr MirrorOptions kSealing{.memoryBytes = 4096, .chunkRows = 4};
  RangeIndexProcessor<Tick, std::int64_t> recent{"recent", &Tick::time};
  Ledger sent;  ///< a transaction changes this and the next together
  Ledger received;
  WindowCounts windows;
  WindowCounts sessions;
  WindowCounts finals;
  GroupCounts groups;
  Ticks ticks;
};

// It replays the whole stream, and acknowledges each message that was new.
TEST_CASE(kWriter* doctest::skip()) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment
  const char* folder = std::getenv(kFolderName);
  REQUIRE_MESSAGE(folder != nullptr, "only another test case starts this one");
  const Folding host(valueOf(LevelDbStore::open(folder)));
  for (std::int64_t offset = 0; offset < kMessages; ++offset) {
    const std::uint64_t skipped = host.ticks.metrics().recordsSkipped;
    host.consume(offset);
    if (host.ticks.metrics().recordsSkipped == skipped) Child::acknowledge();
  }
}

TEST_CASE("after any kill and replay, each target is a fold of its source from scratch") {
  const Folding unharmed(InMemoryStore::create());
  for (std::int64_t offset = 0; offset < kMessages; ++offset) unharmed.consume(offset);
  std::mt19937_64 random(1);
  unsigned kills = 0;
  for (unsigned lives = effort(1, 30); lives > 0; --lives) {
    const TempFolder folder;
    for (bool isDone = false; !isDone;) {
      Child child(kWriter, {fmt::format("{}={}", kFolderName, folder.path().string())});
      for (auto left = 1 + random() % 20; left > 0 && !isDone; --left)
        isDone = !child.awaitAcknowledgement();
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 3000));
      if (isDone) REQUIRE(child.wait() == 0);
      if (!isDone && WIFSIGNALED(child.kill())) ++kills;
      Folding(valueOf(LevelDbStore::open(folder.path()))).checkTargets();
    }
    const auto copy = InMemoryStore::create();
    REQUIRE_OK(backUp(valueOf(LevelDbStore::open(folder.path())), copy));
    const Folding restored(copy);
    restored.checkTargets();
    CHECK(restored.announced() == unharmed.announced());
    CHECK(restored.announced().size() == contentsOf(unharmed.finals).size());
    CHECK(restored.announced().size() > 50);
    CHECK(valueOf(restored.ticks.versions(everyKey(), kByTime).toVector()) ==
          valueOf(unharmed.ticks.versions(everyKey(), kByTime).toVector()));
    CHECK(rowsOf(restored.ticks.query(everyKey().over(restored.recent))) ==
          rowsOf(unharmed.ticks.query(everyKey().over(restored.recent))));
  }
  CHECK(kills > 0);
  report("kills of a process that folds: {}", kills);
}

}  // namespace
}  // namespace rangeline::testing::faults::fold_kill_test
