// Each trade with the quote in force: the as-of join, against a host's own loops and DuckDB's.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>

#include "engines/duckdb.hpp"
#include "engines/mirror_by_time.hpp"
#include "harness/meters.hpp"
#include "harness/scratch_folder.hpp"
#include "harness/suite.hpp"
#include "rangeline/store/leveldb_store.hpp"
#include "workload/market.hpp"

namespace bench::join_bench {
namespace {

constexpr std::size_t kSymbols = 1000;
constexpr std::size_t kTrades = 1'000'000;
constexpr std::size_t kQuotes = 5'000'000;

struct Fill {
  Time time = 0;
  double price = 0;
  std::int32_t size = 0;
};
RANGELINE_FIELDS(Fill, time, price, size);

using Query = rangeline::RangeQuery<Key, Fill>;
using QuoteQuery = rangeline::RangeQuery<Key, Quote>;

/// An answer in two words. It depends on every field of every pair, but not on their order, which
/// DuckDB does not keep.
struct Answer {
  void add(Key key, const Fill& trade, const Quote* quote) {
    const auto bits = [](double real) { return std::bit_cast<std::uint64_t>(real); };
    std::uint64_t row = key + 3 * trade.time + 5 * bits(trade.price) + 7 * trade.size;
    if (quote != nullptr) {
      row += 11 * quote->time + 13 * bits(quote->price) + 17 * bits(quote->ask) + 19 * quote->size +
             23 * quote->askSize;
    }
    hash += std::rotl(row * 0x9e3779b97f4a7c15, 29) * row;
    ++rows;
  }

  bool operator==(const Answer&) const = default;

  std::uint64_t rows = 0;
  std::uint64_t hash = 0;
};

class Market {
 public:
  explicit Market(const Settings& settings) {
    std::optional<DuckDb::Appender> duckTrades;
    std::optional<DuckDb::Appender> duckQuotes;
    if (DuckDb::isAvailable()) {
      duck_.emplace().run(
          "CREATE TABLE trades(key BIGINT, time BIGINT, price DOUBLE, size INTEGER);"
          "CREATE TABLE quotes(key BIGINT, time BIGINT, price DOUBLE, ask DOUBLE, size INTEGER, "
          "askSize INTEGER)");
      duckTrades.emplace(*duck_, "trades");
      duckQuotes.emplace(*duck_, "quotes");
    }
    const auto tradeAt = [](Time time, std::mt19937_64& random) {
      const Quote quote = quoteAt(time, random);
      return Fill{time, quote.price, quote.size};
    };
    writeDay(trades_, kSymbols, settings.scaled(kTrades), tradeAt, [&](Key key, const Fill& row) {
      if (duck_) duckTrades->add(key, row.time, row.price, row.size);
    });
    writeDay(quotes_.mirror, kSymbols, settings.scaled(kQuotes), quoteAt,
             [&](Key key, const Quote& row) {
               if (duck_) duckQuotes->add(key, row.time, row.price, row.ask, row.size, row.askSize);
             });
    if (duck_) {
      duckTrades->flush();
      duckQuotes->flush();
      duck_->run(
          "CREATE TABLE sorted_trades AS FROM trades ORDER BY key, time;"
          "CREATE TABLE sorted_quotes AS FROM quotes ORDER BY key, time");
    }
    answer_ = merge();
  }

  /// Times `read`, which must give the answer that the merge does.
  template <class Read>
  Measurement measure(Read read, int runs) const {
    const auto run = [&] {
      if (read(*this) != answer_) throw std::runtime_error("wrong answer");
    };
    return {bestSecondsFor(run, runs), answer_.rows};
  }

  Answer join(const Query& query) const {
    Answer answer;
    for (const auto& [key, trade, quote] :
         rangeline::asOfJoin(trades_, query, byTime_, quotes_.mirror, quotes_.byTime))
      answer.add(key, trade, quote ? &*quote : nullptr);
    return answer;
  }

  /// What a careful host would write: one pass over each mirror.
  Answer merge() const {
    Answer answer;
    auto quotes = quotes_.mirror.query(QuoteQuery::withNoBounds().over(quotes_.byTime));
    auto next = quotes.begin();
    rangeline::Entry<Key, Quote> last{-1, {}};
    for (const auto& [key, trade] : trades_.query(Query::withNoBounds().over(byTime_))) {
      for (; next != quotes.end() &&
             (next->key < key || (next->key == key && next->value.time <= trade.time));
           ++next)
        last = *next;
      answer.add(key, trade, last.key == key ? &last.value : nullptr);
    }
    return answer;
  }

  /// What a hasty host would write: a query for each trade.
  Answer lookUp() const {
    Answer answer;
    for (const auto& [key, trade] : trades_.query(Query::withNoBounds().over(byTime_))) {
      auto quote = quotes_.mirror.query(QuoteQuery::withKey(key).asOf(quotes_.byTime, trade.time));
      const auto* found = quote.next().value();
      answer.add(key, trade, found != nullptr ? &found->value : nullptr);
    }
    return answer;
  }

  /// `prefix` chooses the tables.
  Answer joinInDuckDb(const std::string& prefix) const {
    Answer answer;
    DuckDb::Result rows = duck_->run("SELECT t.*, q.time, q.price, q.ask, q.size, q.askSize FROM " +
                                     prefix + "trades t ASOF LEFT JOIN " + prefix +
                                     "quotes q ON t.key = q.key AND t.time >= q.time");
    while (rows.nextChunk()) {
      const auto keys = rows.column<Key>(0);
      const auto times = rows.column<Time>(1);
      const auto prices = rows.column<double>(2);
      const auto sizes = rows.column<std::int32_t>(3);
      const auto hasQuote = rows.validity(4);
      const auto quoteTimes = rows.column<Time>(4);
      const auto bids = rows.column<double>(5);
      const auto asks = rows.column<double>(6);
      const auto bidSizes = rows.column<std::int32_t>(7);
      const auto askSizes = rows.column<std::int32_t>(8);
      for (std::size_t n = 0; n < rows.rows(); ++n) {
        const Quote quote{quoteTimes[n], bids[n], asks[n], bidSizes[n], askSizes[n]};
        answer.add(keys[n], {times[n], prices[n], sizes[n]}, hasQuote[n] ? &quote : nullptr);
      }
    }
    return answer;
  }

 private:
  ScratchFolder folder_;
  std::shared_ptr<rangeline::Store> store_ = rangeline::LevelDbStore::open(folder_.path()).value();
  MirrorByTime<Quote> quotes_{store_};
  rangeline::RangeIndexProcessor<Fill, Time> byTime_{"by_time", &Fill::time};
  rangeline::Mirror<Key, Fill> trades_ =
      rangeline::Mirror<Key, Fill>::open(store_, "trades", byTime_).value();
  std::optional<DuckDb> duck_;
  Answer answer_;
};

void define(Suite& suite) {
  const auto market = std::make_shared<std::optional<Market>>();
  const auto add = [&](const std::string& name, int runs, const auto& read) {
    suite.once.push_back({"join/" + name, [=, settings = suite.settings] {
                            if (!*market) market->emplace(settings);
                            return (*market)->measure(read, runs);
                          }});
  };
  const Query all = Query::withNoBounds();
  add("by_key", 5, [=](const Market& rows) { return rows.join(all); });
  add("merge", 5, [](const Market& rows) { return rows.merge(); });
  add("by_time", 2, [=](const Market& rows) { return rows.join(all.orderedByRange()); });
  add("look_up", 1, [](const Market& rows) { return rows.lookUp(); });
  if (DuckDb::isAvailable()) {
    add("duckdb", 2, [](const Market& rows) { return rows.joinInDuckDb(""); });
    add("duckdb_sorted", 2, [](const Market& rows) { return rows.joinInDuckDb("sorted_"); });
  }
  suite.finish = [market] { market->reset(); };

  const Figure duckDb = greatest({measured("join/duckdb"), measured("join/duckdb_sorted")});
  const Figure byKey = measured("join/by_key");
  const Figure byTime = measured("join/by_time");
  suite.tables.push_back(
      {"join: the speed of asOfJoin, of 1,000,000 trades to 5,000,000 quotes ÷ that of another way",
       {{"By key", "Merge of two cursors", ratio(byKey, measured("join/merge")), atLeast(1)},
        {"By key", "A query for each trade", ratio(byKey, measured("join/look_up"))},
        {"By key", "DuckDB", ratio(byKey, duckDb), atLeast(2)},
        {"By time", "DuckDB", ratio(byTime, duckDb)}}});
}

const bool kAdded = addSuite(72, define);

}  // namespace
}  // namespace bench::join_bench
