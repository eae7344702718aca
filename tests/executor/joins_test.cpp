#include <doctest/doctest.h>

#include <optional>
#include <string>
#include <utility>

#include "executor/service.hpp"

namespace rangeline::testing::joins_test {
namespace {

/// A service whose scores, a=1 and b=2, are joined to a mirror that holds a=0 and b=5.
template <class Fixture>
struct JoinService : Service<Fixture> {
  explicit JoinService(ExecutorOptions options = {}) : Service<Fixture>(std::move(options)) {
    REQUIRE_OK(earlier.apply({{"a", 0}, {"b", 5}}));
  }

  auto join(const Query& query = Query::withNoBounds(), const AsOfOptions<int>& rule = {},
            const QueryOptions& options = {}) const {
    return this->executor.asOfJoin(this->scores, query, this->history, earlier, this->history, rule,
                                   options);
  }

  Scores earlier = valueOf(Scores::open(this->fixture.store(), "earlier", this->history));
};

/// The rows that are left, as `a=1/0 b=2/none`.
std::string pairsOf(auto& result) {
  std::string text;
  for (const auto& row : valueOf(result.toVector())) {
    const auto& [left, right] = *row.value;
    text += fmt::format("{}{}={}/{}", text.empty() ? "" : " ", row.key, left,
                        right ? fmt::to_string(*right) : "none");
  }
  return text;
}

TEST_CASE_TEMPLATE("a guarded join is paged, listed and charged as a table pull", Fixture,
                   RANGELINE_STORES) {
  const JoinService<Fixture> service;
  auto first = valueOf(service.join(Query::withNoBounds().withLimit(1)));
  CHECK(service.executor.running().at(0).text.ends_with("joined as of to \"earlier\""));
  CHECK(pairsOf(first) == "a=1/0");
  CHECK(first.ending() == Ending::kLimit);
  const auto matchedBytes = service.metrics(QueryKind::kTablePull).bytes;

  auto rest = valueOf(service.join(Query::withNoBounds().after(first.token())));
  CHECK(pairsOf(rest) == "b=2/none");
  CHECK(rest.ending() == Ending::kComplete);
  // The second row has no right value, which in the first takes one byte.
  CHECK(service.metrics(QueryKind::kTablePull).bytes == 2 * matchedBytes - 1);

  auto forward = valueOf(service.join(Query::withNoBounds(), {.direction = Direction::kForward}));
  CHECK(pairsOf(forward) == "a=1/none b=2/5");
  CHECK(service.executor.running().empty());
}

TEST_CASE_TEMPLATE("a join obeys the switches, the limiters, a deadline and a cancellation",
                   Fixture, RANGELINE_STORES) {
  const JoinService<Fixture> service({.tableScans = false, .maxConcurrentPullQueries = 1});
  const Query one = Query::withKey("a");
  CHECK_ERROR(service.join(), kFailedPrecondition, "scan");
  CHECK_ERROR(service.join(one, {.tolerance = -1}), kInvalidArgument, "tolerance");
  CHECK_ERROR(service.join(one, {}, {.emit = Emit::kChanges}), kInvalidArgument, "leave emit");
  CHECK_ERROR(valueOf(service.join(one, {}, {.timeout = absl::ZeroDuration()})).toVector(),
              kDeadlineExceeded, "QueryOptions::timeout");

  auto held = valueOf(service.join(one));
  CHECK_ERROR(service.join(one), kResourceExhausted, "concurrency limiter");
  CHECK(service.executor.cancel(held.id()));
  CHECK_ERROR(held.poll(), kCancelled, "cancelled");
  CHECK_OK(service.join(one));
}

}  // namespace
}  // namespace rangeline::testing::joins_test
