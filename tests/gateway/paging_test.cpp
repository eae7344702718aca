#include <absl/time/clock.h>
#include <doctest/doctest.h>

#include <memory>
#include <string>
#include <vector>

#include "gateway/cluster.hpp"

namespace rangeline::testing::cluster::paging_test {
namespace {

TEST_CASE("Gateway: a write between two pages leaves a key's last rows those of one moment") {
  Cluster cluster(0, {.pageRows = 3}, eachLink());
  const Node& node = cluster.add("a");
  for (const int key : {1, 2, 3, 4, 5}) {
    for (const int value : {1, 2}) node.feed(0, key, value);
  }
  int newest = 2;
  const auto rowsAcrossWriteTo = [&](int key, const Query& query) {
    auto rows = cluster.gateway.query(query);
    node.feed(0, key, ++newest);
    return rowsOf(rows);
  };
  CHECK(rowsAcrossWriteTo(3, all().asOf(kByValue, 99)) == "1:2 2:2 3:2 4:2 5:2");
  CHECK(
      rowsAcrossWriteTo(3, Query::withKeys({1, 3, 4, 5}).asOf(kByValue, 99).withDescendingKeys()) ==
      "5:2 4:2 3:3 1:2");

  // The first page has room for only one of key 2's rows.
  const Query lastTwo = Query::withRange(1, 2).over(kByValue).withLastPerKey(2);
  CHECK(rowsAcrossWriteTo(2, lastTwo) == "1:1 1:2 2:2 2:5");
  CHECK(rowsAcrossWriteTo(2, lastTwo.withDescendingRange()) == "1:2 1:1 2:6 2:5");
  CHECK(rowsOf(cluster.gateway.query(lastTwo.withLastPerKey(4))) == "1:1 1:2 2:1 2:2 2:5 2:6");
}

const SecondaryIndexProcessor<int, int> kIndexed("indexed", [](const int& n) { return n; });

/// The active "a" and the standby "b", in which keys 1 to 5 have the values 10 to 50.
Cluster indexed(Link link) {
  Cluster cluster(0, {.pageRows = 2}, link);
  for (const std::string name : {"a", "b"}) {
    const auto node = std::make_shared<Node>(
        valueOf(Numbers::open(InMemoryStore::create(), "numbers", kByValue, kIndexed)), link);
    for (const int key : {1, 2, 3, 4, 5}) node->feed(0, key, 10 * key);
    REQUIRE_OK(
        cluster.gateway.attach(name, {}, node, name == "a" ? Role::kActive : Role::kStandby));
    cluster.nodes[name] = node;
  }
  return cluster;
}

TEST_CASE("Gateway: a write between two pages moves no key past a cursor") {
  const Link link = eachLink();
  const Query byIndex = all().by(kIndexed, 0, 99);
  const Query lastRows = all().asOf(kByValue, 99).orderedByRange();
  const auto anyRow = [](int /*key*/, int /*value*/) { return true; };
  for (const Query& query :
       std::vector<Query>{byIndex, lastRows, lastRows.where(anyRow), byIndex.withLimit(5)}) {
    Cluster cluster = indexed(link);
    auto rows = cluster.gateway.query(query);
    cluster["a"].feed(0, 1, 60);
    cluster["a"].feed(0, 4, 5);
    CHECK(rowsOf(rows) == "1:10 2:20 3:30 4:40 5:50");
    CHECK(rowsOf(cluster.gateway.query(query)).ends_with("5:50 1:60"));
  }
}

TEST_CASE("Gateway: a read whose keys can move goes on only from the same moment") {
  withEachLink([](Link link) {
    Cluster cluster = indexed(link);
    auto rows = cluster.gateway.query(all().by(kIndexed, 0, 99));
    cluster["a"].isAlive = false;
    SUBCASE("which the standby is at") { CHECK(rowsOf(rows) == "1:10 2:20 3:30 4:40 5:50"); }
    SUBCASE("which the standby has passed") {
      cluster["b"].feed(0, 1, 60);
      CHECK_ERROR(rows.toVector(), kFailedPrecondition, "start the query again");
    }
  });
}

TEST_CASE("Gateway: a replica holds the moments of a bounded number of remote reads") {
  Cluster cluster = indexed(Link::kBytes);
  const Query query = all().by(kIndexed, 0, 99);
  auto rows = cluster.gateway.query(query);
  cluster["a"].feed(0, 1, 60);
  SUBCASE("and none for reads that fit a page") {
    for (int read = 0; read < 64; ++read)
      REQUIRE_OK(cluster.gateway.query(query.withLimit(1)).status());
    CHECK(rowsOf(rows) == "1:10 2:20 3:30 4:40 5:50");
  }
  SUBCASE("and drops the oldest") {
    for (int read = 0; read < 64; ++read) REQUIRE_OK(cluster.gateway.query(query).status());
    CHECK_ERROR(rows.toVector(), kFailedPrecondition, "start the query again");
  }
}

TEST_CASE("Gateway: all the waits of a lookup share its timeout") {
  const absl::Duration delay = absl::Milliseconds(5);
  const RequestOptions options;
  Cluster cluster;
  std::vector<absl::Duration> timeouts;
  for (const char* name : {"a", "b"}) {
    Node& node = cluster.add(name);
    node.feed(0, 1, 1);
    node.before = [&](const PortionRequest& request) {
      timeouts.push_back(request.timeout());
      absl::SleepFor(delay);
      return timeouts.size() == 1 ? absl::UnavailableError("try the other") : absl::OkStatus();
    };
  }
  CHECK(valueOf(cluster.gateway.get(1, options).result) == 1);
  REQUIRE(timeouts.size() == 2);
  CHECK(timeouts[1] <= options.timeout - delay);
}

}  // namespace
}  // namespace rangeline::testing::cluster::paging_test
