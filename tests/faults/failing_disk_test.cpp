#include <doctest/doctest.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <utility>

#include "faults/effort.hpp"
#include "faults/faulty_disk.hpp"
#include "faults/oracle.hpp"
#include "store/contents.hpp"
#include "support/stores.hpp"

namespace rangeline::testing::faults::failing_disk_test {
namespace {

/// The `nth` call fails, and if the fault `lasts` so do all later ones. False if the script makes
/// fewer.
bool failCall(const Oracle& oracle, std::uint64_t nth, bool lasts, bool syncs) {
  INFO("call ", nth, " fails; lasts: ", lasts, ", syncs: ", syncs);
  const TempFolder folder;
  std::atomic<std::uint64_t> calls = 0;
  FaultyDisk disk([&](const FaultyDisk::Call& /*call*/) {
    const std::uint64_t call = ++calls;
    return call == nth || (lasts && call > nth);
  });
  Host host = oracle.script().host(opening(folder.path(), {.sync = syncs, .env = &disk}));
  std::size_t done = 0;
  const absl::Status status = oracle.script().run(host, done);
  const bool hasFailed = calls >= nth;
  if (!status.ok()) REQUIRE_MESSAGE(mentions(status, "Input/output error"), status.ToString());
  if (host.isOpen()) oracle.locate(host.read(), done, done + 1);

  host = oracle.script().host(opening(folder.path()));
  oracle.goOn(host, oracle.recover(host, done, done + 1), 1);
  return hasFailed;
}

TEST_CASE("whichever of LevelDB's calls to the disk fails, a whole state remains") {
  std::uint64_t count = 0;
  for (const std::uint64_t seed : model::seeds(effort(1, 3))) {
    INFO("RANGELINE_SEED=", seed);
    const Oracle oracle(Script::ofEverything(seed, 1));
    for (std::uint64_t nth = 1; failCall(oracle, nth, (nth + seed) % 3 == 0, seed % 2 == 1);
         nth += effort(11, 1))
      ++count;
  }
  CHECK(count > 10);
  report("failed disk calls: {}", count);
}

/// Runs an action, once, as LevelDB is about to create a table.
struct InterruptingEnv final : leveldb::EnvWrapper {
  using EnvWrapper::EnvWrapper;

  leveldb::Status NewWritableFile(const std::string& path, leveldb::WritableFile** file) override {
    if (beforeTable && path.ends_with(".ldb")) std::exchange(beforeTable, nullptr)();
    return target()->NewWritableFile(path, file);
  }

  std::function<void()> beforeTable;
};

TEST_CASE("an edit that LevelDB tears and then writes again leaves a MANIFEST that opens") {
  std::atomic<int> edits = 1'000;
  std::promise<void> retried;
  FaultyDisk disk([&](const FaultyDisk::Call& call) {
    if (call.action != "write" || !call.file.starts_with("MANIFEST")) return false;
    if (++edits == 2) retried.set_value();
    return edits == 1;
  });
  InterruptingEnv env(&disk);
  const TempFolder folder;
  const auto open = [&] { return valueOf(LevelDbStore::open(folder.path(), {.env = &env})); };
  // Each opening makes a table of the log, and four of them call for a merge.
  for (int left = 4; left > 0; --left) REQUIRE_OK(open()->write({{"a", "1"}, {"b", "2"}}));
  disk.pauseBackgroundWork();
  const std::shared_ptr<Store> store = open();

  // A merge flushes a full memtable between its keys, and tries again after an error.
  env.beforeTable = [&] {
    CHECK_OK(store->write({{"c", std::string(std::size_t{16} << 20, 'x')}}));
    CHECK_OK(store->write({{"c", "3"}}));
    edits = 0;
  };
  disk.resumeBackgroundWork();
  retried.get_future().wait();
  store->close();
  CHECK(valueOf(contentsOf(*open())) == Contents{{"a", "1"}, {"b", "2"}, {"c", "3"}});
}

}  // namespace
}  // namespace rangeline::testing::faults::failing_disk_test
