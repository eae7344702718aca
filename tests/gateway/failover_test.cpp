#include <doctest/doctest.h>

#include <atomic>
#include <functional>
#include <latch>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gateway/cluster.hpp"

namespace rangeline::testing::cluster::failover_test {
namespace {

const GatewayOptions kEager{.pageRows = 3, .pollInterval = absl::Microseconds(100)};

/// All the rows of a key are equal in this index, so only their numbers order them.
const RangeIndexProcessor<int, int> kConstant("constant", [](const int&) { return 0; });

/// The next `count` changes, as `0=1 -2`.
std::string take(Subscription<int, int>& changes, int count) {
  std::vector<std::string> words;
  for (; count > 0; --count) {
    const auto change = valueOf(changes.poll(absl::Seconds(10)));
    if (!change) break;
    words.push_back(change->value ? fmt::format("{}={}", change->key, *change->value)
                                  : fmt::format("-{}", change->key));
  }
  return absl::StrJoin(words, " ");
}

bool isQuiet(Subscription<int, int>& changes) {
  return !valueOf(changes.poll(absl::Milliseconds(2))).has_value() && !changes.ending();
}

/// The active "a", and the standby "b" that is made from a backup of it after offset 0.
struct Copies {
  explicit Copies(Link link) : cluster(0, kEager, link) {
    add("a", storeOfA, Role::kActive).feed(0, 0, 0);
    const auto copy = InMemoryStore::create();
    REQUIRE_OK(backUp(storeOfA, copy));
    add("b", copy, Role::kStandby);
  }

  Node& add(const std::string& name, const std::shared_ptr<Store>& store, Role role) {
    cluster.nodes[name] = std::make_shared<Node>(
        valueOf(Numbers::open(store, "numbers", kConstant, Changelog())), cluster.link);
    REQUIRE_OK(cluster.gateway.attach(name, {}, cluster.nodes[name], role));
    return cluster[name];
  }

  void feed(int key, std::optional<int> value) {
    for (const char* name : {"a", "b"}) cluster[name].feed(0, key, value);
  }

  void erase(int key) {
    for (const char* name : {"a", "b"}) REQUIRE_OK(cluster[name].mirror.erase(key));
  }

  std::shared_ptr<Store> storeOfA = InMemoryStore::create();
  Cluster cluster;
};

TEST_CASE("Gateway: a standby made from a backup does not take its source's numbers for its own") {
  Copies copies(eachLink());
  Cluster& cluster = copies.cluster;
  auto changes = valueOf(subscribe(cluster.gateway, Query::withKey(0)).result);
  REQUIRE_OK(cluster["a"].mirror.erase(999));
  for (int value = 1; value <= 5; ++value) copies.feed(0, value);
  REQUIRE_OK(cluster["b"].mirror.erase(999));

  CHECK(take(changes, 1) == "0=1");
  const SubscribeOptions resuming{.start = Start::after(changes.token())};
  const Query history = all().over(kConstant);
  auto rows = cluster.gateway.query(history);
  auto page = cluster.gateway.query(history.withLimit(2));
  CHECK(rowsOf(page) == "0:0 0:1");
  copies.storeOfA->close();

  CHECK(take(changes, 4) == "0=2 0=3 0=4 0=5");
  auto resumed = valueOf(subscribe(cluster.gateway, Query::withKey(0), resuming).result);
  CHECK(take(resumed, 4) == "0=2 0=3 0=4 0=5");
  CHECK(rowsOf(rows) == "0:0 0:1 0:2 0:3 0:4 0:5");
  CHECK(rowsOf(cluster.gateway.query(history.after(page.pageToken()))) == "0:2 0:3 0:4 0:5");
}

TEST_CASE("Gateway: among identical rows, a standby that may number them otherwise refuses") {
  withEachLink([](Link link) {
    Copies copies(link);
    Cluster& cluster = copies.cluster;
    bool differs = false;
    SUBCASE("after the same records") {}
    SUBCASE("after a record with no origin, at another place in each") { differs = true; }
    if (differs) REQUIRE_OK(cluster["a"].mirror.erase(999));
    for (int row = 0; row < 5; ++row) copies.feed(0, 0);
    if (differs) REQUIRE_OK(cluster["b"].mirror.erase(999));
    auto rows = cluster.gateway.query(all().over(kConstant));
    copies.storeOfA->close();
    if (differs) {
      CHECK_ERROR(rows.toVector(), kFailedPrecondition, "which of some equal rows");
    } else {
      CHECK(rowsOf(rows) == "0:0 0:0 0:0 0:0 0:0 0:0");
    }
  });
}

TEST_CASE("Gateway: a page token outlasts a reopen, but not the loss of the writes that it marks") {
  const Cluster cluster(0, {}, eachLink());
  const auto serve = [&](const std::shared_ptr<Store>& store) {
    cluster.gateway.detach("a").IgnoreError();
    const Numbers mirror = valueOf(Numbers::open(store, "numbers", kConstant));
    REQUIRE_OK(cluster.gateway.attach("a", {}, std::make_shared<Node>(mirror, cluster.link)));
    return mirror;
  };
  const auto copyOf = [](const std::shared_ptr<Store>& store) {
    const std::shared_ptr<Store> copy = InMemoryStore::create();
    REQUIRE_OK(backUp(store, copy));
    return copy;
  };
  const auto store = InMemoryStore::create();
  const Numbers mirror = serve(store);
  REQUIRE_OK(mirror.put(0, 7));
  const auto early = copyOf(store);
  REQUIRE_OK(mirror.apply({{0, 7}, {0, 8}}));
  const Query history = all().over(kConstant);
  auto page = cluster.gateway.query(history.withLimit(2));
  CHECK(rowsOf(page) == "0:7 0:7");
  const Query next = history.after(page.pageToken());

  REQUIRE_OK(serve(copyOf(store)).put(0, 9));
  CHECK(rowsOf(cluster.gateway.query(next)) == "0:8 0:9");
  REQUIRE_OK(serve(early).apply({{0, 1}, {0, 2}}));
  CHECK_ERROR(cluster.gateway.query(next).status(), kFailedPrecondition, "has lost");
}

TEST_CASE("Gateway: a subscription leaves a replica that its options come to rule out") {
  withEachLink([](Link link) {
    Cluster cluster(0, kEager, link);
    cluster.add("a").feed(0, 0, 0);
    cluster.add("b", {}, Role::kStandby).feed(0, 0, 0);
    const auto follow = [&](const RequestOptions& options) {
      return valueOf(subscribe(cluster.gateway, all(), {}, options).result);
    };
    std::optional<Subscription<int, int>> changes;
    SUBCASE("by its lag") { changes = follow({.maxLag = 2}); }
    SUBCASE("by its role") {
      changes = follow({.allowStandby = false});
      REQUIRE_OK(cluster.gateway.attach("a", {}, cluster.nodes["a"], Role::kStandby));
      REQUIRE_OK(cluster.gateway.attach("b", {}, cluster.nodes["b"], Role::kActive));
    }
    for (int value = 1; value <= 5; ++value) cluster["b"].feed(0, 0, value);
    CHECK(take(*changes, 5) == "0=1 0=2 0=3 0=4 0=5");
    CHECK(isQuiet(*changes));
  });
}

TEST_CASE("Gateway: a change of replica repeats no record that has no origin, and skips none") {
  withEachLink([](Link link) {
    Copies copies(link);
    Cluster& cluster = copies.cluster;
    const auto follow = [&] {
      return valueOf(subscribe(cluster.gateway, Query::withRange(0, 99)).result);
    };
    auto changes = follow();
    copies.feed(1, 1);
    CHECK(take(changes, 1) == "1=1");
    std::string owed;
    int count = 1;
    SUBCASE("one") {
      copies.erase(0);
      CHECK(take(changes, 1) == "-0");
    }
    SUBCASE("from the middle of several, some identical") {
      for (const int key : {0, 5, 0, 0, 6}) copies.erase(key);
      CHECK(take(changes, 3) == "-0 -5 -0");
      owed = "-0 -6 ";
      count = 3;
    }
    SUBCASE("among the records of other keys") {
      copies.erase(0);
      copies.feed(100, 1);
      copies.erase(101);
      copies.erase(5);
      CHECK(take(changes, 2) == "-0 -5");
      CHECK(isQuiet(changes));
    }
    SUBCASE("from before the subscription") {
      copies.erase(0);
      changes = follow();
    }
    SUBCASE("when the standby has another") {
      REQUIRE_OK(cluster["a"].mirror.erase(0));
      REQUIRE_OK(cluster["b"].mirror.erase(5));
      CHECK(take(changes, 1) == "-0");
      owed = "-5 ";
      count = 2;
    }
    copies.storeOfA->close();
    cluster["b"].feed(0, 2, 2);
    CHECK(take(changes, count) == owed + "2=2");
    CHECK(isQuiet(changes));
  });
}

TEST_CASE("Gateway: onReady is called when a subscription's replica is lost") {
  Copies copies(Link::kInProcess);
  Cluster& cluster = copies.cluster;
  int calls = 0;
  auto changes = valueOf(subscribe(cluster.gateway, all(), {.onReady = [&] { ++calls; }}).result);
  CHECK(isQuiet(changes));
  cluster["b"].feed(0, 1, 1);
  CHECK(calls == 0);
  SUBCASE("its store closes") { copies.storeOfA->close(); }
  SUBCASE("it is detached") { REQUIRE_OK(cluster.gateway.detach("a")); }
  SUBCASE("it is replaced") { REQUIRE_OK(cluster.gateway.attach("a", {}, cluster.nodes["b"])); }
  CHECK(calls == 1);
  CHECK(valueOf(changes.poll()).value().key == 1);
}

TEST_CASE("Gateway: a callback goes to the replica that can run it") {
  Cluster cluster(0, {}, Link::kBytes);
  cluster.add("remote").feed(0, 1, 7);
  cluster.link = Link::kInProcess;
  cluster.add("local").feed(0, 1, 7);
  const Query odd = all().where([](int /*key*/, int value) { return value % 2 == 1; });
  const auto doubled = [](const int& value) { return 2 * value; };
  for (int request = 0; request < 20; ++request) {
    CHECK(rowsOf(cluster.gateway.query(odd)) == "1:7");
    CHECK(valueOf(cluster.gateway.aggregate(all(), doubled).result).sum() == 14);
  }
  CHECK(cluster["remote"].requests > 0);
  cluster["local"].isAlive = false;
  CHECK_ERROR(cluster.gateway.count(odd).result, kInvalidArgument, "cannot leave this process");
}

/// Makes a node's calls wait until it is dropped, although the node says that it is alive.
class Hang {
 public:
  explicit Hang(Node& node) {
    node.before = [over = over_](const PortionRequest& /*request*/) {
      over->wait();
      return absl::OkStatus();
    };
  }
  Hang(const Hang&) = delete;
  Hang& operator=(const Hang&) = delete;
  ~Hang() { over_->count_down(); }

 private:
  std::shared_ptr<std::latch> over_ = std::make_shared<std::latch>(1);
};

const RequestOptions kHurried{.timeout = absl::Seconds(2)};

TEST_CASE("Gateway: the standby answers for a replica that hangs, which is then asked last") {
  std::atomic<int> filtered = 0;
  {
    Cluster cluster(2, {.threads = 1});
    cluster.addPairs();
    for (const int key : {0, 1}) cluster.feed(key, 1);
    const Hang hang(cluster["a0"]);
    const Query counted = all().where([&](int, int) { return ++filtered > 0; });
    const auto first = cluster.gateway.count(counted, kHurried);
    CHECK(valueOf(first.result) == 2);
    CHECK(portionsOf(first.header) == "partition 0 by b0; partition 1 by a1");
    CHECK(first.header.retries == 1);

    const auto second = cluster.gateway.count(all());
    CHECK(valueOf(second.result) == 2);
    CHECK(second.header.retries == 0);
    CHECK(cluster["a0"].requests == 1);
  }
  // The call that hung has now ended, and has not run the filter of a request that was over.
  CHECK(filtered == 2);
}

TEST_CASE("Gateway: an overdue replica's answer still counts when the standby fails") {
  Cluster cluster(0, {}, Link::kBytes);
  cluster.add("a").feed(0, 1, 1);
  std::latch standbyAsked(1);
  std::atomic<bool> isFirst = true;
  cluster["a"].before = [&](const PortionRequest& /*request*/) {
    if (!isFirst.exchange(false)) return absl::UnavailableError("busy");
    standbyAsked.wait();
    return absl::OkStatus();
  };
  cluster.add("b", {}, Role::kStandby).before = [&](const PortionRequest& /*request*/) {
    standbyAsked.count_down();
    return absl::UnavailableError("cut");
  };
  const auto counted = cluster.gateway.count(all(), kHurried);
  CHECK(valueOf(counted.result) == 1);
  CHECK(portionsOf(counted.header) == "by a");
}

TEST_CASE("Gateway: attach changes only its own processor, and nothing if it is refused") {
  const Front gateway = Cluster().gateway;
  const auto replica = localReplica(openNumbers());
  const Purview byValue = Purview().over(kByValue, std::nullopt, std::nullopt);
  const Purview byConstant = Purview().over(kConstant, std::nullopt, std::nullopt);
  REQUIRE_OK(gateway.attach("a", byConstant, replica));
  REQUIRE_OK(gateway.attach("a", byValue.withLabel("n", "1"), replica));
  REQUIRE_OK(gateway.attach("b", byValue.withLabel("n", "2"), replica));
  CHECK_ERROR(gateway.attach("b", byConstant, replica), kInvalidArgument, "the others' are of");
  CHECK(portionsOf(gateway.count(all()).header) == R"(n="1" by a; n="2" by b)");
  REQUIRE_OK(gateway.detach("a"));
  CHECK(portionsOf(gateway.count(all()).header) == R"(n="2" by b)");
  CHECK_OK(gateway.attach("b", byConstant, replica));
}

}  // namespace
}  // namespace rangeline::testing::cluster::failover_test
