#include "derive/time_model.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "model/seeds.hpp"

namespace rangeline::testing::time_model {
namespace {

/// Makes the same random writes to a mirror and to its model, and compares their answers.
class Trial {
 public:
  Trial(MirrorFixture& fixture, std::uint64_t seed) : fixture_(&fixture), random_(seed) {
    const auto grace = [&] { return below(2) == 0 ? std::nullopt : std::optional(below(12)); };
    model_ = {static_cast<Equals>(seed % 3), {{4, 4, grace()}, {7, 3, grace()}, {2, 0, grace()}}};
    open();
  }

  void step() {
    now_ += below(3);
    const std::int64_t choice = below(40);
    if (choice == 0) {
      model_.purge("a");
      REQUIRE_OK(ticks_->purge({"a"}));
    } else if (choice == 1) {
      REQUIRE_OK(ticks_->compact());
    } else if (choice == 2) {
      open();
    } else if (choice < 5) {
      const std::int64_t cutoff = now_ - 5 - below(20);
      model_.trim(cutoff);
      REQUIRE_OK(ticks_->trim(kByTime, cutoff));
    } else {
      Batch batch;
      for (std::int64_t left = 1 + below(choice < 20 ? 8 : 1); left > 0; --left) addWrite(batch);
      REQUIRE_OK(batch.commit());
    }
    model_.commit();
    compareTables();
    compareMoment();
    compareVersions();
  }

  void finish() const { CHECK_OK(ticks_->verify()); }

 private:
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }
  std::int64_t anyTime() { return now_ - below(below(3) == 0 ? 30 : 5); }
  std::string anyKey() { return {static_cast<char>('a' + below(3))}; }

  void open() {
    changes_.reset();
    ticks_.reset();
    groups_.reset();
    targets_.clear();
    fixture_->reopen();
    const auto store = fixture_->store();
    for (const char* name : {"tumbling", "hopping", "sessions"})
      targets_.push_back(valueOf(WindowCounts::open(store, name, fixture_->options())));
    groups_ = valueOf(GroupCounts::open(store, "groups", fixture_->options()));
    const auto fold = [&](std::size_t n) {
      return countInto(targets_[n], model_.folds[n].windows());
    };
    ticks_ = openTicks(*fixture_,
                       model_.equals == Equals::kKept       ? kByTime
                       : model_.equals == Equals::kReplaced ? kByTime.withReplacement()
                                                            : kByTime.versioned(),
                       kByName, fold(0), fold(1), fold(2), countByName(*groups_));
    followed_.clear();
    changes_ = valueOf(subscribe(*ticks_, everyKey(), {.start = Start::currentRows()}));
  }

  void addWrite(Batch& batch) {
    const std::string key = anyKey();
    const Tick tick{anyTime(), std::string(below(3), 'n'), 0, 1 + below(2) * 100};
    const Rows& rows = model_.history[key];
    const std::int64_t choice = below(10);
    if (choice < 2) {
      const Tick taken = rows.empty() ? tick : rows[below(std::ssize(rows))].tick.value_or(tick);
      model_.retract(key, taken);
      batch.retract(*ticks_, key, taken, kByTime);
    } else if (choice == 2 && model_.equals == Equals::kVersioned) {
      model_.write(key, {tick.time, {}});
      batch.eraseAt(*ticks_, key, kByTime, tick.time);
    } else if (choice == 2) {
      model_.current.erase(key);
      batch.erase(*ticks_, key);
    } else if (choice == 3) {
      const auto raise = [](std::optional<Tick>& value) { return value && ++*value->volume > 0; };
      std::optional<Tick> raised;
      if (model_.current.contains(key)) raised = model_.current[key];
      if (raise(raised)) model_.write(key, {raised->time, raised});
      batch.update(*ticks_, key, raise);
    } else {
      model_.write(key, {tick.time, tick});
      batch.put(*ticks_, key, tick);
    }
  }

  void compareTables() {
    REQUIRE(contentsOf(*ticks_) == model_.current);
    while (const auto change = valueOf(changes_->poll())) {
      followed_.erase(change->key);
      if (change->kind == ChangeKind::kSet) followed_[change->key] = *change->value;
    }
    REQUIRE(followed_ == model_.current);
    for (std::size_t n = 0; n < targets_.size(); ++n) {
      INFO(targets_[n].name());
      REQUIRE(contentsOf(targets_[n]) == model_.folds[n].totals);
    }
    std::map<std::string, std::int64_t> groups;
    for (const auto& [key, tick] : model_.current) {
      if (!tick.name.empty()) groups[tick.name] += weightOf(tick);
    }
    REQUIRE(contentsOf(*groups_) == groups);

    std::vector<Entry<std::string, Tick>> rows;
    for (const auto& [key, history] : model_.history) {
      for (const Row& row : history) {
        if (row.tick && row.time >= model_.cutoff) rows.push_back({key, *row.tick});
      }
    }
    REQUIRE(valueOf(ticks_->query(everyRow()).toVector()) == rows);
    REQUIRE(valueOf(ticks_->count(everyRow())) == rows.size());
  }

  void compareMoment() {
    const std::string key = anyKey();
    const std::int64_t time = anyTime();
    INFO("key ", key, " as of ", time);
    const auto query = TickQuery::withKey(key);
    const auto found = ticks_->query(query.asOf(kByTime, time)).toVector();
    const auto left = valueOf(Ticks::open(InMemoryStore::create(), "left", kByTime));
    putAt(left, key, {time, time + 1, time + 4});
    const auto order = below(2) == 0 ? query : query.withDescendingRange();
    const auto pairs = asOfJoin(left, order, kByTime, *ticks_, kByTime).toVector();
    if (time < model_.cutoff) {
      CHECK_ERROR(found, kOutOfRange, "cutoff");
      CHECK_ERROR(pairs, kOutOfRange, "cutoff");
      return;
    }
    REQUIRE((valueOf(found).empty() ? std::nullopt : std::optional(found->at(0).value)) ==
            model_.asOf(key, time));
    for (const auto& row : valueOf(pairs)) REQUIRE(row.right == model_.asOf(key, row.left.time));

    std::vector<Entry<std::pair<std::string, std::int64_t>, Tick>> samples;
    for (std::int64_t at = time; at <= time + 3; ++at) {
      if (const auto tick = model_.asOf(key, at)) samples.push_back({{key, at}, *tick});
    }
    REQUIRE(valueOf(ticks_->sample(query.over(kByTime, time, time + 3), kByTime, 1)) == samples);
  }

  void compareVersions() {
    const std::int64_t from = std::max(anyTime(), model_.cutoff);
    const std::int64_t to = from + below(15);
    TickQuery query = everyKey().over(kByTime, from, to).withLimit(1 + below(6));
    const bool isByRange = below(2) == 0;
    const bool isDescending = below(2) == 0;
    if (isByRange) query = query.orderedByRange();
    if (isDescending) query = query.withDescendingRange();
    INFO(textOf(query));
    auto wanted = model_.versions(from, to);
    std::ranges::sort(wanted, {}, [&](const auto& entry) {
      const std::int64_t time = entry.value.validFrom * (isDescending ? -1 : 1);
      return std::tuple(isByRange ? time : 0, entry.key, time);
    });
    decltype(wanted) paged;
    for (std::optional<std::string> token = ""; token;) {
      auto page = ticks_->versions(query.after(*token), kByTime);
      for (const auto& entry : page) paged.push_back(entry);
      token = page.pageToken();
    }
    REQUIRE(paged == wanted);
  }

  MirrorFixture* fixture_;
  std::mt19937_64 random_;
  std::int64_t now_ = -10;
  Model model_;
  std::vector<WindowCounts> targets_;
  std::optional<GroupCounts> groups_;
  std::optional<Ticks> ticks_;
  std::optional<Subscription<std::string, Tick>> changes_;
  std::map<std::string, Tick> followed_;  ///< the table that `changes_` has built
};

MIRROR_TEST_CASE("versions, corrections, cutoffs, windows and groups agree with a model") {
  for (const std::uint64_t seed : model::seeds(3)) {
    {
      Trial trial(fixture, seed);
      for (int step = 0; step < 100; ++step) {
        INFO("RANGELINE_SEED=", seed, ", step ", step);
        trial.step();
      }
      trial.finish();
    }
    for (const std::string& name : valueOf(listMirrors(fixture.store())))
      REQUIRE_OK(dropMirror(fixture.store(), name));
  }
}

}  // namespace
}  // namespace rangeline::testing::time_model
