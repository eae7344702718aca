#pragma once

#include <absl/status/status.h>
#include <doctest/doctest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "rangeline/rangeline.hpp"
#include "support/status.hpp"

// The writes that made release-1.1.0/store, and those that the tests add to it. The committed files
// depend on every number here.

namespace rangeline::testing::release {

struct Item {
  std::int64_t time = 0;
  std::string city;
  std::int64_t amount = 0;
  double price = 0;
  std::optional<std::string> note = "from before notes";
};
RANGELINE_FIELDS(Item, time, city, amount, price, note);

/// What `Item` was at first.
struct OldItem {
  std::string city;
  std::int32_t lot = 0;
  double price = 0;
  std::int64_t time = 0;
  std::int64_t amount = 0;
};
RANGELINE_FIELDS(OldItem, city, lot, price, time, amount);

using RateKey = std::tuple<std::string, std::int32_t>;
using Window = std::tuple<std::string, std::int64_t, std::int64_t>;

inline const RangeIndexProcessor kByTime("by_time", &Item::time);
inline const auto kVersions = RangeIndexProcessor("versions", &Item::time).versioned();
inline const SecondaryIndexProcessor kByCity("by_city", &Item::city);
inline const SecondaryIndexProcessor kByAmount("by_amount", &Item::amount);

/// Seals nothing unless it is told to.
inline constexpr MirrorOptions kRoomy{.chunkRows = 16};
/// Seals in most writes.
inline constexpr MirrorOptions kTiny{.memoryBytes = std::size_t{16} << 10, .chunkRows = 16};

inline void addAmount(std::int64_t& total, const Item& item) { total += item.amount; }
inline void subtractAmount(std::int64_t& total, const Item& item) { total -= item.amount; }
inline void addTotal(std::int64_t& total, const std::int64_t& later) { total += later; }

/// All of the store's mirrors. The first three are the targets of folds.
struct Mirrors {
  Mirrors(const std::shared_ptr<Store>& store, const MirrorOptions& options,
          const Migration& ofAccounts = {}, const Migration& ofTrades = {})
      : cities(valueOf(Mirror<std::string, std::int64_t>::open(store, "cities", options))),
        windows(valueOf(Mirror<Window, std::int64_t>::open(store, "windows", options))),
        sessions(valueOf(Mirror<Window, std::int64_t>::open(store, "sessions", options))),
        accounts(valueOf(Mirror<std::int64_t, Item>::open(
            store, "accounts", options, ofAccounts, kByCity, kByAmount, Changelog(),
            groupInto(cities, &Item::city, addAmount, subtractAmount)))),
        trades(valueOf(Mirror<std::string, Item>::open(
            store, "trades", options, ofTrades, kByTime, Changelog(),
            PointIndexProcessor<Item>().withLatestBy(&Item::time),
            foldInto(windows, kByTime, Windows::tumbling(200).withGrace(100), addAmount),
            foldInto(sessions, kByTime, Windows::sessions(40), addAmount, addTotal)))),
        rates(valueOf(Mirror<RateKey, Item>::open(store, "rates", options, kVersions, kByCity))) {}

  void forEach(const auto& visit) const {
    visit(accounts);
    visit(trades);
    visit(rates);
    visit(cities);
    visit(windows);
    visit(sessions);
  }

  absl::Status compact() const {
    absl::Status status;
    forEach([&](const auto& mirror) { status.Update(mirror.compact()); });
    return status;
  }

  Mirror<std::string, std::int64_t> cities;
  Mirror<Window, std::int64_t> windows;
  Mirror<Window, std::int64_t> sessions;
  Mirror<std::int64_t, Item> accounts;
  Mirror<std::string, Item> trades;
  Mirror<RateKey, Item> rates;
};

/// SplitMix64, which gives the same numbers under every standard library.
class Random {
 public:
  Random(std::uint64_t seed, int record) : state_(seed << 32 | static_cast<unsigned>(record)) {}

  int below(int bound) {
    std::uint64_t word = state_ += 0x9e37'79b9'7f4a'7c15;
    word = (word ^ word >> 30) * 0xbf58'476d'1ce4'e5b9;
    word = (word ^ word >> 27) * 0x94d0'49bb'1331'11eb;
    return static_cast<int>((word ^ word >> 31) % static_cast<unsigned>(bound));
  }
  bool oneIn(int chances) { return below(chances) == 0; }

 private:
  std::uint64_t state_;
};

// Each mirror's records are numbered from 0, and each is a function of its number alone.

inline constexpr int kOldRecords = 150;    ///< those before this one were written as `OldItem`s
inline constexpr int kFirstFurther = 600;  ///< those from this one on are not in the folder

inline std::string cityAt(int n) {
  // Names both shorter and longer than the 8 bytes to which a secondary entry is padded.
  return n == 0 ? "" : (n % 3 == 0 ? "Newcastle upon " : "c") + std::to_string(n);
}

/// Its time is about twice its number, but some are late.
inline Item itemAt(int n, Random& random) {
  Item item;
  item.time = 2 * n - 100 - (random.oneIn(6) ? random.below(300) : 0);
  item.city = cityAt(random.below(60));
  item.amount = random.below(200) - 50;
  item.price = random.oneIn(20) ? 1.0 / 3 : random.below(10'000) / 100.0;
  if (n >= kOldRecords)
    item.note = random.oneIn(3) ? std::optional("n" + std::to_string(n)) : std::nullopt;
  return item;
}

/// The folder's keys are even. A third of the further ones fall between them, or beyond both ends.
inline Record<std::int64_t, Item> accountAt(int n) {
  Random random(1, n);
  const bool isNew = n >= kFirstFurther && random.oneIn(3);
  const int key = isNew ? 2 * random.below(600) - 399 : 2 * random.below(500) - 300;
  Record<std::int64_t, Item> record{key, itemAt(n, random), Origin{"accounts", n % 2, n}};
  if (random.oneIn(n < kFirstFurther ? 9 : 4)) record.value.reset();
  return record;
}

/// Every twentieth key has a chain of chunks, and the others so few rows that they share. The keys
/// from 80 on have only `OldItem`s, all above the folder's cutoff, so their chunks keep that
/// layout.
inline Record<std::string, Item> tradeAt(int n) {
  Random random(2, n);
  const bool isRetired = n >= 90 && n < kOldRecords;
  int key = random.oneIn(2) ? 20 * random.below(3) : random.below(n < kFirstFurther ? 60 : 90);
  if (isRetired) key = random.oneIn(2) ? 80 : 81 + random.below(9);
  Record<std::string, Item> record{"t" + std::to_string(key), itemAt(n, random),
                                   Origin{"trades", 0, n}};
  if (isRetired) record.value->time = 2 * n - 100;
  if (random.oneIn(15)) record.value.reset();
  return record;
}

inline RateKey rateKeyAt(int n) { return {n % 2 == 0 ? "loan" : "bond", n / 2 - 5}; }

inline void addRate(Batch& batch, const Mirror<RateKey, Item>& rates, int n) {
  Random random(3, n);
  const RateKey key = rateKeyAt(random.oneIn(3) ? 7 : random.below(n < kFirstFurther ? 40 : 50));
  Item item = itemAt(n, random);
  item.time -= item.time % 8;  // So that some versions replace others.
  if (random.oneIn(6)) {
    batch.eraseAt(rates, key, kVersions, item.time);
  } else {
    batch.put(rates, key, std::move(item));
  }
}

/// One commit.
struct Step {
  enum Kind { kAccounts, kTrades, kRates, kRetract, kTrimTrades, kTrimRates };

  Kind kind = kAccounts;
  int first = 0;  ///< the number of the first record or of the trade to retract, or the cutoff
  int count = 1;  ///< 64 records or more make a packed journal entry
};

inline void take(const Mirrors& mirrors, const Step& step) {
  if (step.kind == Step::kTrimTrades) {
    REQUIRE_OK(mirrors.trades.trim(kByTime, step.first));
  } else if (step.kind == Step::kTrimRates) {
    REQUIRE_OK(mirrors.rates.trim(kVersions, step.first));
  } else if (step.kind == Step::kRetract) {
    const Record<std::string, Item> trade = tradeAt(step.first);
    REQUIRE(valueOf(mirrors.trades.retract(trade.key, trade.value.value(), kByTime)));
  } else {
    Batch batch;
    for (int n = step.first; n < step.first + step.count; ++n) {
      if (step.kind == Step::kAccounts) batch.add(mirrors.accounts, accountAt(n));
      if (step.kind == Step::kTrades) batch.add(mirrors.trades, tradeAt(n));
      if (step.kind == Step::kRates) addRate(batch, mirrors.rates, n);
    }
    REQUIRE_OK(batch.commit());
  }
}

inline void takeAll(const Mirrors& mirrors, std::span<const Step> steps) {
  for (const Step& step : steps) take(mirrors, step);
}

/// Writes the records from `first` up to `end` to all three sources, `count` at a time.
inline void writeRecords(const Mirrors& mirrors, int first, int end, int count) {
  for (; first < end; first += count) {
    for (const Step::Kind kind : {Step::kAccounts, Step::kTrades, Step::kRates})
      take(mirrors, {kind, first, count});
  }
}

template <class K>
void writeOldRecords(const Mirror<K, OldItem>& mirror, Record<K, Item> (*recordAt)(int)) {
  std::vector<Record<K, OldItem>> records;
  for (int n = 0; n < kOldRecords; ++n) {
    const auto [key, item, origin] = recordAt(n);
    records.push_back({key, std::nullopt, origin});
    if (item) records.back().value = {item->city, n, item->price, item->time, item->amount};
  }
  REQUIRE_OK(mirror.apply(records));
  REQUIRE_OK(mirror.compact());
}

/// Fills an empty store with what the committed folder holds.
inline void writeRelease(const std::shared_ptr<Store>& store) {
  writeOldRecords(valueOf(Mirror<std::int64_t, OldItem>::open(
                      store, "accounts", kRoomy, SecondaryIndexProcessor("by_city", &OldItem::city),
                      Changelog())),
                  accountAt);
  writeOldRecords(valueOf(Mirror<std::string, OldItem>::open(
                      store, "trades", kRoomy, RangeIndexProcessor("by_time", &OldItem::time),
                      PointIndexProcessor<OldItem>().withLatestBy(&OldItem::time), Changelog())),
                  tradeAt);
  {
    const Migration both = Migration().removeField("lot");
    const Mirrors mirrors(store, kRoomy,
                          Migration(both).fillFromLatest("by_amount").fillFromLatest("cities"),
                          Migration(both)
                              .fillFromHistory("windows", "by_time")
                              .fillFromHistory("sessions", "by_time"));
    take(mirrors, {Step::kRates, 0, kOldRecords});
    writeRecords(mirrors, kOldRecords, 350, 100);
    takeAll(mirrors, {{{Step::kRetract, 300}, {Step::kTrimTrades, -40}, {Step::kTrimRates, 0}}});
    REQUIRE_OK(mirrors.compact());
  }
  {
    // With this much memory, release 1.1.0 leaves steps of sealing after every checkpoint.
    const Mirrors mirrors(store, {.memoryBytes = std::size_t{48} << 10, .chunkRows = 16});
    writeRecords(mirrors, 350, 450, 10);
    writeRecords(mirrors, 450, 520, 70);
  }
  // The rest stays in the journals, and the rows below this cutoff in their chunks.
  const Mirrors mirrors(store, kRoomy);
  writeRecords(mirrors, 520, 590, 70);
  takeAll(mirrors, {{{Step::kRetract, 100}, {Step::kRetract, 589}, {Step::kRetract, 588}}});
  take(mirrors, {Step::kTrimTrades, 20});
  writeRecords(mirrors, 590, kFirstFurther, 2);
}

/// The greatest cutoff of any index, after any step.
inline constexpr std::int64_t kLastCutoff = 120;

/// What the tests write to the folder. The first goes to a mirror that has no secondary index.
inline constexpr std::array<Step, 14> kFurtherSteps{{{Step::kTrades, 600, 5},
                                                     {Step::kAccounts, 600, 5},
                                                     {Step::kRates, 600, 5},
                                                     {Step::kAccounts, 605, 70},
                                                     {Step::kTrades, 605, 70},
                                                     {Step::kRetract, 140},
                                                     {Step::kRates, 605, 70},
                                                     {Step::kTrimRates, kLastCutoff},
                                                     {Step::kAccounts, 675, 1},
                                                     {Step::kRetract, 560},
                                                     {Step::kTrimTrades, 90},
                                                     {Step::kAccounts, 676, 40},
                                                     {Step::kTrades, 675, 20},
                                                     {Step::kRates, 675, 20}}};

}  // namespace rangeline::testing::release
