// Stalls, memory, and how costs grow with the data.

#include <optional>
#include <string>
#include <vector>

#include "harness/suite.hpp"
#include "workload/rig.hpp"
#include "workload/shapes.hpp"

namespace bench::limits_bench {
namespace {

constexpr const char* kEngine = "rangeline";

Figure ingestRate(const Scenario& scenario, const char* engine = kEngine) {
  return measured(benchmarkName(scenario.shape.name, engine, "ingest"));
}

Figure readRate(const Scenario& scenario, Stage stage, Read read, const char* engine = kEngine) {
  return measured(benchmarkName(scenario.shape.name, engine, stage, read));
}

/// Reads the counters of benchmarks that other tables also use.
Table stallTable() {
  Table table{"The slowest batch of 1,000"};
  for (const char* shape : {"main", "deep", "wide", "strings", "large"}) {
    const std::string onDisk = benchmarkName(shape, kEngine, "ingest");
    const std::string inMemory = benchmarkName(shape, "rangeline_memory", "ingest");
    table.cells.insert(
        table.cells.end(),
        {{shape, "On LevelDB, working", measured(onDisk, "slowest_cpu_ms"), atMost(25), " ms"},
         {shape, "On LevelDB, with waits", measured(onDisk, "slowest_ms"), {}, " ms"},
         {shape, "In memory", measured(inMemory, "slowest_cpu_ms"), atMost(25), " ms"}});
  }
  return table;
}

void addLarge(Suite& suite, Rig& rig) {
  const Scenario main{kMainShape};
  const Scenario large{{.name = "large", .rowsPerKey = 2000},
                       {Read::kGet, Read::kRange100, Read::kLatest10, Read::kScan}};
  const auto addEngine = [&](const Scenario& scenario, const char* engine) {
    rig.addIngest(scenario, engine);
    rig.addReads(scenario, engine, Stage::kFresh);
    rig.addReads(scenario, engine, Stage::kReopened);
  };
  addEngine(large, kEngine);
  for (const char* peer : {"rocksdb", "sqlite", "lmdb"})
    addEngine({large.shape, {Read::kGet, Read::kRange100, Read::kLatest10}}, peer);

  std::vector<Figure> heaps = {
      measured(benchmarkName("large", kEngine, "ingest"), "peak_heap_mib")};
  for (const Stage stage : {Stage::kFresh, Stage::kReopened}) {
    for (const Read read : large.reads) {
      heaps.push_back(measured(benchmarkName("large", kEngine, stage, read), "peak_heap_mib"));
    }
  }
  const Figure bestIngest = greatest(
      {ingestRate(large, "rocksdb"), ingestRate(large, "sqlite"), ingestRate(large, "lmdb")});
  Table table{"large: 10,000 keys × 2,000 rows",
              {{"Ingest", "÷ main", ratio(ingestRate(large), ingestRate(main)), atLeast(0.85)},
               {"Ingest", "÷ best other store", ratio(ingestRate(large), bestIngest), atLeast(2)}}};
  for (const Stage stage : {Stage::kFresh, Stage::kReopened}) {
    for (const Read read : {Read::kRange100, Read::kLatest10}) {
      const bool isRange = read == Read::kRange100;
      const std::string row = std::string(isRange ? "Range of 100 rows" : "Latest 10") +
                              (stage == Stage::kFresh ? "" : ", reopened");
      const auto rate = [&](const char* engine) { return readRate(large, stage, read, engine); };
      table.cells.insert(
          table.cells.end(),
          {{row, "÷ main", ratio(rate(kEngine), readRate(main, stage, read)),
            isRange ? std::optional(atLeast(0.33)) : std::nullopt},
           {row, "÷ best other store",
            ratio(rate(kEngine), greatest({rate("rocksdb"), rate("sqlite"), rate("lmdb")}))},
           {row, "÷ RocksDB or SQLite",
            ratio(rate(kEngine), greatest({rate("rocksdb"), rate("sqlite")})), atLeast(2)}});
    }
  }
  table.cells.push_back({"Peak heap", "On LevelDB", greatest(heaps), atMost(256), " MiB"});
  suite.tables.push_back(table);
}

/// Runs one key's history at full size and at a quarter of it.
void addGrowth(Rig& rig, Table& table, const Scenario& full) {
  Scenario quarter = full;
  quarter.shape.name += "_quarter";
  quarter.shape.rowsPerKey /= 4;
  for (const Scenario& scenario : {quarter, full}) {
    rig.addIngest(scenario, kEngine);
    rig.addReads(scenario, kEngine, Stage::kFresh);
  }

  const Target subquadratic = atMost(2);  // The larger case fits a processor's cache less well.
  table.cells.push_back(
      {full.shape.name, "ingest", ratio(ingestRate(quarter), ingestRate(full)), subquadratic});
  for (const Read read : full.reads) {
    table.cells.push_back(
        {full.shape.name, nameOf(read),
         ratio(readRate(quarter, Stage::kFresh, read), readRate(full, Stage::kFresh, read)),
         subquadratic});
  }
}

void define(Suite& suite) {
  Rig& rig = Rig::of(suite);
  suite.tables.push_back(stallTable());
  addLarge(suite, rig);

  Table growth{"The cost of a row or query with 4 times the rows (n² would give 4×)"};
  const std::vector reads = {Read::kRange100, Read::kLatest10, Read::kScan};
  const std::vector<Scenario> scenarios = {
      {{.name = "one_key", .keys = 1, .rowsPerKey = 10'000'000}, reads},
      {{.name = "newest_first",
        .keys = 1,
        .rowsPerKey = 10'000'000,
        .arrival = Arrival::kNewestFirst},
       reads},
      {{.name = "equal_times",
        .keys = 1,
        .rowsPerKey = 1'000'000,
        .arrival = Arrival::kAllAtOneTime},
       {Read::kLatest10, Read::kScan}},
  };
  for (const Scenario& scenario : scenarios) addGrowth(rig, growth, scenario);
  suite.tables.push_back(growth);
}

const bool kAdded = addSuite(20, define);

}  // namespace
}  // namespace bench::limits_bench
