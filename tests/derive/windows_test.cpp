#include <doctest/doctest.h>

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "derive/folds.hpp"
#include "support/forwarding_store.hpp"

namespace rangeline::testing::windows_test {
namespace {

/// A mirror of ticks that is folded into `counts`.
struct Folded {
  Folded(const MirrorFixture& fixture, const Windows& windows,
         const RangeIndexProcessor<Tick, std::int64_t>& index = kByTime)
      : counts(valueOf(WindowCounts::open(fixture.store(), "counts", fixture.options()))),
        ticks(openTicks(fixture, index, countInto(counts, windows))) {}

  /// The windows after a tick at each of these times.
  std::string after(const std::vector<std::int64_t>& times) const {
    putAt(ticks, "k", times);
    return windowsOf(counts);
  }

  WindowCounts counts;
  Ticks ticks;
};

MIRROR_TEST_CASE("a row joins every hopping window that holds it, also below zero") {
  const Folded folded(fixture, Windows::hopping(12, 5));
  CHECK(folded.after({21}) == "10,22=1 15,27=1 20,32=1");
  REQUIRE_OK(folded.ticks.purge({"k"}));
  CHECK(folded.after({-3}) == "-10,2=1 -5,7=1");
}

MIRROR_TEST_CASE("a window closes once its grace is over, and stays closed after reopening") {
  const Windows windows = Windows::tumbling(2).withGrace(1);
  {
    const Folded folded(fixture, windows);
    CHECK(folded.after({0, 1, 2, 1, 0, 5, 0}) == "0,2=4 2,4=1 4,6=1");
    CHECK(folded.ticks.metrics().rowsDroppedAsLate == 1);
  }
  fixture.reopen();
  const Folded folded(fixture, windows);
  CHECK(valueOf(folded.ticks.retract("k", {2}, kByTime)));
  CHECK(folded.after({3, 4}) == "0,2=4 2,4=1 4,6=2");
}

MIRROR_TEST_CASE("a row joins two sessions, and its retraction splits them") {
  const Folded folded(fixture, Windows::sessions(5));
  CHECK(folded.after({0, 10}) == "0,0=1 10,10=1");
  CHECK(folded.after({5}) == "0,10=3");
  CHECK(valueOf(folded.ticks.retract("k", {5}, kByTime)));
  CHECK(folded.after({}) == "0,0=1 10,10=1");
}

/// Counts the iterators that are opened on it.
class WalkedStore final : public ForwardingStore {
 public:
  std::shared_ptr<const StoreSnapshot> snapshot() const override {
    return std::make_shared<Snapshot>(inner()->snapshot(), walks_);
  }
  int walks() const { return walks_; }

 private:
  struct Snapshot final : StoreSnapshot {
    Snapshot(std::shared_ptr<const StoreSnapshot> of, int& counter)
        : inner(std::move(of)), walks(&counter) {}

    absl::StatusOr<std::optional<std::string>> get(std::string_view key) const override {
      return inner->get(key);
    }
    std::unique_ptr<StoreIterator> iterator() const override {
      ++*walks;
      return inner->iterator();
    }

    std::shared_ptr<const StoreSnapshot> inner;
    int* walks;
  };

  mutable int walks_ = 0;
};

TEST_CASE("rows in order find their sessions without a walk over the deleted ones") {
  const auto store = std::make_shared<WalkedStore>();
  const WindowCounts counts = valueOf(WindowCounts::open(store, "counts"));
  const Ticks ticks =
      valueOf(Ticks::open(store, "ticks", kByTime, countInto(counts, Windows::sessions(5))));
  const int before = store->walks();
  putAt(ticks, "k", {0, 5, 7, 20, 21});
  CHECK(store->walks() == before);
  CHECK(windowsOf(counts) == "0,7=3 20,21=2");
}

MIRROR_TEST_CASE("a row joins an older session once the newest is erased") {
  const Folded folded(fixture, Windows::sessions(5));
  CHECK(folded.after({0, 10}) == "0,0=1 10,10=1");
  REQUIRE_OK(folded.counts.erase({"k", 10, 10}));
  CHECK(folded.after({5, 10}) == "0,10=3");
}

MIRROR_TEST_CASE("a purge leaves no trace of a key that had sessions") {
  const Folded folded(fixture, Windows::sessions(5));
  putAt(folded.ticks, "secret", {0, 1, 10});
  REQUIRE_OK(folded.ticks.purge({"secret"}));
  REQUIRE_OK(folded.ticks.compact());
  REQUIRE_OK(folded.counts.compact());
  const auto stored = fixture.store()->snapshot();
  const auto entry = stored->iterator();
  std::string bytes;
  REQUIRE_OK(entry->seek(""));
  while (entry->valid()) {
    bytes.append(entry->key()).append(entry->value());
    REQUIRE_OK(entry->next());
  }
  CHECK(bytes.find("secret") == std::string::npos);
}

MIRROR_TEST_CASE("a correction folds its window again, unless that lies below the cutoff") {
  const auto versioned = kByTime.versioned();
  const Folded folded(fixture, Windows::tumbling(10), versioned);
  CHECK(folded.after({1, 7, 12, 21, 21}) == "0,10=2 10,20=1 20,30=1");
  REQUIRE_OK(folded.ticks.trim(versioned, 10));
  REQUIRE_OK(folded.ticks.put("k", {.time = 7, .volume = 50}));
  REQUIRE_OK(folded.ticks.put("k", {.time = 12, .volume = 50}));
  REQUIRE_OK(folded.ticks.eraseAt("k", versioned, 21));
  CHECK(folded.after({8}) == "0,10=2 10,20=50");
  CHECK(folded.ticks.metrics().rowsDroppedAsLate == 2);
  CHECK_ERROR(folded.ticks.eraseAll(everyKey().over(kByTime, 12, 12)), kFailedPrecondition,
              "retract");
  REQUIRE_OK(folded.ticks.clear());
  CHECK(folded.after({}) == "");
}

MIRROR_TEST_CASE("a target changes once in its source's commit, and has its offsets") {
  const Folded folded(fixture, Windows::tumbling(10));
  auto changes = valueOf(subscribe(folded.counts, WindowQuery::withNoBounds()));
  for (int replay = 0; replay < 2; ++replay) {
    REQUIRE_OK(folded.ticks.apply(
        {{"k", Tick{1}, Origin{"ticks", 0, 0}}, {"k", Tick{2}, Origin{"ticks", 0, 1}}}));
  }
  CHECK(valueOf(changes.poll())->value == 2);
  CHECK(!valueOf(changes.poll()));
  CHECK_OK(
      folded.counts.count(WindowQuery::withNoBounds().withPositionBound(folded.ticks.position())));

  CHECK_ERROR(folded.counts.put({"k", 0, 10}, 7), kFailedPrecondition, "target of a fold");
  Batch batch;
  batch.put(folded.ticks, "k", {3}).put(folded.ticks, "k", {13}).erase(folded.counts, {"k", 0, 10});
  REQUIRE_OK(batch.commit());
  CHECK(folded.after({}) == "10,20=1");
  CHECK_OK(folded.ticks.verify());
}

MIRROR_TEST_CASE("a fold that throws leaves no trace") {
  const auto counts = valueOf(WindowCounts::open(fixture.store(), "counts"));
  const Ticks ticks = openTicks(fixture, kByTime,
                                foldInto(counts, kByTime, Windows::tumbling(10).withGrace(0),
                                         [](std::int64_t& count, const Tick& tick) {
                                           ++count;
                                           if (tick.name == "bad") throw std::runtime_error("bad");
                                         }));
  const auto apply = [&] { return ticks.apply({{"k", Tick{1}}, {"k", Tick{99, "bad"}}}); };
  CHECK_THROWS_AS(apply().IgnoreError(), std::runtime_error);
  putAt(ticks, "k", {2});
  CHECK(windowsOf(counts) == "0,10=1");
  CHECK(rowsOf(ticks.query(everyRow())) == "k@2");
}

/// The windows of some rows, on an index of any type.
template <class R>
std::vector<std::pair<R, R>> spansOf(const Windows& windows, const std::vector<R>& times) {
  using Key = std::tuple<int, R, R>;
  const auto store = InMemoryStore::create();
  const RangeIndexProcessor byTime("by_time", [](const R& time) { return time; });
  const auto counts = valueOf(Mirror<Key, int>::open(store, "counts"));
  const auto rows = valueOf(Mirror<int, R>::open(
      store, "rows", byTime, foldInto(counts, byTime, windows, [](int& n, const R&) { ++n; })));
  for (const R& time : times) REQUIRE_OK(rows.put(0, time));
  std::vector<std::pair<R, R>> spans;
  for (const auto& [key, count] : counts.query(RangeQuery<Key, int>::withNoBounds()))
    spans.emplace_back(std::get<1>(key), std::get<2>(key));
  return spans;
}

TEST_CASE("windows over times follow the calendar") {
  absl::TimeZone london;
  REQUIRE(absl::LoadTimeZone("Europe/London", &london));
  const absl::Time start = absl::FromCivil(absl::CivilDay(2021, 10, 31), london);
  CHECK(spansOf(Windows::tumbling(Buckets::days(london)), std::vector{start + absl::Hours(24)}) ==
        std::vector{std::pair(start, start + absl::Hours(25))});
  const absl::Duration minute = absl::Minutes(1);
  CHECK(spansOf(Windows::hopping(2 * minute, minute), std::vector{start}) ==
        std::vector{std::pair(start - minute, start + minute), {start, start + 2 * minute}});
  CHECK(spansOf(Windows::hopping(2 * minute, minute), std::vector{absl::InfiniteFuture()}).size() ==
        1);
}

TEST_CASE("windows over reals cross zero") {
  CHECK(spansOf(Windows::hopping(1.0, 0.5), std::vector{0.0}) ==
        std::vector{std::pair(-0.5, 0.5), {0.0, 1.0}});
  CHECK(spansOf(Windows::tumbling(0.5), std::vector{-0.25}) == std::vector{std::pair(-0.5, 0.0)});
}

MIRROR_TEST_CASE("a window stops at the ends of its type") {
  using Limits = std::numeric_limits<std::int64_t>;
  const Folded folded(fixture, Windows::hopping(4, 2));
  CHECK(folded.after({Limits::min(), Limits::max()}) ==
        fmt::format("{0},{1}=1 {2},{4}=1 {3},{4}=1", Limits::min(), Limits::min() + 4,
                    Limits::max() - 3, Limits::max() - 1, Limits::max()));
}

MIRROR_TEST_CASE("a hopping window that the least value cuts keeps its end") {
  const std::int64_t least = std::numeric_limits<std::int64_t>::min();  // 2 above a multiple of 5
  const Folded folded(fixture, Windows::hopping(10, 5));
  CHECK(folded.after({least, least + 8}) == fmt::format("{},{}=1 {},{}=1 {},{}=1", least, least + 8,
                                                        least + 3, least + 13, least + 8,
                                                        least + 18));
}

MIRROR_TEST_CASE("a batch may erase a window at an offset between those of its source") {
  const Folded folded(fixture, Windows::tumbling(10));
  REQUIRE_OK(folded.ticks.put("k", {1}));
  Batch batch;
  batch.add(folded.ticks, {"k", Tick{11}, Origin{"ticks", 0, 3}})
      .add(folded.counts, {{"k", 0, 10}, std::nullopt, Origin{"ticks", 0, 4}})
      .add(folded.ticks, {"k", Tick{12}, Origin{"ticks", 0, 5}});
  REQUIRE_OK(batch.commit());
  CHECK(windowsOf(folded.counts) == "10,20=2");
  CHECK(folded.counts.position().offset("ticks", 0) == 5);
}

}  // namespace
}  // namespace rangeline::testing::windows_test
