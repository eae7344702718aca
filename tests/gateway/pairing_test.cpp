// What keeps two tiers one history, and a gateway from a peer that it cannot understand.

#include <doctest/doctest.h>

#include <future>
#include <optional>
#include <vector>

#include "gateway/cluster.hpp"
#include "gateway/tiers.hpp"
#include "rangeline/gateway/detail/protocol/task_bytes.hpp"

namespace rangeline::testing::pairing_test {
namespace {

using tiers::byTime;
using tiers::Pair;

TEST_CASE("all handles on a pair of tiers share its boundary") {
  const tiers::Stores stores;
  const auto rowsFrom30 = [](const tiers::Database& database) {
    return database.notes(tiers::history().over(byTime(), 30, std::nullopt)).size();
  };
  {
    const tiers::Database database(stores);
    for (int time = 0; time < 100; ++time)
      REQUIRE_OK(database.realTime.apply({tiers::row(1, time, "")}));
    REQUIRE_OK(valueOf(Pair::open(database.realTime, database.historical, byTime())).rollOver(80));
    CHECK(rowsFrom30(database) == 70);
    REQUIRE_OK(database.tiers.rollOver(20));
    CHECK(database.tiers.boundary() == 80);
  }
  CHECK(rowsFrom30(tiers::Database(stores)) == 70);
}

TEST_CASE("a historical tier refuses values, also once it is opened alone") {
  const tiers::Stores stores;
  CHECK_ERROR(tiers::Database(stores).historical.apply({tiers::row(1, 1, "")}), kFailedPrecondition,
              "historical tier");
  CHECK_ERROR(tiers::openMirror(stores.historical).apply({tiers::row(1, 1, "")}),
              kFailedPrecondition, "historical tier");
}

TEST_CASE("of a pairing and a write that rules it out, exactly one succeeds") {
  for (int round = 0; round < 200; ++round) {
    const tiers::Stores stores;
    const auto realTime = tiers::openMirror(stores.realTime);
    const auto historical = tiers::openMirror(stores.historical);
    auto written = std::async(std::launch::async, [&] {
      return round % 2 == 0 ? realTime.trim(byTime(), 5) : historical.apply({tiers::row(1, 1, "")});
    });
    const bool isPaired = Pair::open(realTime, historical, byTime()).ok();
    REQUIRE(written.get().ok() != isPaired);
  }
}

TEST_CASE("a request of another protocol is refused by name") {
  for (const int earlier : {6, 10}) {
    CHECK_ERROR(PortionRequest::decode(detail::wrap(static_cast<detail::Envelope>(earlier), "any")),
                kFailedPrecondition, "another protocol");
  }
}

TEST_CASE("a replica loads no time zone that is its machine's own") {
  for (const char* name : {"localtime", "libc:localtime", "libc:UTC", "./localtime", "file:UTC"})
    CHECK_ERROR(detail::loadZone(name), kFailedPrecondition, "no time zone");
  CHECK_OK(detail::loadZone(absl::FixedTimeZone(3600).name()));
}

TEST_CASE("a gateway gives no empty bucket below a cutoff, or past the limit") {
  cluster::Cluster all(2, {}, cluster::eachLink());
  for (const int partition : {0, 1}) {
    const cluster::Node& node =
        all.add(fmt::format("p{}", partition), Purview().withPartition(partition));
    for (const int value : {5, 35 + 20 * partition}) node.feed(partition, partition, value);
    REQUIRE_OK(node.mirror.trim(cluster::kByValue, 20));
  }
  const auto starts = [&](const cluster::Query& query) {
    const auto buckets = Buckets::every(10).withEmpty();
    std::vector<int> found;
    for (const auto& group :
         valueOf(all.gateway
                     .aggregateByBucket(query.over(cluster::kByValue, 0, 69), std::identity(),
                                        cluster::kByValue, buckets)
                     .result))
      found.push_back(group.key);
    return found;
  };
  CHECK(starts(cluster::all()) == std::vector{20, 30, 40, 50, 60});
  CHECK(starts(cluster::all().withLimit(1)) == std::vector{20, 30});
  CHECK(starts(cluster::Query::withKey(0).withLimit(1)) == std::vector{20, 30});
}

}  // namespace
}  // namespace rangeline::testing::pairing_test
