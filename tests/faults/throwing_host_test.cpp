#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "faults/effort.hpp"
#include "faults/oracle.hpp"

namespace rangeline::testing::faults::throwing_host_test {
namespace {

bool throws(const std::function<void()>& action) {
  try {
    action();
  } catch (const Tripwire::Tripped&) {
    return true;
  }
  return false;
}

TEST_CASE("whichever call of a codec, extractor or filter throws, the mirror stays whole") {
  std::uint64_t thrown = 0;
  for (const std::uint64_t seed : model::seeds(effort(1, 6))) {
    const Oracle oracle(Script::ofEverything(seed, effort(1, 2)));
    const Script& script = oracle.script();
    Tripwire wire;
    Host host(opening(InMemoryStore::create()), script.rules, script.options, &wire);
    REQUIRE_OK(host.open());
    for (std::size_t step = 0; step < oracle.stepCount(); ++step) {
      for (std::uint64_t nth = 1;; ++nth, ++thrown) {
        INFO("RANGELINE_SEED=", seed, ", step ", step, ", call ", nth);
        wire.arm(nth);
        if (!throws([&] { REQUIRE_OK(host.take(script.steps[step])); })) break;
        if (!host.isOpen()) REQUIRE_OK(host.open());
        const Oracle::Place place = oracle.locate(host.read(), step, step + 1);
        if (!place.isMidErasure) oracle.locate(host.read(), step, step);
      }
      REQUIRE(wire.isArmed());
      wire.arm(0);
      oracle.locate(host.read(), step + 1, step + 1);
    }
    oracle.recover(host, oracle.stepCount(), oracle.stepCount());
  }
  CHECK(thrown > 50);
  report("exceptions from the host's code: {}", thrown);
}

/// Three keys of four rows each, some of them sealed, behind codecs that cross `wire`.
struct Fixture {
  Fixture() {
    REQUIRE_OK(host.open());
    for (std::int64_t time = 0; time < 4; ++time) {
      for (const char* tenant : {"a", "b", "c"})
        REQUIRE_OK(host.mirror().put(Key(tenant, 0), {.time = time}));
      if (time == 2) REQUIRE_OK(host.mirror().compact());
    }
  }

  Query filtered(const Query& query) {
    return query.where([this](const Key& /*key*/, const Reading& reading) {
      wire.cross();
      return reading.time != 1;
    });
  }

  /// `read` must give the same whichever call throws, though it goes on after the exception.
  template <class Read>
  void requireSameAfterThrow(const Read& read) {
    const auto wanted = read();
    REQUIRE(wanted.size() > 2);
    const std::uint64_t thrownBefore = wire.thrown();
    for (std::uint64_t nth = 1; !wire.isArmed(); ++nth) {
      CAPTURE(nth);
      wire.arm(nth);
      REQUIRE((read() == wanted));
    }
    // Each row is decoded by the host's codec at least once.
    REQUIRE(wire.thrown() - thrownBefore >= wanted.size());
    wire.arm(0);
  }

  Tripwire wire;
  Host host{opening(InMemoryStore::create()), {}, {.chunkRows = 2}, &wire};
};

TEST_CASE_FIXTURE(Fixture, "after an exception, a cursor and its token are at the same row") {
  const Query history = model::queryOf({.source = model::Question::kHistory});
  for (const Query& query : {Query(Query::withNoBounds()), history, filtered(history),
                             Query(history.orderedByRange())}) {
    for (const bool turnsPage : {false, true}) {
      requireSameAfterThrow([&] {
        std::vector<Entry<Key, Reading>> rows;
        Cursor<Key, Reading> cursor = host.mirror().query(query);
        while (throws([&] {
          for (const Entry<Key, Reading>& row : cursor) rows.push_back(row);
        })) {
          if (!turnsPage) continue;
          const std::optional<std::string> token = cursor.pageToken();
          if (token) cursor = host.mirror().query(query.after(token));
        }
        return rows;
      });
    }
  }
}

TEST_CASE_FIXTURE(Fixture, "after an exception, a subscription is at the same change") {
  for (const Start& start : {Start::oldest(), Start::currentRows()}) {
    requireSameAfterThrow([&] {
      std::vector<Row> rows;
      auto changes =
          valueOf(subscribe(host.mirror(), filtered(Query::withNoBounds()), {.start = start}));
      while (throws([&] {
        while (const std::optional<Row> change = valueOf(changes.poll())) rows.push_back(*change);
      })) {
      }
      return rows;
    });
  }
}

}  // namespace
}  // namespace rangeline::testing::faults::throwing_host_test
