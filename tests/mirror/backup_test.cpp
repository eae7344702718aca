#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "mirror/ticks.hpp"
#include "rangeline/engine/catalog/catalog.hpp"
#include "store/contents.hpp"
#include "support/failing_store.hpp"

namespace rangeline::testing::backup_test {
namespace {

Ticks openIn(const std::shared_ptr<Store>& store, const MirrorOptions& options = {}) {
  return valueOf(Ticks::open(store, "ticks", options, kByTime, kByName));
}

/// Enough bytes for a backup to take several steps.
void fill(const Ticks& ticks) {
  for (std::int64_t time = 0; time < 4; ++time)
    REQUIRE_OK(ticks.put(textOf(time), {time, std::string(60'000, 'a')}));
  const auto store = detail::tableOf(ticks)->info().store;
  for (const char* key : {"", "\xfe", "\xff"})
    REQUIRE_OK(store->write({{key, std::string(700'000, 'b')}}));
}

void checkIsRefused(const std::shared_ptr<Store>& store, absl::StatusCode code, const char* why) {
  const Contents before = valueOf(contentsOf(*store));
  for (const absl::Status& status :
       {Ticks::open(store, "ticks", MirrorOptions(), kByTime, kByName).status(),
        Ticks::open(store, "new", MirrorOptions(), kByTime, kByName).status(),
        dropMirror(store, "ticks"), listMirrors(store).status(),
        describeMirror(store, "ticks").status(), backUp(store, InMemoryStore::create())}) {
    CHECK(status.code() == code);
    CHECK_MESSAGE(mentions(status, why), status.ToString());
  }
  CHECK((valueOf(contentsOf(*store)) == before));
}

MIRROR_TEST_CASE("a backup is the store as it was at the call, whatever is written meanwhile") {
  const Ticks ticks = openIn(fixture.store(), fixture.options());
  fill(ticks);
  const Contents before = valueOf(contentsOf(*fixture.store()));
  const Position position = ticks.position();
  OnLevelDb target;
  std::vector<ProgressReport> reports;
  const auto writeMeanwhile = [&](const ProgressReport& report) {
    reports.push_back(report);
    REQUIRE_OK(ticks.purge({"3"}));
    REQUIRE_OK(ticks.put("late", {9}));
  };
  REQUIRE_OK(backUp(fixture.store(), target.store(), writeMeanwhile));
  REQUIRE(reports.size() >= 3);
  for (std::size_t step = 1; step < reports.size(); ++step) {
    CHECK(reports[step - 1].done <= reports[step].done);
    CHECK(reports[step - 1].done < reports[step].total);
  }
  CHECK(reports.back().done == reports.back().total);

  target.reopen();
  CHECK((valueOf(contentsOf(*target.store())) == before));
  const Ticks restored = openIn(target.store());
  CHECK(restored.position() == position);
  CHECK(rowsOf(restored.query(everyRow())) == "0@0 1@1 2@2 3@3");
  CHECK_OK(restored.verify());
}

TEST_CASE("a backup beside a writer holds whole batches of every mirror") {
  const auto source = InMemoryStore::create();
  constexpr MirrorOptions kSealing{.memoryBytes = 4096, .chunkRows = 4};
  const auto openBoth = [&](const std::shared_ptr<Store>& store) {
    return std::pair(openIn(store, kSealing),
                     valueOf(Ticks::open(store, "other", kSealing, kByTime, kByName)));
  };
  const auto mirrors = openBoth(source);
  std::atomic<bool> isDone = false;
  std::jthread writer([&] {
    for (std::int64_t time = 0; time < 300; ++time) {
      const Tick tick{time, textOf(time % 7)};
      Batch batch;
      batch.put(mirrors.first, textOf(time % 5), tick).put(mirrors.second, textOf(time % 5), tick);
      CHECK_OK(batch.commit());
    }
    isDone = true;
  });
  for (bool isLast = false; !isLast;) {
    isLast = isDone;
    CHECK_OK(mirrors.first.verify());
    const auto target = InMemoryStore::create();
    REQUIRE_OK(backUp(source, target));
    const auto [first, second] = openBoth(target);
    CHECK_OK(first.verify());
    CHECK(valueOf(first.count(everyRow())) == first.position().writes());
    CHECK(rowsOf(first.query(everyRow())) == rowsOf(second.query(everyRow())));
  }
}

TEST_CASE("a backup that stops at any write never passes for a whole one") {
  const auto source = InMemoryStore::create();
  fill(openIn(source));
  const auto counted = std::make_shared<FailingStore>(InMemoryStore::create());
  REQUIRE_OK(backUp(source, counted));
  REQUIRE(counted->writes() >= 4);
  for (std::uint64_t nth = 1; nth <= counted->writes(); ++nth) {
    for (const FailedBatch batch : {FailedBatch::kAbsent, FailedBatch::kPresent}) {
      const auto target = InMemoryStore::create();
      const auto failing = std::make_shared<FailingStore>(target);
      failing->failWrite(nth, batch);
      CHECK_ERROR(backUp(source, failing), kResourceExhausted, FailingStore::kMessage);
      const std::uint64_t written = batch == FailedBatch::kPresent ? nth : nth - 1;
      if (written == 0) {
        CHECK(valueOf(contentsOf(*target)).empty());
      } else if (written == counted->writes()) {
        CHECK((valueOf(contentsOf(*target)) == valueOf(contentsOf(*source))));
      } else {
        checkIsRefused(target, absl::StatusCode::kDataLoss, "unfinished backup");
      }
    }
  }
  const auto target = InMemoryStore::create();
  const auto cancel = [](const ProgressReport&) { throw std::runtime_error("cancelled"); };
  CHECK_THROWS_AS(backUp(source, target, cancel).IgnoreError(), std::runtime_error);
  checkIsRefused(target, absl::StatusCode::kDataLoss, "unfinished backup");
}

TEST_CASE("a backup needs two open stores, the second empty") {
  const auto source = InMemoryStore::create();
  const auto target = InMemoryStore::create();
  REQUIRE_OK(backUp(source, target));
  CHECK(valueOf(contentsOf(*target)).empty());

  REQUIRE_OK(openIn(source).put("a", {}));
  REQUIRE_OK(target->write({{"mine", "1"}}));
  CHECK_ERROR(backUp(source, target), kFailedPrecondition, "not empty");
  CHECK(valueOf(contentsOf(*target)) == Contents{{"mine", "1"}});
  CHECK_ERROR(backUp(source, source), kInvalidArgument, "the target is the source");
  CHECK_ERROR(backUp(nullptr, target), kInvalidArgument, "null");
  CHECK_ERROR(backUp(source, nullptr), kInvalidArgument, "null");
  target->close();
  CHECK_ERROR(backUp(source, target), kFailedPrecondition, "closed");
  CHECK_ERROR(backUp(target, source), kFailedPrecondition, "closed");
}

TEST_CASE("a catalog of a newer format is refused by name, untouched") {
  const auto store = InMemoryStore::create();
  REQUIRE_OK(openIn(store).put("a", {}));
  REQUIRE_OK(store->write({{detail::catalogSpace().prefix(), "\77 and whatever follows"}}));
  checkIsRefused(store, absl::StatusCode::kFailedPrecondition, "has format 63");
}

MIRROR_TEST_CASE("mirrors are listed and described without their types, and nothing is written") {
  CHECK(valueOf(listMirrors(fixture.store())).empty());
  const Ticks ticks = openIn(fixture.store(), fixture.options());
  REQUIRE_OK(ticks.apply({{"a", Tick{1}, Origin{"t", 3, 7}}, {"a", Tick{2}}, {"b", Tick{3}}}));
  for (const char* name : {"gone", "empty"})
    REQUIRE_OK(Ticks::open(fixture.store(), name, fixture.options(), Changelog()));
  REQUIRE_OK(dropMirror(fixture.store(), "gone"));
  const Contents before = valueOf(contentsOf(*fixture.store()));

  CHECK(valueOf(listMirrors(fixture.store())) == std::vector<std::string>{"empty", "ticks"});
  const MirrorDescription found = valueOf(describeMirror(fixture.store(), "ticks"));
  CHECK(found.keyType == "string");
  CHECK(found.fields == std::vector<MirrorDescription::Field>{{"time", "int64"},
                                                              {"name", "string"},
                                                              {"price", "float64"},
                                                              {"volume", "optional<int64>"}});
  CHECK(found.pointIndex == "the last to arrive (version 1)");
  CHECK(found.indexes.size() == 2);
  CHECK(found.indexes.at("by_time") == "a range index of version 1 over field \"time\" (int64)");
  CHECK_FALSE(found.hasChangelog);
  CHECK(found.position == ticks.position());
  CHECK(found.stats.keys == 2);
  CHECK(found.stats.rows == std::map<std::string, std::uint64_t>{{"by_time", 3}});
  CHECK(found.stats.tailRows == valueOf(ticks.stats()).tailRows);
  CHECK(valueOf(describeMirror(fixture.store(), "empty")).hasChangelog);
  CHECK_ERROR(describeMirror(fixture.store(), "gone"), kNotFound, "\"gone\"");
  CHECK_ERROR(describeMirror(nullptr, "ticks"), kInvalidArgument, "null");
  CHECK_ERROR(listMirrors(nullptr), kInvalidArgument, "null");
  CHECK(valueOf(contentsOf(*fixture.store())) == before);
}

}  // namespace
}  // namespace rangeline::testing::backup_test
