// What sealing reads of the pages of current values, and what it leaves in the store.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mirror/release_contents.hpp"
#include "mirror/release_script.hpp"
#include "mirror/ticks.hpp"
#include "rangeline/engine/catalog/catalog.hpp"
#include "rangeline/engine/format/key_space.hpp"
#include "rangeline/engine/format/page_format.hpp"
#include "rangeline/engine/format/table_format.hpp"
#include "rangeline/scan/page_token.hpp"
#include "store/contents.hpp"
#include "support/counting_store.hpp"
#include "support/noise.hpp"

namespace rangeline::testing::pages_test {
namespace {

std::string keyAt(std::size_t number) { return fmt::format("key{:05}", number); }

struct Entries {
  std::size_t pages = 0;
  std::size_t old = 0;
};

/// Counts what the store has of a mirror's point index and secondary indexes.
Entries entriesOf(const Store& store, const std::string& mirror) {
  const detail::Schema schema = valueOf(detail::readSchema(*store.snapshot(), mirror)).value();
  const detail::TableFormat table(schema, schema.spec(), 1);
  Entries entries;
  for (const auto& [key, value] : valueOf(contentsOf(store))) {
    for (const detail::StoredIndex& index : table.indexes) {
      if (index.isHistory() || !key.starts_with(index.space.prefix())) continue;
      ++(value.starts_with(detail::PageHeader::kMagic) ? entries.pages : entries.old);
    }
  }
  return entries;
}

TEST_CASE("overwriting a large value that has left the cache does not read the old one") {
  constexpr std::size_t kValueBytes = std::size_t{100} << 10;
  constexpr std::size_t kKeys = 40;
  const auto store = std::make_shared<CountingStore>();
  const Ticks ticks = valueOf(Ticks::open(store, "ticks", MirrorOptions{.memoryBytes = 1 << 20}));
  for (std::size_t key = 0; key < kKeys; ++key)
    REQUIRE_OK(ticks.put(keyAt(key), {0, noiseOf(key, kValueBytes)}));
  REQUIRE_OK(ticks.compact());
  REQUIRE(ticks.metrics().cacheBytes < kKeys / 4 * kValueBytes);
  REQUIRE(entriesOf(*store, "ticks").pages == kKeys);

  store->take();
  for (std::size_t key = 0; key < kKeys; ++key)
    REQUIRE_OK(ticks.put(keyAt(key), {0, noiseOf(kKeys + key, kValueBytes)}));
  REQUIRE(ticks.metrics().tailBytes < kKeys / 4 * kValueBytes);
  CHECK(store->take().bytesRead < kValueBytes);

  for (std::size_t key = 0; key < kKeys; ++key)
    CHECK((nameAt(ticks, keyAt(key)) == noiseOf(kKeys + key, kValueBytes)));
  CHECK(store->take().bytesRead > kKeys / 2 * kValueBytes);
  CHECK_OK(ticks.verify());
}

TEST_CASE("a purged key is in no store key and no page, wherever in a page it lay") {
  const auto store = InMemoryStore::create();
  const Ticks ticks = valueOf(Ticks::open(store, "ticks", kByTime, kByName));
  constexpr std::size_t kKeys = 600;
  for (std::size_t key = 0; key < kKeys; ++key) REQUIRE_OK(ticks.put(keyAt(key), {1, "name"}));
  REQUIRE_OK(ticks.compact());

  // The keys that pages are stored under, and those that follow them.
  std::vector<std::string> purged{keyAt(0), keyAt(7)};
  for (const auto& [storeKey, value] : valueOf(contentsOf(*store))) {
    const std::size_t at = storeKey.find("key0");
    if (at == std::string::npos) continue;
    const std::size_t number = std::stoul(storeKey.substr(at + 3, 5));
    purged.insert(purged.end(), {keyAt(number), keyAt(number + 1)});
  }
  REQUIRE(purged.size() > 2 + 2 * 3 * 2);
  REQUIRE_OK(ticks.purge(purged));
  REQUIRE_OK(ticks.compact());

  for (const auto& [storeKey, value] : valueOf(contentsOf(*store))) {
    for (const std::string& key : purged) {
      CHECK(storeKey.find(key) == std::string::npos);
      CHECK(value.find(key) == std::string::npos);
    }
  }
  CHECK(valueOf(ticks.count(everyKey())) >= kKeys - purged.size());
  CHECK_OK(ticks.verify());
}

TEST_CASE("keys that are sealed a few at a time do not leave a page for each step") {
  constexpr std::size_t kKeys = 1500;
  for (const bool ascends : {true, false}) {
    CAPTURE(ascends);
    const auto store = InMemoryStore::create();
    const Ticks ticks = valueOf(Ticks::open(store, "ticks", kByName));
    for (std::size_t n = 1; n <= kKeys; ++n) {
      const std::string key = keyAt(ascends ? n : kKeys - n);
      REQUIRE_OK(ticks.put(key, {1, key}));
      if (n % 5 == 0) REQUIRE_OK(ticks.compact());
    }
    CHECK(entriesOf(*store, "ticks").pages <= 2 * kKeys / 64);
    CHECK(valueOf(ticks.count(everyKey())) == kKeys);
    CHECK_OK(ticks.verify());
  }
}

TEST_CASE("compact leaves no current value or secondary entry in an older format") {
  const TempFolder folder;
  release::copyStoreTo(folder.path());
  const auto store = valueOf(LevelDbStore::open(folder.path()));
  const auto countAll = [&] {
    Entries all;
    for (const std::string& mirror : valueOf(listMirrors(store))) {
      const Entries entries = entriesOf(*store, mirror);
      all = {all.pages + entries.pages, all.old + entries.old};
    }
    return all;
  };
  const release::Mirrors mirrors(store, release::kRoomy);
  const Entries before = countAll();
  REQUIRE(before.pages == 0);
  REQUIRE(before.old > 1000);

  REQUIRE_OK(mirrors.compact());
  const Entries after = countAll();
  CHECK(after.old == 0);
  CHECK(after.pages < before.old / 4);
}

TEST_CASE("a forged token whose key leads into a chain of pages resumes at the next key") {
  const Ticks ticks = valueOf(
      Ticks::open(InMemoryStore::create(), "ticks", MirrorOptions{.chunkRows = 2}, kByTime));
  putAt(ticks, "a", {1, 2, 3, 4, 5, 6, 7, 8});
  putAt(ticks, "b", {1});
  REQUIRE_OK(ticks.compact());
  const TickQuery query = everyKey().over(kByTime, 1, 8);
  const std::uint64_t owner = detail::pageOwner("ticks", detail::partsOfQuery(query).shape);
  const detail::Mark mark{std::string("a\0\1\0", 4), {}};
  CHECK(rowsOf(ticks.query(query.after(detail::encodePageToken(owner, mark)))) == "b@1");
}

}  // namespace
}  // namespace rangeline::testing::pages_test
