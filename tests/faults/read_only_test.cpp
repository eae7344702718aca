// Mirrors of a read-only store, beside their writer.

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <rangeline/gateway/tiers.hpp>
#include <string>
#include <vector>

#include "derive/folds.hpp"
#include "faults/child.hpp"
#include "faults/files.hpp"
#include "mirror/ticks.hpp"
#include "support/stores.hpp"

namespace rangeline::testing::faults::read_only_test {
namespace {

constexpr const char* kWriter = "the child process that writes beside readers";
constexpr const char* kFolderName = "RANGELINE_CHILD_FOLDER";
constexpr std::int64_t kKeys = 20;
using Query = RangeQuery<std::string, Tick>;

std::shared_ptr<Store> openReadOnly(const std::filesystem::path& folder) {
  return valueOf(LevelDbStore::open(folder, {.readOnly = true}));
}

// Round `n` gives each key a row at time `n`, and only the last few rounds are kept.
TEST_CASE(kWriter* doctest::skip()) {
  const char* folder = std::getenv(kFolderName);  // NOLINT(concurrency-mt-unsafe)
  if (folder == nullptr) return;
  for (std::int64_t round = 0;;) {
    const auto store = valueOf(detail::LevelDbStoreTesting::openWithSmallFiles(folder));
    const Ticks ticks =
        valueOf(Ticks::open(store, "ticks", MirrorOptions{.memoryBytes = 64 << 10}, kByTime));
    do {
      std::vector<Record<std::string, Tick>> batch;
      batch.reserve(kKeys);
      for (std::int64_t key = 0; key < kKeys; ++key)
        batch.push_back({textOf(key), Tick{round, std::string(100, 'x')}, Origin{"t", 0, round}});
      REQUIRE_OK(ticks.apply(batch));
      Child::acknowledge();
      if (++round % 10 == 0) REQUIRE_OK(ticks.trim(kByTime, round - 5));
      if (round % 50 == 0) REQUIRE_OK(ticks.compact());
    } while (round % 120 != 0);
  }
}

TEST_CASE("each of 1,000 read-only openings beside a writer is a whole and recent state") {
  const TempFolder folder;
  Child writer(kWriter, {fmt::format("{}={}", kFolderName, folder.path().string())});
  std::int64_t acknowledged = 0;
  for (int opening = 0; opening < 1000; ++opening) {
    for (int left = std::max(writer.unreadAcknowledgements(), 1); left > 0; --left, ++acknowledged)
      REQUIRE(writer.awaitAcknowledgement());
    const Ticks ticks = valueOf(Ticks::open(openReadOnly(folder.path()), "ticks", kByTime));
    const std::int64_t last = ticks.position().offset("t", 0).value_or(-1);
    REQUIRE(last + 1 >= acknowledged);
    const auto times = valueOf(ticks.aggregate(Query::withNoBounds(), &Tick::time));
    REQUIRE((times.count() == kKeys && times.min() == last && times.max() == last));
    const std::int64_t first = valueOf(ticks.cutoff(kByTime)).value_or(0);
    REQUIRE(valueOf(ticks.count(Query::withNoBounds().over(kByTime))) ==
            kKeys * (last + 1 - first));
    if (opening % 100 == 0) REQUIRE_OK(ticks.verify());
  }
  CHECK(WIFSIGNALED(writer.kill()));
  CHECK_OK(
      valueOf(Ticks::open(valueOf(LevelDbStore::open(folder.path())), "ticks", kByTime)).verify());
}

TEST_CASE("a read-only mirror may leave out indexes, folds and the changelog, and takes no write") {
  const OnLevelDb owner;
  const auto latest = PointIndexProcessor<Tick>().withLatestBy(&Tick::time);
  const auto groups = valueOf(GroupCounts::open(owner.store(), "groups"));
  const Ticks ticks = valueOf(
      Ticks::open(owner.store(), "ticks", kByTime, latest, Changelog(), countByName(groups)));
  putAt(ticks, "a", {2, 1});
  const auto store = openReadOnly(owner.path());
  putAt(ticks, "a", {3});
  const Files files = readFiles(owner.path());

  CHECK_ERROR(Ticks::open(store, "tick"), kNotFound, R"(it has "groups", "ticks")");
  CHECK_ERROR(Ticks::open(store, "ticks", RangeIndexProcessor("new", &Tick::price)),
              kFailedPrecondition, "read-only");
  CHECK_ERROR(dropMirror(store, "ticks"), kFailedPrecondition, "read-only");
  const auto target = valueOf(GroupCounts::open(store, "groups"));
  CHECK_OK(valueOf(Ticks::open(store, "ticks", kByTime, latest, countByName(target))).verify());

  const Ticks bare = valueOf(Ticks::open(store, "ticks"));
  CHECK(valueOf(bare.get("a"))->time == 2);
  CHECK(valueOf(bare.count(Query::withNoBounds().over(kByTime))) == 2);
  auto changes = valueOf(subscribe(bare, Query::withNoBounds(), {.start = Start::oldest()}));
  CHECK(valueOf(changes.poll()).has_value());
  CHECK_ERROR(bare.verify(), kFailedPrecondition, "left out");
  for (const absl::Status& write :
       {bare.put("b", {}), bare.erase("a"), bare.purge({"a"}), bare.clear(), bare.compact(),
        bare.trim(kByTime, 2), bare.eraseAll(Query::withKey("a").over(kByTime)).status(),
        Batch().put(bare, "b", {}).commit()})
    CHECK_ERROR(write, kFailedPrecondition, "read-only");
  CHECK(readFiles(owner.path()) == files);
}

TEST_CASE("a pair of tiers opens read-only") {
  const OnLevelDb owner;
  const auto openTiers = [](const std::shared_ptr<Store>& store) {
    return valueOf(Tiers<std::string, Tick, std::int64_t>::open(
        valueOf(Ticks::open(store, "new", kByTime)), valueOf(Ticks::open(store, "old", kByTime)),
        kByTime));
  };
  const auto tiers = openTiers(owner.store());
  putAt(tiers.realTime(), "a", {1, 2, 3});
  REQUIRE_OK(tiers.rollOver(3));
  const auto read = openTiers(openReadOnly(owner.path()));
  CHECK(valueOf(read.historical().count(Query::withNoBounds().over(kByTime))) == 2);
  CHECK_ERROR(read.rollOver(4), kFailedPrecondition, "read-only");
}

}  // namespace
}  // namespace rangeline::testing::faults::read_only_test
