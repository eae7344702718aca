#include "rangeline/engine/cache/page_cache.hpp"

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "rangeline/engine/cache/page_map.hpp"
#include "rangeline/engine/format/key_space.hpp"
#include "rangeline/engine/format/page.hpp"
#include "rangeline/engine/format/page_format.hpp"
#include "rangeline/engine/format/stored_index.hpp"
#include "rangeline/rows/edge.hpp"
#include "support/status.hpp"

namespace rangeline::detail::page_cache_test {
namespace {

constexpr std::size_t kBudget = std::size_t{1} << 20;
/// The `memoryBytes` of which the tail and the cache get about `kBudget`.
constexpr std::size_t kMemory = kBudget / 3 * 4;
const KeySpace kSpace(1, 3);

Fence at(std::uint64_t head) { return PlaceView{head, "", 1}; }

std::string storeKey(std::string_view key, const Fence& place = {}) {
  return std::string(EdgeBytes(kSpace.prefix(), {key, place}).view());
}

/// A page of one row, which has `text`.
PagePtr pageOf(std::string_view key, const Fence& low = {}, const Fence& high = {},
               std::string_view text = {}) {
  const StoredIndex index{{{}, kSpace}, 1, Merging::kByPlace, {}, SecondaryEntry::kKinds};
  Columns columns(index.kinds.size());
  columns[kRestColumn].holdBytes(text);
  const std::string bytes = PageEncoder().encode(index, key, low, {key, columns.data(), 0, 1});
  return testing::valueOf(Page::parse(index, storeKey(key, high), bytes));
}

/// What a seek from `from`, or else from the page's own key, finds.
FoundPage found(const PagePtr& page, std::string_view from = {}) {
  return FoundPage::bySeek(from.empty() ? page->storeKey() : kSpace.storeKey(from), page);
}

const Page* seek(const PageCache& cache, const std::string& target, std::uint64_t epoch) {
  const Page* page = nullptr;
  cache.find(target, epoch, 0, [&](const PageCache::Iterator& item) {
    page = item.value().use().page.get();
    return true;
  });
  return page;
}

/// The store key that a seek is known to find, whether or not the cache has the page.
std::optional<std::string> knownKey(const PageCache& cache, const std::string& target,
                                    std::uint64_t epoch) {
  std::optional<std::string> key;
  cache.find(target, epoch, 0, [&](const PageCache::Iterator& item) {
    key = item.key();
    return true;
  });
  return key;
}

TEST_CASE("the cache serves a reader only what was true in its epoch") {
  PageCache cache(kMemory, nullptr);
  const PagePtr same = pageOf("same");
  for (const PagePtr& page : {pageOf("changed"), pageOf("deleted"), same})
    cache.add(found(page), 0);
  const PagePtr changed = pageOf("changed");
  cache.advance(1, {{changed}, {storeKey("deleted")}});

  CHECK(seek(cache, storeKey("changed"), 1) == changed.get());
  CHECK(!knownKey(cache, storeKey("changed"), 0));
  CHECK(!knownKey(cache, storeKey("deleted"), 1));
  CHECK(seek(cache, storeKey("same"), 0) == same.get());
  CHECK(seek(cache, storeKey("same"), 1) == same.get());
}

TEST_CASE("a reader of an old epoch adds nothing to the cache") {
  PageCache cache(kMemory, nullptr);
  cache.advance(1, {});
  cache.add(found(pageOf("k")), 0);
  CHECK(!knownKey(cache, storeKey("k"), 1));
}

TEST_CASE("the cache finds a page by its fences, until sealing changes it") {
  PageCache cache(kMemory, nullptr);
  const PagePtr first = pageOf("k", {}, at(10));
  const PagePtr open = pageOf("k", at(20));
  cache.add(found(open), 0);
  cache.add(found(first), 0);
  CHECK(seek(cache, storeKey("k", at(10)), 0) == first.get());
  CHECK(seek(cache, storeKey("k", at(11)), 0) == nullptr);
  CHECK(seek(cache, storeKey("k", at(20)), 0) == nullptr);
  CHECK(seek(cache, storeKey("k", at(~std::uint64_t{0})), 0) == open.get());
  CHECK(seek(cache, storeKey("k"), 0) == open.get());

  const PagePtr cut = pageOf("k", at(20), at(30));
  const PagePtr rest = pageOf("k", at(30));
  cache.advance(1, {{cut, rest}, {}});
  CHECK(seek(cache, storeKey("k", at(25)), 1) == cut.get());
  CHECK(seek(cache, storeKey("k", at(25)), 0) == nullptr);
  CHECK(seek(cache, storeKey("k"), 1) == rest.get());
  CHECK(seek(cache, storeKey("k", at(10)), 0) == first.get());

  cache.advance(2, {{}, {storeKey("k", at(10))}});
  CHECK(seek(cache, storeKey("k", at(10)), 2) == nullptr);
}

TEST_CASE("the cache knows a gap between pages, and a new page divides it") {
  PageCache cache(kMemory, nullptr);
  const PagePtr last = pageOf("x");
  cache.add(found(last, "c"), 0);
  CHECK(seek(cache, storeKey("b"), 0) == nullptr);
  CHECK(seek(cache, storeKey("c"), 0) == last.get());

  const PagePtr middle = pageOf("m");
  cache.advance(1, {{middle}, {}});
  CHECK(seek(cache, storeKey("b"), 1) == nullptr);
  CHECK(seek(cache, storeKey("c"), 1) == middle.get());
  CHECK(seek(cache, storeKey("c"), 0) == nullptr);
  CHECK(seek(cache, storeKey("n"), 0) == last.get());
  CHECK(seek(cache, std::string(middle->limit()), 1) == last.get());

  // Nothing is known of what lies between these two.
  const PagePtr first = pageOf("a");
  cache.add(found(first), 1);
  CHECK(!knownKey(cache, std::string(first->limit()), 1));
}

TEST_CASE("a deleted page leaves its gap to the next, if nothing may lie between them") {
  PageCache cache(kMemory, nullptr);
  const PagePtr middle = pageOf("m");
  const PagePtr last = pageOf("x");
  cache.add(found(pageOf("d"), "c"), 0);
  cache.add(found(middle, "g"), 0);
  cache.add(FoundPage::bySeek(middle->limit(), last), 0);

  cache.advance(1, {{}, {storeKey("m")}});
  CHECK(seek(cache, storeKey("g"), 1) == last.get());
  CHECK(!knownKey(cache, storeKey("g"), 0));
  cache.advance(2, {{}, {storeKey("d")}});
  CHECK(!knownKey(cache, storeKey("c"), 2));
  CHECK(!knownKey(cache, storeKey("e"), 2));
}

TEST_CASE("the cache stays within its budget, and keeps what is in use") {
  PageCache cache(kMemory, nullptr);
  constexpr int kKeys = 5000;
  const auto name = [](int key) { return std::to_string(kKeys + key); };
  const auto heldBytes = [&] {
    std::size_t held = 0;
    for (int key = 0; key < 2 * kKeys; ++key) {
      if (const Page* page = seek(cache, storeKey(name(key)), 0)) held += page->memoryBytes();
    }
    return held;
  };
  const std::string text(1000, 'x');
  for (int key = 0; key < kKeys; ++key) cache.add(found(pageOf(name(key), {}, {}, text)), 0);
  CHECK(heldBytes() <= kBudget);
  CHECK(heldBytes() >= kBudget / 2);

  cache.add(found(pageOf("used", {}, {}, text)), 0);
  for (int key = kKeys; key < 2 * kKeys; ++key) {
    REQUIRE(seek(cache, storeKey("used"), 0) != nullptr);
    cache.add(found(pageOf(name(key), {}, {}, text)), 0);
  }
  CHECK(heldBytes() <= kBudget);
  CHECK(heldBytes() >= kBudget / 2);
}

TEST_CASE("pages give way to a growing tail, and then so do their store keys") {
  PageCache cache(kMemory, nullptr);
  const PagePtr page = pageOf("k", {}, {}, std::string(kBudget / 16, 'x'));
  cache.add(found(page, "c"), 0);
  const auto growTailTo = [&](std::size_t bytes) {
    cache.memory().noteTail(bytes);
    cache.fit();
  };
  growTailTo(kBudget / 2);
  CHECK(seek(cache, storeKey("k"), 0) == page.get());
  growTailTo(kBudget - kBudget / 32);
  CHECK(seek(cache, storeKey("k"), 0) == nullptr);
  CHECK(knownKey(cache, storeKey("c"), 0) == storeKey("k"));

  SUBCASE("a page that is read again keeps its gap") {
    growTailTo(0);
    cache.add(found(page), 0);
    CHECK(seek(cache, storeKey("c"), 0) == page.get());
  }
  growTailTo(2 * kBudget);
  CHECK(!knownKey(cache, storeKey("k"), 0));
  CHECK(cache.memory().own().cache.get() == 0);
}

TEST_CASE("what is too large for the cache still displaces what it replaces") {
  PageCache cache(kMemory, nullptr);
  cache.add(found(pageOf("k")), 0);
  cache.advance(1, {{pageOf("k", {}, {}, std::string(kBudget, 'x'))}, {}});
  CHECK(seek(cache, storeKey("k"), 1) == nullptr);
  CHECK(knownKey(cache, storeKey("k"), 1) == storeKey("k"));
}

TEST_CASE("the cache gives way to what a store holds for a large mirror, but not altogether") {
  PageCache cache(kMemory, nullptr);
  const std::size_t whole = cache.memory().own().cacheLimit();
  const auto lostTo = [&](std::size_t bytes) {
    cache.memory().noteStore(bytes);
    return whole - cache.memory().own().cacheLimit();
  };
  constexpr std::size_t kUsual = std::size_t{16} << 20;
  CHECK(lostTo(kUsual) == 0);
  CHECK(lostTo(kUsual + 1000) == 1000);
  CHECK(lostTo(100 * kUsual) == whole / 3);
}

}  // namespace
}  // namespace rangeline::detail::page_cache_test
