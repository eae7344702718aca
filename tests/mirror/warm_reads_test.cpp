// Reads leave pages and the gaps between them behind for the next. None may change an answer.

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mirror/ticks.hpp"
#include "support/counting_store.hpp"

namespace rangeline::testing::warm_reads_test {

/// A number with a codec of its own, which counts those that it decodes.
template <int kKind>
struct Counted {
  static std::string name() { return "counted"; }
  static int version() { return 1; }
  static absl::Status encode(const Counted& counted, std::string& out) {
    out += std::to_string(counted.number);
    return absl::OkStatus();
  }
  static absl::StatusOr<Counted> decode(std::string_view bytes) {
    ++decoded;
    return Counted{std::stoi(std::string(bytes))};
  }
  friend auto operator<=>(const Counted&, const Counted&) = default;

  static inline int decoded = 0;
  int number = 0;
};
using CountedKey = Counted<0>;
using CountedValue = Counted<1>;

}  // namespace rangeline::testing::warm_reads_test

template <>
struct rangeline::KeyCodec<rangeline::testing::warm_reads_test::CountedKey>
    : rangeline::testing::warm_reads_test::CountedKey {};

namespace rangeline::testing::warm_reads_test {
namespace {

/// A whole cache, and a key is sealed whenever its tail has 4 rows.
Ticks openWarm() {
  return valueOf(
      Ticks::open(InMemoryStore::create(), "ticks", MirrorOptions{.chunkRows = 2}, kByTime));
}

TEST_CASE("a walk sees the keys that sealing adds and removes, and a snapshot does not") {
  const Ticks ticks = openWarm();
  const auto lastRows = [](const Reader<std::string, Tick>& reader) {
    const std::string rows = rowsOf(reader.query(everyRow().withLastPerKey(1)));
    CHECK(rowsOf(reader.query(everyRow().withLastPerKey(1))) == rows);
    return rows;
  };
  for (const char* key : {"B", "D", "F"}) putAt(ticks, key, {1, 2, 3, 4});
  CHECK(lastRows(ticks) == "B@4 D@4 F@4");
  const TickQuery inner = TickQuery::withRange(exclusive("B"), "F").asOf(kByTime, 2);
  CHECK(rowsOf(ticks.query(inner)) == "D@2 F@2");
  CHECK(rowsOf(ticks.query(inner.withDescendingKeys())) == "F@2 D@2");
  CHECK(rowsOf(ticks.query(TickQuery::withUpperBound("A").over(kByTime).withDescendingKeys()))
            .empty());

  const auto before = ticks.snapshot();
  putAt(ticks, "C", {5, 6, 7, 8});
  CHECK(lastRows(before) == "B@4 D@4 F@4");
  CHECK(lastRows(ticks) == "B@4 C@8 D@4 F@4");
  const auto between = ticks.snapshot();
  CHECK(valueOf(ticks.eraseAll(TickQuery::withKey("D").over(kByTime))) == 4);
  CHECK(lastRows(ticks) == "B@4 C@8 F@4");
  CHECK(lastRows(between) == "B@4 C@8 D@4 F@4");
  CHECK(lastRows(before) == "B@4 D@4 F@4");
}

TEST_CASE("late rows keep their place on a second read") {
  const Ticks ticks = openWarm();
  putAt(ticks, "A", {10, 20, 30, 40, 50, 40, 35});
  const TickQuery newest = everyRow().withDescendingRange();
  for (int pass = 0; pass < 2; ++pass) {
    CHECK(rowsOf(ticks.query(newest)) == "A@50 A@40 A@40 A@35 A@30 A@20 A@10");
    CHECK(rowsOf(ticks.query(everyKey().over(kByTime, 40, 50))) == "A@40 A@40 A@50");
  }
}

TEST_CASE("the newest rows need no page on a second read") {
  const Ticks ticks = openWarm();
  putAt(ticks, "B", {10, 20, 30, 40, 50, 60});
  const TickQuery ofB = TickQuery::withKey("B").over(kByTime).withDescendingRange().withLimit(1);
  CHECK(rowsOf(ticks.query(ofB)) == "B@60");
  Cursor<std::string, Tick> last = ticks.query(ofB);
  CHECK(valueOf(last.toVector()).at(0).value.time == 60);
  CHECK(last.stats().chunksRead == 0);
}

TEST_CASE("a read down through several leaves of one key stops above its sealed rows") {
  const Ticks ticks = valueOf(Ticks::open(InMemoryStore::create(), "ticks", kByTime));
  putAt(ticks, "A", {1, 2, 3});
  REQUIRE_OK(ticks.compact());
  for (std::int64_t n = 0; n < 600; ++n) putAt(ticks, "A", {100 + n * 371 % 600});
  for (int pass = 0; pass < 3; ++pass) {
    const TickQuery down = TickQuery::withKey("A").over(kByTime, 50, 1000).withDescendingRange();
    CHECK(valueOf(ticks.query(down).toVector()).size() == 600);
  }
  CHECK(valueOf(ticks.query(everyRow().withDescendingRange()).toVector()).size() == 603);
}

TEST_CASE("a snapshot that sealing has passed reads few pages for a get") {
  const auto store = std::make_shared<CountingStore>();
  const auto open = [&] { return valueOf(Mirror<int, Tick>::open(store, "ticks")); };
  {
    const auto filled = open();
    for (int key = 0; key < 5000; ++key) putAt(filled, key, {key});
    REQUIRE_OK(filled.compact());
  }
  const auto ticks = open();
  const auto before = ticks.snapshot();
  putAt(ticks, 4999, {0});
  REQUIRE_OK(ticks.compact());
  store->take();
  CHECK(valueOf(before.get(0)).has_value());
  CHECK(store->take().moves <= 2);
}

TEST_CASE("a sum of reals is the same, to the last bit, on a first read and a second") {
  const Ticks ticks = valueOf(Ticks::open(InMemoryStore::create(), "ticks", kByTime));
  putAt(ticks, "A", {5});
  REQUIRE_OK(ticks.compact());
  REQUIRE_OK(
      ticks.apply({{"A", Tick{5, "", 0.1}}, {"A", Tick{6, "", 0.2}}, {"A", Tick{7, "", 0.3}}}));
  const TickQuery newest = everyRow().withDescendingRange().withLimit(10);
  const double first = valueOf(ticks.aggregate(newest, &Tick::price)).sum();
  CHECK(first == doctest::Approx(0.6));
  CHECK(valueOf(ticks.aggregate(newest, &Tick::price)).sum() == first);
}

TEST_CASE("a tail's totals follow late rows, replacements and purges") {
  for (const bool replaces : {false, true}) {
    CAPTURE(replaces);
    const auto byTime = (replaces ? kByTime.withReplacement() : kByTime).withPurgeOnDelete();
    const Ticks ticks = valueOf(Ticks::open(InMemoryStore::create(), "ticks", byTime));
    for (std::int64_t n = 0; n < 200; ++n) {
      CAPTURE(n);
      const std::int64_t time = n % 29 == 28 ? n - 25 : n;
      REQUIRE_OK(
          ticks.put("A", {time, "name", 0, n % 3 == 0 ? std::nullopt : std::optional(n * n)}));
      if (n == 50) REQUIRE_OK(ticks.compact());
      if (n == 100) REQUIRE_OK(ticks.erase("A"));
      const auto stored = valueOf(ticks.aggregate(everyRow(), &Tick::volume));
      // A callable and a limit each make it read every row.
      const auto read = valueOf(
          ticks.aggregate(everyRow().withLimit(999), [](const Tick& tick) { return tick.volume; }));
      REQUIRE(stored.count() == read.count());
      REQUIRE(stored.sum() == read.sum());
      REQUIRE(stored.max() == read.max());
      REQUIRE(stored.first() == read.first());
      REQUIRE(stored.last() == read.last());
    }
  }
}

enum class Side : std::uint8_t { kBuy, kSell };

/// Owns no memory, so a cursor decodes many at once.
struct Fill {
  std::int64_t time = 0;
  std::optional<float> fee;
  std::pair<double, std::int8_t> level;
  Side side = Side::kBuy;
  double ratio = 0;

  friend bool operator==(const Fill&, const Fill&) = default;
};
RANGELINE_FIELDS(Fill, time, fee, level, side, ratio);

TEST_CASE("rows decoded in blocks are whole, and a page may end inside a block") {
  const RangeIndexProcessor byTime("by_time", &Fill::time);
  const auto fills = valueOf(Mirror<int, Fill>::open(InMemoryStore::create(), "fills",
                                                     MirrorOptions{.chunkRows = 50}, byTime));
  std::vector<Fill> written;
  for (int n = 0; n < 170; ++n) {
    written.push_back({n,
                       n % 3 == 0 ? std::nullopt : std::optional(static_cast<float>(n) / 4),
                       {n / 100.0, static_cast<std::int8_t>(-n / 2)},
                       n % 2 == 0 ? Side::kBuy : Side::kSell,
                       n / 7.0});
    REQUIRE_OK(fills.put(7, written.back()));
  }
  const auto ascending = RangeQuery<int, Fill>::withKey(7).over(byTime);
  for (const auto& query : {ascending, ascending.withDescendingRange()}) {
    std::vector<Fill> read;
    std::optional<std::string> token;
    do {
      auto page = fills.query(query.after(token));
      for (const auto& [key, fill] : page) {
        REQUIRE(key == 7);
        read.push_back(fill);
        if (read.size() % 41 == 0) break;
      }
      token = page.pageToken();
    } while (token);
    CHECK(read == written);
    std::ranges::reverse(written);
  }
}

TEST_CASE("keys are not decoded again and again where values are decoded singly") {
  constexpr int kRows = 1000;
  const auto counted = valueOf(Mirror<CountedKey, CountedValue>::open(
      InMemoryStore::create(), "counted", useValueCodec(CountedValue())));
  for (int n = kRows; n < 2 * kRows; ++n) REQUIRE_OK(counted.put({n}, {-n}));
  CountedKey::decoded = CountedValue::decoded = 0;
  int next = kRows;
  for (const auto& [key, value] :
       counted.query(RangeQuery<CountedKey, CountedValue>::withNoBounds())) {
    REQUIRE(key.number == next++);
    REQUIRE(value.number == -key.number);
  }
  CHECK(CountedValue::decoded == kRows);
  CHECK(CountedKey::decoded < kRows + 100);
}

}  // namespace
}  // namespace rangeline::testing::warm_reads_test
