#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "derive/joins.hpp"

// Seeded joins against a search of every right row. Each index orders the ticks alike, so one model
// answers for every type of range value.

namespace rangeline::testing::as_of_model_test {
namespace {

constexpr absl::Duration kStep = absl::Milliseconds(300);

const RangeIndexProcessor kByShort("by_short", [](const Tick& tick) {
  return static_cast<std::int16_t>(tick.time);
});
const RangeIndexProcessor kByFloat("by_float", [](const Tick& tick) {
  return static_cast<float>(tick.time) / 4;
});
const RangeIndexProcessor kByInstant("by_instant", [](const Tick& tick) {
  return absl::UnixEpoch() + tick.time * kStep;
});
const RangeIndexProcessor kByText("by_text", [](const Tick& tick) {
  return fmt::format("{:09}", tick.time + 5000);
});

struct Rule {
  Direction direction;
  bool strict;
  std::optional<std::int64_t> tolerance;
};

/// `quotes` are one key's, in their order of arrival.
std::optional<Tick> choose(const std::vector<Tick>& quotes, std::int64_t time, const Rule& rule) {
  const Tick* before = nullptr;
  const Tick* after = nullptr;
  for (const Tick& quote : quotes) {
    if (rule.strict && quote.time == time) continue;
    if (rule.tolerance && std::abs(quote.time - time) > *rule.tolerance) continue;
    if (quote.time <= time && (before == nullptr || quote.time >= before->time)) before = &quote;
    if (quote.time >= time && (after == nullptr || quote.time < after->time)) after = &quote;
  }
  if (rule.direction == Direction::kBackward) after = nullptr;
  if (rule.direction == Direction::kForward) before = nullptr;
  if (after != nullptr && (before == nullptr || after->time - time < time - before->time))
    return *after;
  return before == nullptr ? std::nullopt : std::optional(*before);
}

class Trial {
 public:
  Trial(const MirrorFixture& fixture, std::uint64_t seed)
      : both_(fixture, kByTime, kByShort, kByFloat, kByInstant, kByText), random_(seed) {}

  /// Writes rows of which most are in order and some are late or share a time. Key `a` has many
  /// quotes for each trade, `b` many trades for each quote, and `c` and `d` only one or the other.
  void write() {
    std::vector<TickRecord> trades;
    std::vector<TickRecord> quotes;
    for (int n = 0; n < 160; ++n) {
      now_ += below(3);
      if (below(25) == 0) trades.push_back({"a", nextTick()});
      if (below(8) == 0) trades.push_back({below(4) == 0 ? "c" : "b", nextTick()});
      quotes.push_back({below(12) > 0 ? "a" : below(2) == 0 ? "b" : "d", nextTick()});
      quotes_[quotes.back().key].push_back(*quotes.back().value);
    }
    quotes.push_back({"b", std::nullopt});  // A delete keeps the history.
    REQUIRE_OK(both_.trades.apply(trades));
    REQUIRE_OK(both_.quotes.apply(quotes));
  }

  void seal() const {
    REQUIRE_OK(both_.trades.compact());
    REQUIRE_OK(both_.quotes.compact());
  }

  void ask() {
    Rule rule{static_cast<Direction>(below(3)), below(2) == 0, {}};
    if (below(3) == 0) rule.tolerance = below(2) == 0 ? below(3) : below(40);
    const auto times = [&](auto unit) {
      return rule.tolerance ? std::optional(static_cast<int>(*rule.tolerance) * unit)
                            : std::nullopt;
    };
    switch (below(5)) {
      case 0:
        return check(kByTime, rule, {rule.direction, rule.strict, rule.tolerance});
      case 1:
        return check(kByShort, rule, {rule.direction, rule.strict, rule.tolerance});
      case 2:
        return check(kByFloat, rule, {rule.direction, rule.strict, times(0.25)});
      case 3:
        return check(kByInstant, rule, {rule.direction, rule.strict, times(kStep)});
      default:
        rule = {static_cast<Direction>(below(2)), rule.strict, {}};
        return check(kByText, rule, {rule.direction, rule.strict});
    }
  }

 private:
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }

  Tick nextTick() {
    const std::int64_t time = below(8) == 0 ? now_ - below(now_ + 400) : now_;
    const std::int64_t number = ++written_;
    return {time, textOf(number), static_cast<double>(number) / 4,
            number % 3 == 0 ? std::nullopt : std::optional(number)};
  }

  TickQuery nextQuery() {
    TickQuery query = below(4) == 0 ? TickQuery::withKeys({"a", "d", "e"}) : everyKey();
    if (below(2) == 0) query = query.withDescendingKeys();
    if (below(2) == 0) query = query.withDescendingRange();
    if (below(2) == 0) query = query.orderedByRange();
    if (below(5) == 0) query = query.withLastPerKey(1 + below(9));
    if (below(3) > 0) return query;
    return query.where([every = 2 + below(9)](const std::string& /*key*/, const Tick& tick) {
      return tick.time % every == 0;
    });
  }

  template <class R>
  void check(const RangeIndexRef<Tick, R>& index, const Rule& rule, const AsOfOptions<R>& options) {
    const TickQuery query = nextQuery();
    const auto join = [&](const TickQuery& page) {
      return asOfJoin(both_.trades, page, index, both_.quotes, index, options);
    };
    checkPages(query.over(index), rule, join);
  }

  /// Reads the join in pages, which end at a limit or wherever the reader stops.
  void checkPages(const TickQuery& query, const Rule& rule,
                  absl::FunctionRef<TickJoin(const TickQuery&)> join) {
    std::vector<JoinedTicks> expected;
    for (const auto& [key, trade] : both_.trades.query(query))
      expected.push_back({key, trade, choose(quotes_[key], trade.time, rule)});

    const std::int64_t pageRows = below(2) == 0 ? 1000 : 1 + below(20);
    const bool hasLimit = below(2) == 0;
    std::vector<JoinedTicks> found;
    std::optional<std::string> token;
    do {
      TickJoin page = join(hasLimit ? query.after(token).withLimit(pageRows) : query.after(token));
      const std::size_t before = found.size();
      for (std::int64_t n = 0; hasLimit || n < pageRows; ++n) {
        const JoinedTicks* row = valueOf(page.next());
        if (row == nullptr) break;
        found.push_back(*row);
      }
      CHECK(page.stats().rowsReturned == found.size() - before);
      token = page.pageToken();
    } while (token);
    INFO(textOf(query), ", direction ", static_cast<int>(rule.direction), ", strict ", rule.strict,
         ", tolerance ", rule.tolerance.value_or(-1));
    REQUIRE((found == expected));
  }

  TradesAndQuotes both_;
  std::mt19937_64 random_;
  std::map<std::string, std::vector<Tick>> quotes_;
  std::int64_t now_ = -300;
  std::int64_t written_ = 0;
};

MIRROR_TEST_CASE("seeded joins give what a search of every right row gives") {
  const char* const chosen = std::getenv("RANGELINE_SEED");
  const std::uint64_t seed = (chosen != nullptr ? std::strtoull(chosen, nullptr, 10) : 1) * 2 +
                             (fixture.folder() != nullptr ? 1 : 0);
  CAPTURE(seed);
  Trial trial(fixture, seed);
  for (int round = 0; round < 5; ++round) {
    trial.write();
    if (round == 1 || round == 3) trial.seal();
    for (int question = 0; question < 25; ++question) trial.ask();
  }
}

}  // namespace
}  // namespace rangeline::testing::as_of_model_test
