#include "rangeline/engine/cache/sealed_cache.hpp"

#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/engine/format/chunk_encoder.hpp"
#include "support/status.hpp"

namespace rangeline::detail::sealed_cache_test {
namespace {

constexpr std::size_t kBudget = std::size_t{1} << 20;
/// The `memoryBytes` of which the tail and the cache get about `kBudget`.
constexpr std::size_t kMemory = kBudget / 3 * 4;
const KeySpace kSpace(1, 3);

Fence at(std::uint64_t head) { return PlaceView{head, "", 1}; }

std::string storeKey(std::string_view key, const Fence& place = {}) {
  std::string whole = kSpace.prefix();
  appendChunkKey(whole, key, place);
  return whole;
}

ChunkPtr chunkOf(std::string_view key, const Fence& low = {}, const Fence& high = {}) {
  const RowLayouts layouts({}, {{}});
  const std::string bytes =
      ChunkEncoder().encode({.keyBytes = key.size(), .low = low}, layouts.rowKinds(0, false), {});
  return testing::valueOf(Chunk::parse(storeKey(key, high), bytes, layouts, false));
}

FoundChunk found(const ChunkPtr& chunk, std::string_view gapFrom = {}) {
  return {chunk, gapFrom.empty() ? "" : kSpace.storeKey(gapFrom), chunk->memoryBytes()};
}

const Chunk* seek(const SealedCache& cache, const std::string& target, std::uint64_t epoch) {
  FoundChunk hit;
  std::vector<FoundChunk> ahead;
  return cache.chunks().find(target, epoch, 0, hit, 0, ahead) ? hit.chunk.get() : nullptr;
}

std::optional<std::string> latest(SealedCache& cache, std::string_view key, std::uint64_t epoch) {
  std::string entry;
  return cache.findLatest(key, epoch, entry) ? std::optional(entry) : std::nullopt;
}

TEST_CASE("the cache serves a reader only what was true in its epoch") {
  SealedCache cache(kMemory, nullptr, true);
  cache.addLatest("changed", 0, "old");
  cache.addLatest("deleted", 0, "old");
  cache.addLatest("same", 0, "old");
  cache.advance(1, {.latest = {{"changed", "new"}, {"deleted", ""}}});

  CHECK(latest(cache, "changed", 1) == "new");
  CHECK(latest(cache, "changed", 0) == std::nullopt);
  CHECK(latest(cache, "deleted", 1) == "");
  CHECK(latest(cache, "same", 0) == "old");
  CHECK(latest(cache, "same", 1) == "old");
}

TEST_CASE("a reader of an old epoch adds nothing to the cache") {
  SealedCache cache(kMemory, nullptr, true);
  cache.advance(1, {});
  cache.addLatest("k", 0, "stale");
  cache.addChunk(found(chunkOf("k")), 0);
  CHECK(latest(cache, "k", 1) == std::nullopt);
  CHECK(seek(cache, storeKey("k"), 1) == nullptr);
}

TEST_CASE("the cache finds a chunk by its fences, until sealing changes it") {
  SealedCache cache(kMemory, nullptr, true);
  const ChunkPtr first = chunkOf("k", {}, at(10));
  const ChunkPtr open = chunkOf("k", at(20));
  cache.addChunk(found(open), 0);
  cache.addChunk(found(first), 0);
  CHECK(seek(cache, storeKey("k", at(10)), 0) == first.get());
  CHECK(seek(cache, storeKey("k", at(11)), 0) == nullptr);
  CHECK(seek(cache, storeKey("k", at(20)), 0) == nullptr);
  CHECK(seek(cache, storeKey("k", at(~std::uint64_t{0})), 0) == open.get());
  CHECK(seek(cache, storeKey("k"), 0) == open.get());

  const ChunkPtr cut = chunkOf("k", at(20), at(30));
  const ChunkPtr rest = chunkOf("k", at(30));
  cache.advance(1, {.chunks = {{cut}, {rest}}});
  CHECK(seek(cache, storeKey("k", at(25)), 1) == cut.get());
  CHECK(seek(cache, storeKey("k", at(25)), 0) == nullptr);
  CHECK(seek(cache, storeKey("k"), 1) == rest.get());
  CHECK(seek(cache, storeKey("k", at(10)), 0) == first.get());

  cache.advance(2, {.chunks = {{{}, storeKey("k", at(10))}}});
  CHECK(seek(cache, storeKey("k", at(10)), 2) == nullptr);
}

TEST_CASE("the cache knows a gap between chunks, and a new chunk divides it") {
  SealedCache cache(kMemory, nullptr, true);
  const ChunkPtr last = chunkOf("x");
  cache.addChunk(found(last, "c"), 0);
  CHECK(seek(cache, storeKey("b"), 0) == nullptr);
  CHECK(seek(cache, storeKey("c"), 0) == last.get());

  const ChunkPtr middle = chunkOf("m");
  cache.advance(1, {.chunks = {{middle}}});
  CHECK(seek(cache, storeKey("b"), 1) == nullptr);
  CHECK(seek(cache, storeKey("c"), 1) == middle.get());
  CHECK(seek(cache, storeKey("c"), 0) == nullptr);
  CHECK(seek(cache, storeKey("n"), 0) == last.get());
  CHECK(cache.chunks().findBefore(kSpace.storeKey("x"), 1).get() == middle.get());
  CHECK(!cache.chunks().findBefore(kSpace.storeKey("x"), 0));

  // Nothing is known of what lies between these two.
  cache.addChunk(found(chunkOf("a")), 1);
  CHECK(!cache.chunks().findBefore(kSpace.storeKey("m"), 1));
}

TEST_CASE("the cache stays within its budget, and keeps what is in use") {
  SealedCache cache(kMemory, nullptr, true);
  const std::string entry(1000, 'x');
  constexpr int kKeys = 5000;
  const auto name = [](int key) { return std::to_string(kKeys + key); };
  const auto heldBytes = [&] {
    std::size_t held = 0;
    for (int key = 0; key < kKeys; ++key) {
      held += latest(cache, name(key), 0).value_or("").size();
      if (const Chunk* chunk = seek(cache, storeKey(name(key)), 0)) held += chunk->memoryBytes();
    }
    return held;
  };
  for (int key = 0; key < kKeys; ++key) cache.addChunk(found(chunkOf(name(key))), 0);
  CHECK(heldBytes() <= kBudget);
  CHECK(heldBytes() >= kBudget / 2);

  cache.addLatest("used", 0, entry);
  for (int key = 0; key < kKeys; ++key) {
    REQUIRE(latest(cache, "used", 0).has_value());
    cache.addLatest(name(key), 0, entry);
  }
  CHECK(heldBytes() <= kBudget);
  CHECK(heldBytes() >= kBudget / 2);
}

TEST_CASE("chunks give way to a growing tail") {
  SealedCache cache(kMemory, nullptr, true);
  cache.addChunk(found(chunkOf("k")), 0);
  cache.memory().noteTail(kBudget / 2);
  cache.fit();
  CHECK(seek(cache, storeKey("k"), 0) != nullptr);
  cache.memory().noteTail(2 * kBudget);
  cache.fit();
  CHECK(seek(cache, storeKey("k"), 0) == nullptr);
}

TEST_CASE("what is too large for the cache still displaces what it replaces") {
  SealedCache cache(kMemory, nullptr, true);
  const std::string huge(kBudget, 'x');
  cache.addLatest("k", 0, "old");
  cache.addChunk(found(chunkOf("k")), 0);
  cache.advance(1, {{{"k", huge}}, {{chunkOf("k", PlaceView{1, huge, 1})}}});
  CHECK(latest(cache, "k", 1) == std::nullopt);
  CHECK(seek(cache, storeKey("k"), 1) == nullptr);
}

}  // namespace
}  // namespace rangeline::detail::sealed_cache_test
