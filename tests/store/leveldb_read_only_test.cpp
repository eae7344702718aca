// `LevelDbOptions::readOnly`. tests/faults/read_only_test.cpp has its mirrors.

#include <doctest/doctest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "store/contents.hpp"
#include "store/leveldb_files.hpp"
#include "support/stores.hpp"

namespace rangeline::testing::leveldb_read_only_test {
namespace {

using namespace leveldb_files;  // NOLINT(google-build-using-namespace)

constexpr LevelDbOptions kReadOnly{.readOnly = true};

/// Walks at random, forward and back, and holds each step to `expected`.
void checkWalk(const StoreSnapshot& snapshot, const Contents& expected, std::mt19937& random) {
  const auto entry = snapshot.iterator();
  auto at = expected.end();
  for (int step = 0; step < 2000; ++step) {
    const bool backward = random() % 2 == 0;
    if (at == expected.end() || step % 20 == 0) {
      const std::string key = std::to_string(random() % 5000);
      CHECK(valueOf(snapshot.get(key)) ==
            (expected.contains(key) ? std::optional(expected.at(key)) : std::nullopt));
      REQUIRE_OK(backward ? entry->seekBefore(key) : entry->seek(key));
      at = expected.lower_bound(key);
    } else {
      REQUIRE_OK(backward ? entry->previous() : entry->next());
      if (!backward) ++at;
    }
    if (backward) at = at == expected.begin() ? expected.end() : std::prev(at);
    REQUIRE(entry->valid() == (at != expected.end()));
    if (entry->valid()) REQUIRE((entry->key() == at->first && entry->value() == at->second));
  }
}

TEST_CASE("a read-only store has what its writer had, in every level, and keeps it") {
  const TempFolder folder;
  const auto writer = valueOf(detail::LevelDbStoreTesting::openWithSmallFiles(folder.path()));
  CHECK(valueOf(contentsOf(*open(folder.path(), kReadOnly))).empty());
  std::mt19937 random(1);
  Contents expected;
  std::vector<std::pair<std::shared_ptr<Store>, Contents>> readers;
  for (int write = 1; write <= 12'000; ++write) {
    // Some keys are the start of others.
    const std::string key = std::to_string(random() % 5000);
    const bool puts = random() % 4 != 0;
    puts ? void(expected[key] = noise(write, random() % 2000)) : void(expected.erase(key));
    REQUIRE_OK(writer->write({{key, puts ? std::optional(expected[key]) : std::nullopt}}));
    if (write % 3000 == 10) readers.emplace_back(open(folder.path(), kReadOnly), expected);
  }
  REQUIRE_OK(writer->compact("", "z"));
  readers.emplace_back(open(folder.path(), kReadOnly), expected);
  CHECK(valueOf(readers.back().first->approximateBytes("2", "3")) ==
        valueOf(writer->approximateBytes("2", "3")));
  writer->close();
  fs::remove_all(folder.path());
  for (const auto& [reader, contents] : readers) {
    CHECK(valueOf(contentsOf(*reader)) == contents);
    checkWalk(*reader->snapshot(), contents, random);
  }
}

TEST_CASE("a read-only store changes nothing, needs no permission to write, and leaves nothing") {
  // The second is a file system of its own.
  for (const fs::path& parent : {fs::temp_directory_path(), fs::path("/dev/shm")}) {
    const TempFolder folder(parent);
    writeTable(folder.path(), {{"a", "1"}});
    REQUIRE_OK(open(folder.path())->write({{"b", "2"}}));
    const Contents files = filesIn(folder.path());
    fs::permissions(folder.path(), static_cast<fs::perms>(0555));
    CHECK(runChild([&] {
            constexpr uid_t kNobody = 65534;
            // No file can be made or grow, so a reader that is killed has nothing to leave behind.
            const rlimit none{};
            if ((::geteuid() == 0 && ::setuid(kNobody) != 0) ||
                ::setrlimit(RLIMIT_FSIZE, &none) != 0)
              return false;
            const auto store = LevelDbStore::open(folder.path(), kReadOnly);
            return store.ok() && contentsOf(**store).value() == Contents{{"a", "1"}, {"b", "2"}};
          }) == 0);
    fs::permissions(folder.path(), fs::perms::owner_all);

    const auto store = open(folder.path(), kReadOnly);
    CHECK_ERROR(store->write({{"c", "3"}}), kFailedPrecondition, "read-only");
    CHECK_ERROR(store->compact("", "z"), kFailedPrecondition, "read-only");
    CHECK(filesIn(folder.path()) == files);
    const auto snapshot = store->snapshot();
    store->close();
    CHECK_ERROR(snapshot->get("b"), kFailedPrecondition, "closed");
    CHECK_ERROR(snapshot->iterator()->seek("b"), kFailedPrecondition, "closed");
  }
}

TEST_CASE("a read-only store reports a missing store and damage") {
  const TempFolder folder;
  CHECK_ERROR(LevelDbStore::open(folder.path(), kReadOnly), kNotFound, "empty");
  CHECK_ERROR(LevelDbStore::open(folder.path() / "no", kReadOnly), kNotFound, "missing");
  CHECK(filesIn(folder.path()).empty());
  writeTable(folder.path(), {{"a", noise(1)}});
  REQUIRE_OK(open(folder.path())->write({{"b", noise(2)}}));
  SUBCASE("in a table") { flipByteOf(folder.path(), noise(1)); }
  SUBCASE("in the log") { flipByteOf(folder.path(), noise(2)); }
  SUBCASE("a lost table") { fs::remove(fileHolding(folder.path(), noise(1))); }
  SUBCASE("a lost log") { fs::remove(fileHolding(folder.path(), noise(2))); }
  const auto store = LevelDbStore::open(folder.path(), kReadOnly);
  CHECK_ERROR(store.ok() ? contentsOf(**store).status() : store.status(), kDataLoss, "damaged");
}

}  // namespace
}  // namespace rangeline::testing::leveldb_read_only_test
