// Uses whose costs could grow faster than the job: one operation at some size, and at ten times it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "engines/mirror_by_time.hpp"
#include "harness/meters.hpp"
#include "harness/scratch_folder.hpp"
#include "harness/suite.hpp"
#include "rangeline/store/leveldb_store.hpp"

namespace bench::growth_bench {
namespace {

using Place = std::tuple<std::int32_t, std::int64_t>;  // a queue, and a place in it
using Jobs = rangeline::Mirror<Place, std::int64_t>;
using Query = rangeline::RangeQuery<Place, std::int64_t>;

constexpr std::size_t kReads = 1000;
constexpr std::size_t kWritesPerRead = 5;

std::shared_ptr<rangeline::Store> openStore(const std::filesystem::path& folder) {
  return rangeline::LevelDbStore::open(folder).value();
}

/// A mirror that is written with many erases, and read beside the erased keys.
class Use {
 public:
  virtual ~Use() = default;

  virtual void write() = 0;
  /// Throws if the answer is wrong.
  virtual void read() const = 0;

 protected:
  /// The last store must be closed by now.
  std::shared_ptr<rangeline::Store> newStore() const { return openStore(folder_.path()); }

 private:
  ScratchFolder folder_;
};

struct QueueShape {
  std::int32_t queues = 1;
  std::int64_t length = 100;
  bool descends = false;  ///< whether keys go down, so that the head is the last key
  bool readsNewest = false;
  rangeline::MirrorOptions options = {};
};

/// Puts at one end of each queue and erases at the other, and reads an end of each.
class Queues final : public Use {
 public:
  explicit Queues(QueueShape shape) : shape_(shape) {
    reopen();
    while (count_ < shape_.length) write();
  }

  void reopen() {
    jobs_.reset();
    jobs_ = Jobs::open(newStore(), "jobs", shape_.options).value();
  }

  void write() override {
    const std::int64_t way = shape_.descends ? -1 : 1;
    for (std::int32_t queue = 0; queue < shape_.queues; ++queue) {
      check(jobs_->put({queue, way * count_}, count_));
      if (count_ >= shape_.length) check(jobs_->erase({queue, way * (count_ - shape_.length)}));
    }
    ++count_;
  }

  void read() const override {
    const std::int64_t wanted = shape_.readsNewest ? count_ - 1 : count_ - shape_.length;
    for (std::int32_t queue = 0; queue < shape_.queues; ++queue) {
      Query end = Query::withPrefix(std::tuple(queue)).withLimit(1);
      if (shape_.descends != shape_.readsNewest) end = end.withDescendingKeys();
      const auto rows = jobs_->query(end).toVector().value();
      expect(rows.size() == 1 && rows[0].value == wanted);
    }
  }

 private:
  QueueShape shape_;
  std::optional<Jobs> jobs_;
  std::int64_t count_ = 0;
};

/// Puts and erases one key between two that stay, and reads them through a secondary index.
class Churn final : public Use {
 public:
  Churn() { check(jobs_.apply({{{0, 1}, 1}, {{0, 3}, 3}})); }

  void write() override {
    isThere_ = !isThere_;
    check(isThere_ ? jobs_.put({0, 2}, 2) : jobs_.erase({0, 2}));
  }

  void read() const override {
    const Query all = Query::withNoBounds().by(byValue_);
    const Query reversed = all.withDescendingRange().withDescendingKeys();
    for (const Query& query : {all, reversed}) {
      std::int64_t sum = 0;
      for (const auto& [key, value] : jobs_.query(query)) sum += value;
      expect(sum == (isThere_ ? 6 : 4));
    }
  }

 private:
  rangeline::SecondaryIndexProcessor<std::int64_t, std::int64_t> byValue_{
      "by_value", [](const std::int64_t& value) { return value; }};
  Jobs jobs_ = Jobs::open(newStore(), "jobs", byValue_).value();
  bool isThere_ = false;
};

/// Writes `small` so many times and `large` ten times as often, with no read. They then take turns
/// to be timed, so that the machine's changes of speed fall on both alike.
Measurement compare(Use& small, Use& large, std::size_t writes) {
  for (std::size_t n = 0; n < writes; ++n) small.write();
  for (std::size_t n = 0; n < 10 * writes; ++n) large.write();
  const double firstRead = secondsFor([&] { large.read(); });
  std::array<double, 2> reading{};
  std::array<double, 2> writing{};
  for (std::size_t turn = 0; turn < 2 * kReads; ++turn) {
    Use& use = turn % 2 == 0 ? small : large;
    writing[turn % 2] += secondsFor([&] {
      for (std::size_t n = 0; n < kWritesPerRead; ++n) use.write();
    });
    reading[turn % 2] += secondsFor([&] { use.read(); });
  }
  return {.seconds = reading[1] + writing[1],
          .counters = {{"read_growth", reading[1] / reading[0]},
                       {"write_growth", writing[1] / writing[0]},
                       {"read_us", reading[1] / kReads * 1e6},
                       {"first_read_us", firstRead * 1e6}}};
}

/// Reopens queues that `erases` jobs have left, each, and queues of the same length that none has.
/// They then take turns to have their heads read.
Measurement compareReopened(const QueueShape& shape, std::size_t erases) {
  constexpr std::size_t kRounds = 100;
  Queues unworn(shape);
  Queues worn(shape);
  for (std::size_t n = 0; n < erases; ++n) worn.write();
  unworn.reopen();
  worn.reopen();

  double ofUnworn = 0;
  double ofWorn = 0;
  const auto readBoth = [&] {
    ofUnworn += secondsFor([&] { unworn.read(); });
    ofWorn += secondsFor([&] { worn.read(); });
  };
  readBoth();
  const double first = ofWorn;
  const double firstGrowth = ofWorn / ofUnworn;
  for (std::size_t round = 1; round < kRounds; ++round) readBoth();
  return {.seconds = ofWorn,
          .counters = {{"read_growth", ofWorn / ofUnworn},
                       {"read_us", ofWorn / kRounds * 1e6},
                       {"first_read_growth", firstGrowth},
                       {"first_read_us", first * 1e6}}};
}

void fillDistinct(const MirrorByTime<Quote>& rows, Key keys) {
  std::vector<rangeline::Record<Key, Quote>> batch;
  for (Key key = 0; key < keys; ++key) {
    batch.push_back({key, Quote{.time = 3 * key, .price = static_cast<double>(key % 997)}});
    if (batch.size() < 1000 && key + 1 < keys) continue;
    check(rows.mirror.apply(batch));
    batch.clear();
  }
}

/// Closing the store under a mirror leaves its folder as a kill does.
Measurement reopen(std::size_t keys, bool isClean) {
  const ScratchFolder folder;
  std::optional<MirrorByTime<Quote>> rows;
  {
    const auto store = openStore(folder.path());
    fillDistinct(rows.emplace(store), static_cast<Key>(keys));
    if (!isClean) store->close();
  }
  const double closing = secondsFor([&] { rows.reset(); });
  std::shared_ptr<rangeline::Store> store;
  const double ofStore = secondsFor([&] { store = openStore(folder.path()); });
  const double ofMirror = secondsFor([&] { rows.emplace(store); });
  std::size_t next = 0;
  for (const auto& [key, quote] : rows->mirror.query(MirrorByTime<Quote>::Query::withNoBounds()))
    expect(key == static_cast<Key>(next++) && quote.time == 3 * key);
  expect(next == keys);
  store->close();
  return {.seconds = ofStore + ofMirror,
          .counters = {{"open_ms", (ofStore + ofMirror) * 1000},
                       {"open_store_ms", ofStore * 1000},
                       {"close_ms", closing * 1000}}};
}

void addErased(Suite& suite) {
  Table table{"growth: the cost of one operation after ten times the erases"};
  const auto add = [&](const std::string& name, const char* row, std::size_t writes, auto make) {
    suite.once.push_back({name, [=, scaled = suite.settings.scaled(writes)] {
                            auto small = make();
                            auto large = make();
                            return compare(small, large, scaled);
                          }});
    table.cells.insert(
        table.cells.end(),
        {{row, "A read", measured(name, "read_growth"), atMost(1.5)},
         {row, "A write", measured(name, "write_growth"), atMost(1.5)},
         {row, "The first read", measured(name, "first_read_us"), atMost(1000), " µs"}});
  };
  const auto queues = [](QueueShape shape) { return [=] { return Queues(shape); }; };
  add("growth/queue", "A queue's head", 50'000, queues({}));
  add("growth/queue_down", "Its head, with keys going down", 10'000, queues({.descends = true}));
  add("growth/queue_newest", "Its newest key", 10'000, queues({.readsNewest = true}));
  add("growth/queues", "The heads of 5 queues", 3000, queues({.queues = 5}));
  add("growth/queues_sealed", "Those of 3 that outgrow the tail", 5000,
      queues({.queues = 3, .length = 5000, .options = {.memoryBytes = 4 << 20}}));
  add("growth/churn", "A churned secondary index", 20'000, [] { return Churn(); });
  suite.tables.push_back(table);
}

void addWorn(Suite& suite) {
  Table table{"growth: the heads of 100 worn queues, after a reopen"};
  const auto add = [&](const std::string& name, const char* row, QueueShape shape) {
    const std::size_t erases = suite.settings.scaled(5000);
    suite.once.push_back({name, [=] { return compareReopened(shape, erases); }});
    table.cells.insert(table.cells.end(),
                       {{row, "100 rounds ÷ new queues", measured(name, "read_growth"), atMost(3)},
                        {row, "The first ÷ new queues", measured(name, "first_read_growth")},
                        {row, "A round", measured(name, "read_us"), {}, " µs"},
                        {row, "The first round", measured(name, "first_read_us"), {}, " µs"}});
  };
  add("growth/worn_short", "Queues of 100", {.queues = 100});
  add("growth/worn_sealed", "Queues of 2,000, which outgrow the tail",
      {.queues = 100, .length = 2000, .options = {.memoryBytes = 4 << 20}});
  suite.tables.push_back(table);
}

void addOpening(Suite& suite) {
  const std::size_t keys = suite.settings.scaled(100'000);
  Table table{"growth: opening a mirror of 1,000,000 distinct keys"};
  for (const bool isClean : {true, false}) {
    const std::string name = isClean ? "growth/open_clean" : "growth/open_killed";
    suite.once.push_back({name + "/small", [=] { return reopen(keys, isClean); }});
    suite.once.push_back({name + "/large", [=] { return reopen(10 * keys, isClean); }});
    const Figure small = measured(name + "/small", "open_ms");
    const Figure large = measured(name + "/large", "open_ms");
    const char* row = isClean ? "After a clean close" : "After a kill";
    table.cells.insert(table.cells.end(), {{row, "Time", large, atMost(1000), " ms"},
                                           {row, "÷ 100,000 keys", ratio(large, small)}});
  }
  suite.tables.push_back(table);
}

void define(Suite& suite) {
  addErased(suite);
  addWorn(suite);
  addOpening(suite);
}

const bool kAdded = addSuite(24, define);

}  // namespace
}  // namespace bench::growth_bench
