#pragma once

#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/gateway/gateway.hpp"
#include "rangeline/rangeline.hpp"
#include "support/mirror_fixture.hpp"

namespace rangeline::testing::cluster {

// A value is its own time.
using Numbers = Mirror<int, int>;
using Front = Gateway<int, int>;
using Query = RangeQuery<int, int>;

inline const RangeIndexProcessor<int, int> kByValue("by_value", [](const int& n) { return n; });
inline Query all() { return Query::withNoBounds(); }

/// Key 7 is in partition 1 of 2.
inline Partitioner<int> byRemainder(std::int32_t count) {
  return {count, [count](const int& key) { return key % count; }};
}

enum class Link { kInProcess, kBytes };

/// Runs the rest of a test case once with each link.
inline Link eachLink() {
  Link link = Link::kInProcess;
  SUBCASE("in process") { link = Link::kInProcess; }
  SUBCASE("through bytes") { link = Link::kBytes; }
  return link;
}

/// The same for a test that has subcases of its own, each of which then runs with each link.
inline void withEachLink(const std::function<void(Link)>& test) {
  SUBCASE("in process") { test(Link::kInProcess); }
  SUBCASE("through bytes") { test(Link::kBytes); }
}

/// A replica over a mirror of its own, which a test can watch and break.
class Node final : public Replica {
 public:
  Node(Numbers numbers, Link link)
      : mirror(std::move(numbers)), local(localReplica(mirror)), link_(link) {}

  /// Applies `key: value` as the next message of a partition of the topic "t".
  void feed(std::int32_t partition, int key, std::optional<int> value) const {
    const std::int64_t offset = mirror.position().offset("t", partition).value_or(-1) + 1;
    REQUIRE_OK(mirror.apply({{key, value, Origin{"t", partition, offset}}}));
  }

  ReplicaStatus status() const override {
    if (beforeStatus) beforeStatus();
    ReplicaStatus reported = local->status();
    reported.isAlive &= isAlive;
    return reported;
  }

  absl::StatusOr<PartialResult> execute(const PortionRequest& request) override {
    ++requests;
    if (before) RANGELINE_DETAIL_TRY(before(request));
    if (link_ == Link::kInProcess) return local->execute(request);
    RANGELINE_DETAIL_ASSIGN(const std::string sent, request.encode());
    RANGELINE_DETAIL_ASSIGN(const PortionRequest received, PortionRequest::decode(sent));
    return PartialResult::decode(PartialResult::encode(local->execute(received)));
  }

  void failWith(const absl::Status& error) {
    before = [error](const PortionRequest& /*request*/) { return error; };
  }

  Numbers mirror;
  std::shared_ptr<Replica> local;
  std::atomic<bool> isAlive = true;
  std::atomic<int> requests = 0;
  // Set these while no request runs.
  std::function<absl::Status(const PortionRequest&)> before;
  std::function<void()> beforeStatus;

 private:
  Link link_;
};

inline Numbers openNumbers(const std::shared_ptr<Store>& store = InMemoryStore::create(),
                           const std::string& name = "numbers", MirrorOptions options = {}) {
  return valueOf(Numbers::open(store, name, kByValue, Changelog{}, options));
}

/// A gateway, and its nodes by name.
struct Cluster {
  explicit Cluster(std::int32_t partitions = 0, const GatewayOptions& options = {},
                   Link given = Link::kInProcess)
      : link(given),
        gateway(valueOf(partitions == 0
                            ? Front::create("numbers", options)
                            : Front::create("numbers", options, byRemainder(partitions)))) {}

  Node& add(const std::string& name, const Purview& purview = {}, Role role = Role::kActive) {
    const Numbers mirror = fixture != nullptr
                               ? openNumbers(fixture->store(), name, fixture->options())
                               : openNumbers();
    nodes[name] = std::make_shared<Node>(mirror, link);
    REQUIRE_OK(gateway.attach(name, purview, nodes[name], role));
    return *nodes[name];
  }

  /// The active "a0" and the standby "b0" for partition 0, and likewise for 1.
  void addPairs() {
    for (const int partition : {0, 1}) {
      add(fmt::format("a{}", partition), Purview().withPartition(partition));
      add(fmt::format("b{}", partition), Purview().withPartition(partition), Role::kStandby);
    }
    // Replicas need not agree on sequence numbers.
    for (const int partition : {0, 1}) {
      const Numbers& standby = nodes[fmt::format("b{}", partition)]->mirror;
      REQUIRE_OK(standby.apply({{partition + 1000, std::nullopt, Origin{"t", partition, 0}},
                                {partition + 1000, std::nullopt, Origin{"t", partition, 0}}}));
      nodes[fmt::format("a{}", partition)]->feed(partition, partition + 1000, std::nullopt);
    }
  }

  /// Feeds both of a pair.
  void feed(int key, std::optional<int> value) {
    for (const char* side : {"a", "b"})
      nodes.at(fmt::format("{}{}", side, key % 2))->feed(key % 2, key, value);
  }

  Node& operator[](const std::string& name) { return *nodes.at(name); }

  Link link;
  const MirrorFixture* fixture = nullptr;  ///< if set, the nodes use its store
  std::map<std::string, std::shared_ptr<Node>> nodes;
  Front gateway;
};

/// As `1:10 2:20`, or the error.
inline std::string rowsOf(Cursor<int, int>& cursor) {
  const auto rows = cursor.toVector();
  if (!rows.ok()) return rows.status().ToString();
  return absl::StrJoin(*rows, " ", [](std::string* out, const Entry<int, int>& row) {
    *out += fmt::format("{}:{}", row.key, row.value);
  });
}
inline std::string rowsOf(Cursor<int, int>&& cursor) { return rowsOf(cursor); }

inline std::string codesOf(const ResponseHeader& header) {
  return fmt::format("{}/{}", header.rc, header.ac);
}

/// As `partition 0 by a; partition 1 by b`.
inline std::string portionsOf(const ResponseHeader& header) {
  return absl::StrJoin(header.portions, "; ", [](std::string* out, const Portion& portion) {
    *out += portion.purview + (portion.purview.empty() ? "by " : " by ") + portion.servedBy;
  });
}

/// Keeps each line as `logCorr: message`. It must outlive its hooks.
class LogBook {
 public:
  LogHook hook() {
    return [this](const LogLine& line) {
      const std::lock_guard lock(mutex_);
      lines_.push_back(fmt::format("{}: {}", line.logCorr, line.message));
    };
  }

  std::vector<std::string> take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(lines_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> lines_;
};

}  // namespace rangeline::testing::cluster
