#include "model/model.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "model/checks.hpp"
#include "model/generator.hpp"
#include "support/status.hpp"
#include "support/stores.hpp"

namespace rangeline::testing::model {
namespace {

std::optional<double> doubledAmount(const Reading& reading) {
  return reading.id == 0 ? std::nullopt : std::optional(2 * reading.amount);
}

std::string describe(const Question& question) { return fmt::format("{}", queryOf(question)); }

/// One seed's random steps, each taken by a mirror and by the model.
class Script {
 public:
  Script(std::uint64_t seed, bool onDisk) : seed_(seed), random_(seed) {
    if (onDisk) disk_.emplace();
    open();
  }

  void run(int steps) {
    for (int step = 0; step < steps; ++step) {
      INFO("RANGELINE_SEED=", seed_, ", step ", step);
      const std::uint64_t writes = mirror_->position().writes();
      change();
      REQUIRE(mirror_->position().writes() >= writes);
      read(*mirror_, model_);
      if (random_.oneIn(2)) turnPage();
      if (random_.oneIn(3)) usePast();
    }
    INFO("RANGELINE_SEED=", seed_, ", at the end");
    finishCursors();
    compareEverything();
    reopen();
    compareEverything();
  }

 private:
  struct Past {
    Snapshot<Key, Reading> snapshot;
    Model model;
  };

  struct HalfRead {
    Question question;
    Cursor<Key, Reading> cursor;
    Rows rest;
  };

  void open() {
    const std::shared_ptr<Store> store = disk_ ? disk_->store() : memory_.store();
    mirror_ = valueOf(openReadings(store, "readings", random_.rules(), random_.options()));
  }

  void change() {
    const std::uint64_t roll = random_.below(100);
    if (roll < 56) return apply();
    if (roll < 66) return writeOne();
    if (roll < 72) return update();
    if (roll < 82) return eraseAll();
    if (roll < 85) return movePosition();
    if (roll < 87) return refuseBatch();
    if (roll < 89) return purge();
    if (roll < 93) return reopen();
    if (roll < 99 || !random_.oneIn(4)) {
      REQUIRE_OK(mirror_->compact());
    } else {
      REQUIRE_OK(mirror_->clear());
      model_.clear();
    }
  }

  void apply() {
    if (!random_.oneIn(12)) lastBatch_ = random_.batch(model_.offsets());
    const std::uint64_t writes = mirror_->position().writes();
    REQUIRE_OK(mirror_->apply(lastBatch_));
    REQUIRE(mirror_->position().writes() - writes == model_.apply(lastBatch_));
  }

  void refuseBatch() {
    std::vector<Write> batch = random_.batch(model_.offsets());
    for (const std::int64_t offset : {2, 1})
      batch.push_back({random_.key(), random_.reading(), Origin{"backwards", 0, offset}});
    const Position before = mirror_->position();
    CHECK_ERROR(mirror_->apply(batch), kInvalidArgument, "offset");
    REQUIRE(mirror_->position() == before);
  }

  std::optional<Reading> readingOrDelete() {
    return random_.oneIn(5) ? std::nullopt : std::optional(random_.reading());
  }

  void writeOne() {
    const Key key = random_.key();
    const std::optional<Reading> value = readingOrDelete();
    REQUIRE_OK(value ? mirror_->put(key, *value) : mirror_->erase(key));
    model_.write(key, value);
  }

  void update() {
    const Key key = random_.key();
    const std::optional<Reading> next = readingOrDelete();
    const bool commits = !random_.oneIn(3);
    std::optional<Reading> seen;
    const absl::StatusOr<bool> wrote = mirror_->update(key, [&](std::optional<Reading>& value) {
      seen = std::exchange(value, next);
      return commits;
    });
    REQUIRE(seen == model_.get(key));
    if (commits && next && model_.isLate(key, *next)) {
      CHECK_ERROR(wrote, kFailedPrecondition, "withLatestBy");
      return;
    }
    REQUIRE(valueOf(wrote) == commits);
    if (commits) model_.write(key, next);
  }

  void eraseAll() {
    const Question question = random_.oneIn(6) ? page_ : random_.question();
    Spare spare = random_.pick({Spare::kNothing, Spare::kLastRow, Spare::kLastRowInRange});
    if (question.source != Question::kHistory) spare = Spare::kNothing;
    INFO("erasing ", describe(question), " with Spare ", static_cast<int>(spare));
    const absl::StatusOr<std::uint64_t> erased = mirror_->eraseAll(queryOf(question), spare);

    const bool narrowed = question.keys || question.prefix || question.keyRange.isBounded() ||
                          !question.filters.empty();
    // A bound that can leave nothing out may be taken for none.
    if (!narrowed && (!question.range.isBounded() || (!erased.ok() && spansType(question)))) {
      CHECK_ERROR(erased, kInvalidArgument, "clear()");
      return;
    }
    REQUIRE(valueOf(erased) == model_.eraseAll(question, spare));
  }

  static bool spansType(const Question& question) {
    const std::int64_t greatest = question.field == kLevel
                                      ? std::numeric_limits<std::int32_t>::max()
                                      : std::numeric_limits<std::int64_t>::max();
    return question.range.contains({"", -greatest - 1}) && question.range.contains({"", greatest});
  }

  void movePosition() {
    const Origin origin = random_.origin(model_.offsets());
    if (random_.oneIn(3)) {
      REQUIRE_OK(mirror_->resetTopic(origin.topic));
      model_.resetTopic(origin.topic);
    } else {
      REQUIRE_OK(mirror_->advanceTo(origin));
      model_.advanceTo(origin);
    }
  }

  void purge() {
    std::vector<Key> keys(random_.below(3));
    for (Key& key : keys) model_.purge(key = random_.key());
    REQUIRE_OK(mirror_->purge(keys));
  }

  /// Snapshots and cursors outlive the mirror, but not the store's closing.
  void reopen() {
    const Position before = mirror_->position();
    mirror_.reset();
    if (disk_ && random_.oneIn(2)) {
      finishCursors();
      pasts_.clear();
      disk_->reopen();
    }
    open();
    REQUIRE(mirror_->position() == before);
  }

  void read(const Reader<Key, Reading>& reader, const Model& model) {
    requireOffsets(reader.position(), model);
    const Key key = random_.key();
    REQUIRE(valueOf(reader.get(key)) == model.get(key));

    const Question question = random_.question();
    INFO(describe(question));
    const Rows rows = model.answer(question);
    requireRows(valueOf(reader.query(queryOf(question)).toVector()), rows);
    REQUIRE(valueOf(reader.count(queryOf(question))) == rows.size());

    const std::int64_t width = random_.pick({1, 3, 10, 200, 100'000});
    const std::uint64_t source = random_.below(5);
    if (source == 0) requireTotals(reader, question, rows, &Reading::amount, width);
    if (source == 1) requireTotals(reader, question, rows, &Reading::level, width);
    if (source == 2) requireTotals(reader, question, rows, doubledAmount, width);
  }

  /// Reads up to `count` rows, and removes them from `rest`. Returns the last.
  static std::optional<Row> readSome(Cursor<Key, Reading>& cursor, Rows& rest, std::size_t count) {
    const auto wanted = std::span(rest).first(std::min(count, rest.size()));
    std::vector<Entry<Key, Reading>> actual;
    while (actual.size() < count) {
      const Entry<Key, Reading>* entry = valueOf(cursor.next());
      if (entry == nullptr) break;
      actual.push_back(*entry);
    }
    requireRows(actual, wanted);
    std::optional<Row> last = wanted.empty() ? std::nullopt : std::optional(*wanted.back());
    rest.erase(rest.begin(), rest.begin() + std::ssize(wanted));
    return last;
  }

  /// A page ends at its limit, or where its reader stops.
  void turnPage() {
    if (!page_.token) page_ = random_.question();
    if (random_.oneIn(5)) random_.narrow(page_);
    page_.limit.reset();
    Rows rest = model_.answer(page_);
    const std::size_t count =
        random_.oneIn(10) ? rest.size() : random_.below(random_.pick({4U, 30U}));
    if (random_.oneIn(2)) page_.limit = count;
    INFO("paging ", describe(page_));
    if (page_.limit)
      REQUIRE(valueOf(mirror_->count(queryOf(page_))) == std::min(count, rest.size()));

    Cursor<Key, Reading> cursor = mirror_->query(queryOf(page_));
    if (std::optional<Row> last = readSome(cursor, rest, count)) page_.after = std::move(last);
    page_.token = cursor.pageToken();
    REQUIRE(page_.token.has_value() == !rest.empty());
    if (!page_.token) page_.after.reset();
  }

  void usePast() {
    if (pasts_.empty() || random_.oneIn(5)) pasts_.push_back({mirror_->snapshot(), model_});
    if (pasts_.size() > 3) pasts_.pop_front();
    {
      INFO("in a snapshot");
      const Past& past = pasts_[random_.below(pasts_.size())];
      read(past.snapshot, past.model);
    }

    if (cursors_.size() < 3) {
      const Question question = random_.question();
      cursors_.push_back({question, mirror_->query(queryOf(question)), model_.answer(question)});
    }
    for (HalfRead& held : cursors_) {
      INFO("in a cursor held on ", describe(held.question));
      readSome(held.cursor, held.rest, random_.below(8));
      // Asking for a token must not disturb the reading.
      if (random_.oneIn(3) && !held.question.limit)
        REQUIRE(held.cursor.pageToken().has_value() == !held.rest.empty());
    }
    if (cursors_.front().rest.empty() || random_.oneIn(6)) finishCursor();
  }

  void finishCursor() {
    HalfRead& held = cursors_.front();
    INFO("in a cursor held on ", describe(held.question));
    requireRows(valueOf(held.cursor.toVector()), held.rest);
    cursors_.pop_front();
  }

  void finishCursors() {
    while (!cursors_.empty()) finishCursor();
  }

  void compareEverything() {
    const auto compare = [&](const Question& question) {
      INFO(describe(question));
      const Rows rows = model_.answer(question);
      requireRows(valueOf(mirror_->query(queryOf(question)).toVector()), rows);
      return rows.size();
    };
    REQUIRE_OK(mirror_->verify());
    const MirrorStats stats = valueOf(mirror_->stats());
    REQUIRE(stats.keys == compare({}));
    for (const Field field : kFields) {
      REQUIRE(stats.rows.at(historyName(field)) ==
              compare({.source = Question::kHistory, .field = field}));
      if (random_.rules().hasSecondaries)
        compare({.source = Question::kSecondary, .field = field, .byRange = true});
    }
  }

  std::uint64_t seed_;
  Generator random_;
  InMemory memory_;
  std::optional<OnLevelDb> disk_;
  std::optional<Readings> mirror_;
  Model model_{random_.rules()};
  std::vector<Write> lastBatch_;
  Question page_;
  std::deque<Past> pasts_;
  std::deque<HalfRead> cursors_;
};

TEST_CASE("a mirror in memory answers as the model does") {
  for (const std::uint64_t seed : seeds(6)) Script(seed, false).run(250);
}

TEST_CASE("a mirror on LevelDB answers as the model does") {
  for (const std::uint64_t seed : seeds(3)) Script(seed, true).run(100);
}

TEST_CASE("a merge by range value is right when its keys' pages are too large to hold") {
  const Rules rules;
  const Readings mirror = valueOf(openReadings(InMemoryStore::create(), "readings", rules, {}));
  Model model(rules);
  const auto putToAll = [&](std::int64_t time, std::size_t noteBytes) {
    for (std::int64_t number = 0; number < 36; ++number) {
      const Write record{{"acme", number},
                         Reading{.time = time, .note = std::string(noteBytes, 'n')}};
      REQUIRE_OK(mirror.apply({record}));
      model.write(record.key, record.value);
    }
  };
  for (const std::int64_t time : {1, 1, 3}) putToAll(time, 0);
  putToAll(4, std::size_t{1} << 20);
  for (const std::int64_t time : {1, 2, 5}) putToAll(time, 0);

  for (const bool descending : {false, true}) {
    const Question question{
        .source = Question::kHistory, .descendingRange = descending, .byRange = true};
    requireRows(valueOf(mirror.query(queryOf(question)).toVector()), model.answer(question));
  }
}

TEST_CASE("an erasure of several steps spares what is written between them") {
  const Rules rules;
  const Readings mirror = valueOf(openReadings(InMemoryStore::create(), "readings", rules, {}));
  constexpr std::int64_t kKeys = 2100;
  std::vector<Write> early;
  std::vector<Write> meanwhile;
  for (std::int64_t number = 0; number < kKeys; ++number) {
    const Key key{"acme", number};
    for (const std::int64_t time : {1, 3}) early.push_back({key, Reading{.time = time}});
    if (number % 50 == 0) meanwhile.push_back({key, Reading{.time = 2}});
  }
  REQUIRE_OK(mirror.apply(early));

  // The filter writes as it passes each key, into the middle of the rows that are to go.
  auto next = meanwhile.begin();
  const auto writeMeanwhile = [&](const Key& key, const Reading& /*value*/) {
    if (next != meanwhile.end() && next->key == key) REQUIRE_OK(mirror.apply({*next++}));
    return true;
  };
  const Question history{.source = Question::kHistory};
  REQUIRE(valueOf(mirror.eraseAll(queryOf(history).where(writeMeanwhile))) == early.size());

  Model model(rules);
  model.apply(meanwhile);
  requireRows(valueOf(mirror.query(queryOf(history)).toVector()), model.answer(history));
}

}  // namespace
}  // namespace rangeline::testing::model
