#include <doctest/doctest.h>
#include <fmt/format.h>
#include <leveldb/db.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <filesystem>
#include <future>
#include <memory>
#include <optional>
#include <random>
#include <string>

#include "rangeline/store/detail/leveldb_recovery.hpp"
#include "rangeline/store/leveldb_store.hpp"
#include "store/contents.hpp"
#include "support/noise.hpp"
#include "support/status.hpp"
#include "support/stores.hpp"

namespace rangeline::testing::leveldb_snapshot_test {

namespace {

std::string keyOf(std::size_t number) { return fmt::format("k{:04}", number); }

TEST_CASE("LevelDbSnapshot: iterators of an outdated snapshot each keep their own place") {
  OnLevelDb disk;
  Contents then;
  for (std::size_t number = 0; number < 400; number += 2) {
    then[keyOf(number)] = noiseOf(number, number % 7 * 300);
    REQUIRE_OK(disk.store()->write({{keyOf(number), then[keyOf(number)]}}));
  }
  const auto past = disk.store()->snapshot();
  for (std::size_t number = 0; number < 300; ++number)
    REQUIRE_OK(
        disk.store()->write({{keyOf(number), number % 3 ? "new" : std::optional<std::string>()}}));

  std::mt19937_64 random(1);
  std::array iterators{past->iterator(), past->iterator(), past->iterator()};
  std::array places{then.end(), then.end(), then.end()};
  std::array isBackward{false, true, false};
  for (int step = 0; step < 20'000; ++step) {
    const std::size_t n = random() % iterators.size();
    const std::string key = keyOf(random() % 400);
    auto& place = places[n];
    isBackward[n] ^= random() % 40 == 0;
    if (place == then.end() || random() % 200 == 0) {
      REQUIRE_OK(isBackward[n] ? iterators[n]->seekBefore(key) : iterators[n]->seek(key));
      place = then.lower_bound(key);
    } else {
      REQUIRE_OK(isBackward[n] ? iterators[n]->previous() : iterators[n]->next());
      if (!isBackward[n]) ++place;
    }
    if (isBackward[n]) place = place == then.begin() ? then.end() : std::prev(place);
    REQUIRE(iterators[n]->valid() == (place != then.end()));
    if (place != then.end())
      REQUIRE((iterators[n]->key() == place->first && iterators[n]->value() == place->second));
    if (step % 5 == 0)
      REQUIRE((valueOf(past->get(key)) ==
               (then.contains(key) ? std::optional(then[key]) : std::nullopt)));
  }
  disk.store()->close();
  for (const auto& iterator : iterators)
    CHECK_ERROR(iterator->valid() ? iterator->next() : iterator->seek(""), kFailedPrecondition,
                "closed");
}

TEST_CASE(
    "LevelDbSnapshot: one taken beside a writer holds every acknowledged write, and never moves") {
  OnLevelDb disk;
  std::atomic<int> acknowledged = 0;
  constexpr int kWrites = 3000;
  REQUIRE_OK(disk.store()->write({{"a", "0"}, {"b", "0"}}));
  auto writer = std::async(std::launch::async, [&] {
    for (int n = 1; n <= kWrites; acknowledged = n++)
      CHECK_OK(disk.store()->write({{"a", std::to_string(n)}, {"b", std::to_string(n)}}));
  });
  for (int least = 0; least < kWrites;) {
    least = acknowledged;
    const auto snapshot = disk.store()->snapshot();
    const std::string seen = valueOf(snapshot->get("a")).value();
    REQUIRE(std::stoi(seen) >= least);
    REQUIRE(valueOf(contentsOf(*snapshot)) == Contents{{"a", seen}, {"b", seen}});
    REQUIRE(valueOf(snapshot->get("b")) == seen);
  }
  writer.get();
}

/// Deletes some keys under one of LevelDB's own snapshots, as release 1.0.0 did, so that the files
/// hold both versions of each.
void leaveSplitKeys(const std::filesystem::path& folder) {
  leveldb::Options options;
  options.max_file_size = std::size_t{1} << 20;
  leveldb::DB* opened = nullptr;
  REQUIRE(leveldb::DB::Open(options, folder.string(), &opened).ok());
  const std::unique_ptr<leveldb::DB> db(opened);
  const auto longKey = [](std::size_t number) { return keyOf(number) + noiseOf(number, 5000); };
  for (std::size_t number = 0; number < 600; ++number)
    REQUIRE(db->Put({}, longKey(number), "old").ok());
  const leveldb::Snapshot* snapshot = db->GetSnapshot();
  db->CompactRange(nullptr, nullptr);
  for (std::size_t number = 0; number < 600; ++number)
    REQUIRE(db->Delete({}, longKey(number)).ok());
  db->CompactRange(nullptr, nullptr);
  db->ReleaseSnapshot(snapshot);
}

TEST_CASE("LevelDbSnapshot: a deletion that an older release left split over two files holds") {
  OnLevelDb disk;
  disk.store()->close();
  leaveSplitKeys(disk.path());
  detail::LevelDbRecovery recovery(*leveldb::Env::Default(), disk.path());
  REQUIRE(recovery.prepare().ok());
  REQUIRE_FALSE(recovery.version().splitKeys().empty());

  disk.reopen();
  REQUIRE_OK(disk.store()->compact(keyOf(0), keyOf(1)));
  CHECK(valueOf(contentsOf(*disk.store())).empty());
}

}  // namespace

}  // namespace rangeline::testing::leveldb_snapshot_test
