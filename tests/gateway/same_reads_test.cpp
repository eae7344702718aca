// The reads of one mirror, through the gateway and the executor.

#include <doctest/doctest.h>

#include <cstdint>
#include <optional>
#include <rangeline/executor/query_executor.hpp>
#include <rangeline/gateway/tiers.hpp>
#include <string>
#include <vector>

#include "gateway/cluster.hpp"

namespace rangeline::testing::cluster::same_reads_test {
namespace {

template <class Rows>
std::string spansOf(Rows&& versions) {
  std::string text;
  for (const auto& [key, version] : valueOf(versions.toVector()))
    text += fmt::format("{}[{}, {}) ", key, version.validFrom, detail::show(version.validTo));
  return text;
}

/// Compares the versions through `gateway`, a few to a page, with those of one mirror.
void checkVersions(const Front& gateway, const Numbers& whole, int leastFrom = 0) {
  for (const Query& order :
       {all(), Query(all().withDescendingRange()), Query(all().orderedByRange()),
        Query(all().where([](int, int value) { return value != 20; }))}) {
    for (const std::optional<int> from :
         {std::optional<int>(), std::optional(leastFrom), std::optional(20), std::optional(27)}) {
      for (const std::optional<int> to :
           {std::optional<int>(), std::optional(27), std::optional(31)}) {
        const Query query = order.over(kByValue, from, to);
        INFO(fmt::to_string(query));
        std::string paged;
        for (std::optional<std::string> token = ""; token;) {
          auto page = gateway.versions(query.after(*token).withLimit(2), kByValue);
          paged += spansOf(page);
          token = page.pageToken();
        }
        REQUIRE(paged == spansOf(whole.versions(query, kByValue)));
      }
    }
  }
}

const std::vector<Record<int, int>> kRows{{1, 10}, {1, 20}, {1, 20}, {1, 30}, {2, 5},
                                          {2, 7},  {3, 40}, {4, 12}, {4, 35}};

TEST_CASE("Gateway: versions reach across a pair of tiers") {
  const auto tiers = valueOf(Tiers<int, int, int>::open(openNumbers(), openNumbers(), kByValue));
  const Numbers whole = openNumbers();
  REQUIRE_OK(tiers.realTime().apply(kRows));
  REQUIRE_OK(whole.apply(kRows));
  REQUIRE_OK(tiers.rollOver(25));
  const Front gateway = valueOf(Front::create("numbers"));
  REQUIRE_OK(gateway.attach("both", {}, localReplica(tiers)));
  CHECK(spansOf(gateway.versions(Query::withKey(1), kByValue)) ==
        "1[10, 20) 1[20, 30) 1[30, null) ");
  checkVersions(gateway, whole);

  REQUIRE_OK(tiers.historical().trim(kByValue, 15));
  REQUIRE_OK(whole.trim(kByValue, 15));
  checkVersions(gateway, whole, 15);
  CHECK_ERROR(gateway.versions(all().over(kByValue, 14, 50), kByValue).status(), kOutOfRange,
              "cutoff");
}

TEST_CASE("Gateway: versions reach across partitions, and purviews of their own") {
  Cluster cluster(2, {.pageRows = 2}, eachLink());
  for (const int partition : {0, 1}) {
    cluster.add(fmt::format("old{}", partition),
                Purview().withPartition(partition).over(kByValue, std::nullopt, 24));
    cluster.add(fmt::format("new{}", partition),
                Purview().withPartition(partition).over(kByValue, 25, std::nullopt));
  }
  const Numbers whole = openNumbers();
  REQUIRE_OK(whole.apply(kRows));
  for (const auto& row : kRows)
    REQUIRE_OK(
        cluster[fmt::format("{}{}", *row.value < 25 ? "old" : "new", row.key % 2)].mirror.apply(
            {row}));
  checkVersions(cluster.gateway, whole);
}

TEST_CASE("Gateway: versions need the purviews before and after their bounds") {
  const Numbers numbers = openNumbers();
  REQUIRE_OK(numbers.apply({{1, 10}, {1, 20}, {1, 30}}));
  const auto check = [&](const Purview& held, const Query& query) {
    const Front gateway = valueOf(Front::create("numbers"));
    REQUIRE_OK(gateway.attach("one", held, localReplica(numbers)));
    CHECK_ERROR(gateway.versions(query, kByValue).toVector(), kNotFound, "no processor covers");
    auto partial = gateway.versions(query, kByValue, {.allowPartial = true});
    CHECK_OK(partial.toVector());
    CHECK(partial.header().isPartial);
  };
  check(Purview().over(kByValue, 25, std::nullopt), all().over(kByValue, 27, 50));
  check(Purview().over(kByValue, std::nullopt, 24), all().over(kByValue, 0, 22));
}

TEST_CASE("Gateway: a version ends by a row of its own label set") {
  Cluster cluster;
  const Purview eu = Purview().withLabel("region", "eu");
  REQUIRE_OK(cluster.add("eu", eu).mirror.put(1, 10));
  REQUIRE_OK(cluster.add("fx", eu.withLabel("class", "fx")).mirror.put(1, 15));
  CHECK(spansOf(cluster.gateway.versions(all(), kByValue)) == "1[10, null) 1[15, null) ");
}

TEST_CASE("Gateway: local replicas give the same rows on the caller's thread, page after page") {
  for (const std::int32_t partitions : {1, 2}) {
    const Front gateway =
        valueOf(Front::create("numbers", byRemainder(partitions), GatewayOptions{.pageRows = 70}));
    const Numbers whole = openNumbers();
    for (std::int32_t partition = 0; partition < partitions; ++partition) {
      const Numbers part = openNumbers();
      for (int key = partition; key < 300; key += partitions) {
        for (const Numbers& mirror : {whole, part})
          REQUIRE_OK(mirror.apply({{key, key % 7}, {key, key % 3}}));
      }
      REQUIRE_OK(gateway.attach(fmt::to_string(partition), Purview().withPartition(partition),
                                localReplica(part)));
    }
    for (const Query& query :
         {all(), Query(all().withDescendingKeys()), Query(all().over(kByValue)),
          Query(all().over(kByValue, 1, 5).withDescendingRange())}) {
      auto first = gateway.query(query.withLimit(101));
      const std::string start = rowsOf(first);
      CHECK(start + " " + rowsOf(gateway.query(query.after(first.pageToken()))) ==
            rowsOf(whole.query(query)));
    }
    CHECK(valueOf(gateway.get(5).result) == 2);
    CHECK_ERROR(gateway.get(5, {.timeout = absl::ZeroDuration()}).result, kDeadlineExceeded,
                "within");
  }
}

TEST_CASE("QueryExecutor: get, versions and joins take a mirror, a snapshot or a gateway") {
  const QueryExecutor executor = valueOf(QueryExecutor::create());
  Cluster cluster;
  const Numbers numbers = cluster.add("a").mirror;
  REQUIRE_OK(numbers.apply({{1, 2}, {2, 1}, {2, 9}}));
  const auto check = [&](const auto& source) {
    CHECK(valueOf(executor.get(source, 2)) == 9);
    CHECK(!valueOf(executor.get(source, 3)));
    CHECK(valueOf(valueOf(executor.versions(source, Query::withKey(2), kByValue)).toVector())
              .at(0)
              .value->validTo == 9);
    CHECK_ERROR(executor.get(source, 2, {.emit = Emit::kChanges}), kInvalidArgument, "kRows");
  };
  check(numbers);
  check(cluster.gateway);
  const auto snapshot = numbers.snapshot();
  REQUIRE_OK(numbers.put(2, 50));
  check(snapshot);
  CHECK(valueOf(executor.count(snapshot, all().over(kByValue))) == 3);
  CHECK_ERROR(executor.execute(snapshot, all(), {.emit = Emit::kChanges}), kInvalidArgument,
              "kRows");

  const auto itself = on([](int value) { return value; });
  CHECK(valueOf(valueOf(executor.join(numbers, all(), numbers, itself)).toVector())
            .at(0)
            .value->second == 50);
  CHECK(valueOf(valueOf(executor.asOfJoin(numbers, all(), kByValue, numbers, kByValue, itself))
                    .toVector())
            .at(0)
            .value->second == 1);
  CHECK(executor.metrics().of(QueryKind::kTablePull).running == 0);
}

}  // namespace
}  // namespace rangeline::testing::cluster::same_reads_test
