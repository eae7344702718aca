#include <absl/time/clock.h>
#include <doctest/doctest.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "mirror/ticks.hpp"
#include "support/forwarding_store.hpp"

namespace rangeline::testing::metrics_test {
namespace {

/// Long enough to hold a tick of the coarsest clock.
constexpr absl::Duration kPause = absl::Milliseconds(25);

std::size_t countOf(std::string_view part, const std::string& text) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

MIRROR_TEST_CASE("metrics count records, the tail, sealing and the journal") {
  const Ticks ticks = openTicks(fixture, kByTime);
  const std::vector<TickRecord> records = {{"a", Tick{1}, Origin{"t", 0, 0}},
                                           {"b", Tick{2}, Origin{"t", 0, 1}}};
  REQUIRE_OK(ticks.apply(records));
  REQUIRE_OK(ticks.apply(records));
  REQUIRE_OK(ticks.erase("a"));
  CHECK(!ticks.put(std::string(kMaxKeyBytes + 1, 'k'), {}).ok());
  const MirrorMetrics written = ticks.metrics();
  CHECK(written.mirror == "ticks");
  CHECK(written.recordsApplied == 3);
  CHECK(written.recordsSkipped == 2);
  CHECK(written.tailBytes == valueOf(ticks.stats()).tailBytes);
  if (written.tailBytes > 0) CHECK(written.journalBytes > 0);

  REQUIRE_OK(ticks.compact());
  fixture.store()->close();
  const MirrorMetrics sealed = ticks.metrics();
  CHECK(sealed.recordsApplied == 3);
  CHECK(sealed.sealSteps > 0);
  CHECK(sealed.tailBytes == 0);
  CHECK(sealed.journalBytes == 0);
}

TEST_CASE_TEMPLATE("metrics count the cache's hits and misses", Fixture, RANGELINE_STORES) {
  const Fixture fixture;
  const auto open = [&] { return valueOf(Ticks::open(fixture.store(), "ticks", kByTime)); };
  putAt(open(), "a", {1, 2, 3});
  REQUIRE_OK(open().compact());
  const Ticks ticks = open();
  CHECK(ticks.metrics().cacheBytes == 0);

  for (int n = 0; n < 3; ++n) CHECK(valueOf(ticks.get("a")).has_value());
  CHECK(ticks.metrics().cacheMisses == 1);
  CHECK(ticks.metrics().cacheHits == 2);

  const TickQuery history = TickQuery::withKey("a").over(kByTime);
  CHECK(rowsOf(ticks.query(history)) == "a@1 a@2 a@3");
  const MirrorMetrics cold = ticks.metrics();
  CHECK(cold.cacheMisses > 1);
  CHECK(cold.cacheBytes > 0);
  std::thread([&] { CHECK(rowsOf(ticks.query(history)) == "a@1 a@2 a@3"); }).join();
  CHECK(ticks.metrics().cacheMisses == cold.cacheMisses);
  CHECK(ticks.metrics().cacheHits > cold.cacheHits);
}

MIRROR_TEST_CASE("metrics follow open cursors, whichever thread opens or drops them") {
  const Ticks ticks = openTicks(fixture, kByTime);
  putAt(ticks, "a", {1});
  std::optional oldest = ticks.query(everyRow());
  absl::SleepFor(kPause);
  std::optional middle = ticks.query(everyKey());
  std::optional<Cursor<std::string, Tick>> newest;
  std::thread([&] { newest.emplace(ticks.query(everyRow())); }).join();
  CHECK(valueOf(ticks.count(everyRow())) == 1);
  CHECK(ticks.metrics().openCursors == 3);

  std::thread([&] { middle.reset(); }).join();
  CHECK(ticks.metrics().openCursors == 2);
  CHECK(ticks.metrics().oldestCursorAge > absl::ZeroDuration());
  oldest.reset();
  newest.reset();
  CHECK(ticks.metrics().openCursors == 0);
  CHECK(ticks.metrics().oldestCursorAge == absl::ZeroDuration());
}

class SlowStore final : public ForwardingStore {
  absl::Status commit(StoreBatch batch) override {
    absl::SleepFor(kPause);
    return inner()->write(std::move(batch));
  }
};

TEST_CASE("metrics show the time spent in a slow store") {
  const Ticks ticks = valueOf(Ticks::open(std::make_shared<SlowStore>(), "ticks"));
  putAt(ticks, "a", {1});
  const MirrorMetrics written = ticks.metrics();
  CHECK(written.writeStallTime > absl::ZeroDuration());
  CHECK(written.sealTime == absl::ZeroDuration());
  REQUIRE_OK(ticks.compact());
  CHECK(ticks.metrics().writeStallTime > written.writeStallTime);
  CHECK(ticks.metrics().sealTime > absl::ZeroDuration());
}

TEST_CASE("several mirrors' metrics make one Prometheus text") {
  const std::vector<MirrorMetrics> mirrors = {
      {.mirror = "a", .recordsApplied = 7, .sealTime = absl::Milliseconds(1500)},
      {.mirror = "ab", .recordsApplied = 8},
      {.mirror = "a", .recordsApplied = 9}};
  const std::string text = MirrorMetrics::toPrometheus(mirrors);
  CHECK(
      text.starts_with("# HELP rangeline_mirror_records_applied_total Puts and deletes committed.\n"
                       "# TYPE rangeline_mirror_records_applied_total counter\n"
                       "rangeline_mirror_records_applied_total{mirror=\"a\"} 7\n"
                       "rangeline_mirror_records_applied_total{mirror=\"ab\"} 8\n"
                       "rangeline_mirror_records_applied_total{mirror=\"a\",copy=\"2\"} 9\n"));
  CHECK(countOf("rangeline_mirror_seal_seconds_total{mirror=\"a\"} 1.5\n", text) == 1);
  CHECK(countOf("# TYPE rangeline_mirror_tail_bytes gauge\n", text) == 1);
  CHECK(countOf("\n", text) == countOf("# TYPE", text) * (2 + mirrors.size()));
}

TEST_CASE("a mirror's name stays text in a Prometheus label") {
  const auto labelOf = [](const std::string& name) {
    const std::string text = MirrorMetrics{.mirror = name}.toPrometheus();
    const std::size_t start = text.find('{') + 1;
    return text.substr(start, text.find("} 0\n") - start);
  };
  CHECK(labelOf("a\"b\\c") == R"(mirror="a\"b\\c")");
  CHECK(labelOf(std::string("a\n\0", 3)) == R"(mirror="a\\x0a\\x00")");
  CHECK(labelOf("é€😀") == "mirror=\"é€😀\"");
  // A stray byte, a sequence that is cut short, an overlong one and a surrogate.
  CHECK(labelOf("\xff\xe2\x82") == R"(mirror="\\xff\\xe2\\x82")");
  CHECK(labelOf("\xc0\xaf\xed\xa0\x80") == R"(mirror="\\xc0\\xaf\\xed\\xa0\\x80")");
}

}  // namespace
}  // namespace rangeline::testing::metrics_test
