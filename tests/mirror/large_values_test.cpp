// Sealing where values are far larger than a usual page.

#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "mirror/ticks.hpp"
#include "rangeline/engine/format/key_space.hpp"
#include "rangeline/engine/format/schema.hpp"
#include "support/forwarding_store.hpp"
#include "support/old_formats.hpp"

namespace rangeline::testing::large_values_test {
namespace {

struct WeighingStore final : ForwardingStore {
  std::size_t largestBatchBytes = 0;

  absl::Status commit(StoreBatch batch) override {
    std::size_t bytes = 0;
    for (const StoreWrite& write : batch) bytes += write.value ? write.value->size() : 0;
    largestBatchBytes = std::max(largestBatchBytes, bytes);
    return inner()->write(std::move(batch));
  }
};

TEST_CASE("small rows that join large ones are sealed a few keys at a time") {
  constexpr int kKeys = 600;
  const auto store = std::make_shared<WeighingStore>();
  const auto ticks = valueOf(Mirror<int, Tick>::open(store, "ticks", kByTime));
  for (int key = 0; key < kKeys; ++key) REQUIRE_OK(ticks.put(key, {1, std::string(100'000, 'x')}));
  REQUIRE_OK(ticks.compact());
  for (int key = 0; key < kKeys; ++key) REQUIRE_OK(ticks.put(key, {2}));
  REQUIRE_OK(ticks.compact());

  CHECK(store->largestBatchBytes < std::size_t{20} << 20);
  CHECK(valueOf(ticks.count(RangeQuery<int, Tick>::withNoBounds().over(kByTime))) == 2 * kKeys);
  CHECK_OK(ticks.verify());
}

TEST_CASE("a large value of an older format, whose key ends as a page's does, can be overwritten") {
  using Texts = Mirror<int, std::string>;
  const std::shared_ptr<Store> store = InMemoryStore::create();
  const MirrorOptions options{.memoryBytes = 64 << 10};
  const std::string large(100'000, 'x');
  {
    const Texts texts = valueOf(Texts::open(store, "texts", options));
    REQUIRE_OK(texts.put(7, "seven"));
    REQUIRE_OK(texts.compact());
  }
  std::string key;
  std::string row;
  REQUIRE_OK(KeyCodec<int>::encode(1, key));
  REQUIRE_OK(ValueCodec<std::string>::encode(large, row));
  REQUIRE_OK(store->write(
      {{detail::KeySpace(1, detail::kPointPart).storeKey(key), oldPointEntry(0, 1, row)}}));

  const Texts texts = valueOf(Texts::open(store, "texts", options));
  CHECK((valueOf(texts.get(1)) == large));
  REQUIRE_OK(texts.put(1, "one"));
  REQUIRE_OK(texts.compact());
  CHECK(valueOf(texts.get(1)) == "one");
  CHECK_OK(texts.verify());
}

}  // namespace
}  // namespace rangeline::testing::large_values_test
