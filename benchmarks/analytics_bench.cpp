// Ten queries on the data of TSBS's cpu-only, beside DuckDB on one thread.

#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "engines/duckdb.hpp"
#include "harness/meters.hpp"
#include "harness/scratch_folder.hpp"
#include "harness/suite.hpp"
#include "rangeline/rangeline.hpp"
#include "rangeline/store/leveldb_store.hpp"
#include "workload/answer_digest.hpp"

namespace bench::analytics_bench {
namespace {

namespace rl = rangeline;

struct Cpu {
  std::int64_t time = 0;
  double m0 = 0, m1 = 0, m2 = 0, m3 = 0, m4 = 0, m5 = 0, m6 = 0, m7 = 0, m8 = 0, m9 = 0;
};
RANGELINE_FIELDS(Cpu, time, m0, m1, m2, m3, m4, m5, m6, m7, m8, m9);

using Query = rl::RangeQuery<std::int64_t, Cpu>;
using Cpus = rl::Mirror<std::int64_t, Cpu>;

constexpr std::array kMetrics{&Cpu::m0, &Cpu::m1, &Cpu::m2, &Cpu::m3, &Cpu::m4,
                              &Cpu::m5, &Cpu::m6, &Cpu::m7, &Cpu::m8, &Cpu::m9};
constexpr std::int64_t kMinute = 60;
constexpr std::int64_t kHour = 3600;
constexpr std::int64_t kStart = 1'451'606'400;
constexpr std::int64_t kSpan = 12 * kHour;

const rl::RangeIndexProcessor kByTime("by_time", &Cpu::time);

std::array<double, kMetrics.size()> metricsOf(const Cpu& cpu) {
  return {cpu.m0, cpu.m1, cpu.m2, cpu.m3, cpu.m4, cpu.m5, cpu.m6, cpu.m7, cpu.m8, cpu.m9};
}

/// The same rows in a mirror, and in DuckDB's tables `arrived` and `sorted`.
struct Data {
  std::int64_t hosts;
  ScratchFolder folder;
  Cpus cpus = Cpus::open(rl::LevelDbStore::open(folder.path()).value(), "cpu", kByTime).value();
  std::optional<DuckDb> duckDb;

  explicit Data(std::size_t hostCount) : hosts(static_cast<std::int64_t>(hostCount)) {
    std::optional<DuckDb::Appender> appender;
    if (DuckDb::isAvailable()) {
      std::string columns;
      for (std::size_t n = 0; n < kMetrics.size(); ++n) columns += fmt::format(", m{} DOUBLE", n);
      duckDb.emplace().run("CREATE TABLE arrived(host BIGINT, time BIGINT" + columns + ")");
      appender.emplace(*duckDb, "arrived");
    }
    std::mt19937_64 random(1);
    std::normal_distribution<double> step;
    std::vector<double> levels(hostCount * kMetrics.size());
    for (double& level : levels) level = std::uniform_real_distribution<double>(0, 100)(random);
    std::vector<rl::Record<std::int64_t, Cpu>> batch;
    for (std::int64_t time = kStart; time < kStart + kSpan; time += 10, batch.clear()) {
      auto level = levels.begin();
      for (std::int64_t host = 0; host < hosts; ++host) {
        Cpu cpu{time};
        for (const auto metric : kMetrics) {
          *level = std::clamp(*level + step(random), 0.0, 100.0);
          cpu.*metric = std::trunc(*level++);
        }
        batch.push_back({host, cpu});
        if (appender) appender->add(host, time, std::span<const double>(metricsOf(cpu)));
      }
      rl::detail::throwIfError(cpus.apply(batch));
    }
    rl::detail::throwIfError(cpus.compact());
    if (!appender) return;
    appender->flush();
    duckDb->run("CREATE TABLE sorted AS SELECT * FROM arrived ORDER BY host, time; CHECKPOINT");
  }
};

/// What one run of a query is about: some hosts, or else all, and a half-open span of time.
struct Choice {
  std::vector<std::int64_t> hosts;
  std::int64_t from = kStart;
  std::int64_t to = kStart + kSpan;

  Query query() const {
    const Query keys = hosts.empty() ? Query::withNoBounds() : Query::withKeys(hosts);
    return to - from == kSpan ? keys.over(kByTime) : keys.over(kByTime, from, rl::exclusive(to));
  }

  std::string condition() const {
    const std::string listed = fmt::format("host IN ({}) AND ", absl::StrJoin(hosts, ", "));
    return to - from == kSpan
               ? "true"
               : fmt::format("{}time >= {} AND time < {}", hosts.empty() ? "" : listed, from, to);
  }
};

/// One statistic of each of the first `kCount` metrics.
template <std::size_t kCount>
auto ofMetrics(const auto& statistic) {
  return [&]<std::size_t... kN>(std::index_sequence<kN...>) {
    return rl::columns(statistic(kMetrics[kN])...);
  }(std::make_index_sequence<kCount>());
}

auto valuesOf(const auto& totals) {
  return std::apply([](const auto&... total) { return std::array{*total...}; }, totals);
}

template <std::size_t kCount, std::int64_t kWidth>
AnswerDigest maxima(const Cpus& cpus, const Choice& choice) {
  const auto asked = ofMetrics<kCount>([](auto metric) { return rl::stats::max(metric); });
  const auto buckets = cpus.aggregateByBucket(choice.query(), asked, kByTime, kWidth).value();
  AnswerDigest digest;
  for (const auto& [start, totals] : buckets) digest.add(0, start, valuesOf(totals));
  return digest;
}

template <std::size_t kCount>
AnswerDigest means(const Cpus& cpus, const Choice& choice) {
  const auto asked = ofMetrics<kCount>([](auto metric) { return rl::stats::mean(metric); });
  const auto groups =
      cpus.aggregateByKeyAndBucket(choice.query().orderedByRange(), asked, kByTime, kHour).value();
  AnswerDigest digest;
  for (const auto& [group, totals] : groups)
    digest.add(group.first, group.second, valuesOf(totals));
  return digest;
}

AnswerDigest rowsOf(const Cpus& cpus, const Query& query) {
  AnswerDigest digest;
  for (const auto& [host, cpu] : cpus.query(query)) digest.add(host, cpu.time, metricsOf(cpu));
  return digest;
}

Query highCpu(const Choice& choice) { return choice.query().where(rl::field(&Cpu::m0) > 90); }

/// A statement with a key, a time and a statistic of `count` metrics, for each bucket and key.
std::string grouped(const char* key, std::int64_t width, const char* statistic, int count) {
  std::string columns;
  for (int n = 0; n < count; ++n) columns += fmt::format(", {}(m{})", statistic, n);
  return fmt::format(
      "SELECT {0} AS key, time // {1} * {1} AS start{2} FROM {{0}} WHERE {{1}} GROUP BY ALL ORDER "
      "BY start, key",
      key, width, columns);
}

struct Work {
  std::string name;
  std::size_t hosts;  ///< 0 for all
  std::int64_t span;
  std::size_t runs;
  std::function<AnswerDigest(const Cpus&, const Choice&)> ask;
  std::size_t numbers;  ///< how many columns follow the statement's key and time
  std::string sql;      ///< with {0} for the table, and {1} for the choice

  std::vector<Choice> choices(std::int64_t allHosts) const {
    std::mt19937_64 random(2);
    std::vector<Choice> made(runs);
    for (Choice& choice : made) {
      while (choice.hosts.size() < hosts)
        choice.hosts.push_back(
            static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(allHosts)));
      choice.from +=
          static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(kSpan - span + 1));
      choice.to = choice.from + span;
    }
    return made;
  }

  AnswerDigest askDuckDb(const DuckDb& db, const char* table, const Choice& choice) const {
    AnswerDigest digest;
    std::vector<std::span<const double>> columns(numbers);
    std::vector<double> row(numbers);
    for (DuckDb::Result result = db.run(fmt::format(fmt::runtime(sql), table, choice.condition()));
         result.nextChunk();) {
      const auto keys = result.column<std::int64_t>(0);
      const auto times = result.column<std::int64_t>(1);
      for (std::size_t n = 0; n < numbers; ++n) columns[n] = result.column<double>(2 + n);
      for (std::size_t at = 0; at < result.rows(); ++at) {
        for (std::size_t n = 0; n < numbers; ++n) row[n] = columns[n][at];
        digest.add(keys[at], times[at], row);
      }
    }
    return digest;
  }
};

std::vector<Work> works() {
  const char* const merged = "0::BIGINT";
  return {
      {"single-groupby-1-1-1", 1, kHour, 101, maxima<1, kMinute>, 1,
       grouped(merged, kMinute, "max", 1)},
      {"single-groupby-5-8-1", 8, kHour, 51, maxima<5, kMinute>, 5,
       grouped(merged, kMinute, "max", 5)},
      {"cpu-max-all-8", 8, 8 * kHour, 21, maxima<10, kHour>, 10, grouped(merged, kHour, "max", 10)},
      {"double-groupby-1", 0, kSpan, 7, means<1>, 1, grouped("host", kHour, "avg", 1)},
      {"double-groupby-all", 0, kSpan, 5, means<10>, 10, grouped("host", kHour, "avg", 10)},
      {"high-cpu-all", 0, kSpan, 5,
       [](const Cpus& cpus, const Choice& choice) { return rowsOf(cpus, highCpu(choice)); }, 10,
       "SELECT * FROM {0} WHERE m0 > 90"},
      {"high-cpu-count", 0, kSpan, 7,
       [](const Cpus& cpus, const Choice& choice) {
         AnswerDigest digest;
         digest.add(0, 0, std::array{static_cast<double>(cpus.count(highCpu(choice)).value())});
         return digest;
       },
       1, "SELECT 0::BIGINT, 0::BIGINT, count(*)::DOUBLE FROM {0} WHERE m0 > 90"},
      {"lastpoint", 0, kSpan, 7,
       [](const Cpus& cpus, const Choice& /*choice*/) {
         return rowsOf(cpus, Query::withNoBounds());
       },
       10,
       "SELECT * FROM {0} JOIN (SELECT host, max(time) AS time FROM {0} GROUP BY host) USING "
       "(host, time)"},
      {"groupby-orderby-limit", 0, 5 * kMinute, 51, maxima<1, kMinute>, 1,
       grouped(merged, kMinute, "max", 1)},
      {"minutes-all", 0, kSpan, 7, maxima<1, kMinute>, 1, grouped(merged, kMinute, "max", 1)},
  };
}

/// The median time of `ask` over the choices, after one pass that warms the caches and checks each
/// answer with `check`.
double medianSeconds(const std::vector<Choice>& choices,
                     const std::function<AnswerDigest(const Choice&)>& ask,
                     const std::function<void(const Choice&, const AnswerDigest&)>& check) {
  for (const Choice& choice : choices) check(choice, ask(choice));
  std::vector<double> seconds;
  seconds.reserve(choices.size());
  for (const Choice& choice : choices) seconds.push_back(secondsFor([&] { ask(choice); }));
  std::sort(seconds.begin(), seconds.end());
  return seconds[seconds.size() / 2];
}

Measurement measure(const Work& work, const Data& data) {
  const std::vector<Choice> choices = work.choices(data.hosts);
  const auto ours = [&](const Choice& choice) { return work.ask(data.cpus, choice); };
  const auto check = [&](const Choice& choice, const AnswerDigest& answer) {
    answer.checkAgainst(ours(choice));
  };
  Measurement measured{medianSeconds(choices, ours, check)};
  measured.counters["ms"] = 1e3 * measured.seconds;
  if (!data.duckDb) return measured;
  const auto onTable = [&](const char* table) {
    return medianSeconds(
        choices, [&](const Choice& choice) { return work.askDuckDb(*data.duckDb, table, choice); },
        check);
  };
  measured.counters["duckdb_ms"] = 1e3 * std::min(onTable("arrived"), onTable("sorted"));
  return measured;
}

void define(Suite& suite) {
  const auto data = std::make_shared<std::optional<Data>>();
  const std::size_t hosts = std::max<std::size_t>(suite.settings.scaled(1000), 20);
  Table table{"Analytics: 1,000 hosts × 12 hours"};
  std::vector<Figure> leads;
  for (const Work& work : works()) {
    const std::string name = "analytics/" + work.name;
    suite.once.push_back(
        {name, [=] { return measure(work, *data ? **data : data->emplace(hosts)); }});
    leads.push_back(ratio(measured(name, "duckdb_ms"), measured(name, "ms")));
    table.cells.push_back({work.name, "rangeline", measured(name, "ms"), {}, " ms"});
    table.cells.push_back({work.name, "DuckDB", measured(name, "duckdb_ms"), {}, " ms"});
    table.cells.push_back({work.name, "Speed ÷ DuckDB", leads.back(), atLeast(2)});
  }
  const Figure mean = [leads](const Results& results) -> std::optional<double> {
    double logs = 0;
    for (const Figure& lead : leads) {
      const std::optional<double> value = lead(results);
      if (!value) return std::nullopt;
      logs += std::log(*value);
    }
    return std::exp(logs / static_cast<double>(leads.size()));
  };
  table.cells.push_back({"Geometric mean", "Speed ÷ DuckDB", mean});
  suite.tables.push_back(std::move(table));
  suite.finish = [data] { data->reset(); };
}

const bool kAdded = addSuite(60, define);

}  // namespace
}  // namespace bench::analytics_bench
