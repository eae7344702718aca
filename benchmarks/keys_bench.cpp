// Current values by key and by range of keys, beside the peers.

#include <fmt/format.h>

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "harness/suite.hpp"
#include "keys/rig.hpp"
#include "keys/typed_workload.hpp"

namespace bench::keys::keys_bench {
namespace {

using Names = std::vector<std::string>;
using Shapes = std::vector<const Shape*>;

const Names kAllEngines = {"rangeline", "lmdb", "leveldb", "rocksdb", "rangeline_memory", "btree"};
const Names kSideEngines = {"rangeline", "lmdb", "leveldb"};
const Names kBigEngines = {"rangeline", "leveldb"};

const std::vector<Work> kReads = {kGet, kRange10, kRange100, kScan,
                                  kSum, kAbsent,  kDown10,   kDown100};
const std::vector<Work> kBigReads = [] {
  std::vector<Work> reads = kReads;
  reads.push_back(kZipf);
  return reads;
}();

const Shape kSmall = {.name = "small",
                      .title = "10,000 integer keys",
                      .prepare = workloadOf<Key, Tick>,
                      .load = {.keys = 10'000, .overwrites = 390'000},
                      .engines = kAllEngines,
                      .reads = kReads};
const Shape kInts = {.name = "ints",
                     .title = "1,000,000 integer keys",
                     .prepare = workloadOf<Key, Tick>,
                     .load = {.keys = 1'000'000},
                     .engines = kAllEngines,
                     .reads = kReads};
const Shape kStrings = {.name = "strings",
                        .title = "1,000,000 strings of 16 bytes",
                        .prepare = workloadOf<std::string, Tick>,
                        .load = {.keys = 1'000'000},
                        .engines = kAllEngines,
                        .reads = kReads};
const Shape kTuples = {.name = "tuples",
                       .title = "500,000 tuples of two integers",
                       .prepare = workloadOf<TupleKey, Tick>,
                       .load = {.keys = 500'000},
                       .engines = kSideEngines,
                       .reads = kReads};
const Shape kText = {.name = "text",
                     .title = "500,000 values with strings",
                     .prepare = workloadOf<Key, Trade>,
                     .load = {.keys = 500'000},
                     .engines = kSideEngines,
                     .reads = kReads};
const Shape kBlobs = {.name = "blobs",
                      .title = "3,000 values of 100 KiB",
                      .prepare = workloadOf<Key, Trade>,
                      .load = {.keys = 3000, .batchRows = 10, .paddingBytes = 100 << 10},
                      .engines = kSideEngines,
                      .reads = kReads,
                      .stepDivisor = 500};
const Shape kBig = {.name = "big",
                    .title = "20,000,000 integer keys",
                    .prepare = workloadOf<Key, Tick>,
                    .load = {.keys = 20'000'000, .overwrites = 5'000'000},
                    .engines = kBigEngines,
                    .reads = kBigReads};
const Shape kGiant = {.name = "giant",
                      .title = "100,000,000 integer keys",
                      .prepare = workloadOf<Key, Tick>,
                      .load = {.keys = 100'000'000, .overwrites = 25'000'000},
                      .engines = kBigEngines,
                      .reads = kBigReads};

const Shapes kMainShapes = {&kSmall, &kInts, &kStrings};

/// One of our engines against a peer.
struct Match {
  std::string title;
  std::string ours;
  std::string peer;
};

const Match kLmdb = {"On LevelDB ÷ LMDB", "rangeline", "lmdb"};
const Match kLevelDb = {"On LevelDB ÷ LevelDB rows", "rangeline", "leveldb"};
const Match kRocksDb = {"On LevelDB ÷ RocksDB", "rangeline", "rocksdb"};
const Match kBtree = {"In memory ÷ btree_map", "rangeline_memory", "btree"};

/// A row of a table: its title, and how the names of its benchmarks end.
struct Row {
  std::string title;
  std::string work;
};

const Row kIngest = {"Ingest", "ingest"};

Row rowOf(const Work& work, Stage stage) {
  return {fmt::format("{}{}", work.title, stage == Stage::kFresh ? "" : ", reopened"),
          nameOf(work, stage)};
}

/// Calls `visit(work, stage)` for all that follows ingest, in the order in which it runs.
template <class Visit>
void forEachWork(const Shape& shape, const Visit& visit) {
  for (const Work& read : shape.reads) visit(read, Stage::kFresh);
  for (const Work& put : shape.puts) visit(put, Stage::kFresh);
  for (const Work& read : shape.reads) visit(read, Stage::kReopened);
}

std::vector<Row> rowsOf(const Shape& shape) {
  std::vector<Row> rows = {kIngest};
  forEachWork(shape, [&](const Work& work, Stage stage) { rows.push_back(rowOf(work, stage)); });
  return rows;
}

/// Our speed ÷ the peer's, as the geometric mean of the shapes.
Figure lead(const Match& match, const Shapes& shapes, const Row& row) {
  std::vector<Figure> leads;
  leads.reserve(shapes.size());
  for (const Shape* shape : shapes) {
    leads.push_back(ratio(measured(nameOf(*shape, match.ours, row.work)),
                          measured(nameOf(*shape, match.peer, row.work))));
  }
  return geometricMean(leads);
}

/// The least lead that is wanted in each column of the table of floors.
struct Floors {
  std::string title;
  Match match;
  Shapes shapes;
  std::vector<double> least;
};

const std::vector<Work> kFloorWorks = {kGet, kRange10, kRange100, kScan, kSum, kPut};
const std::vector<double> kLevelDbFloors(6, 1.2);
const std::vector<Floors> kFloors = {
    {"LMDB, on LevelDB", kLmdb, kMainShapes, {1.5, 1, 0.8, 1.5, 2, 5}},
    {"btree_map, in memory", kBtree, kMainShapes, {0.8, 0.8, 0.6, 1.2, 1.5, 4, 0.4}},
    {"LevelDB rows, small", kLevelDb, {&kSmall}, kLevelDbFloors},
    {"LevelDB rows, ints", kLevelDb, {&kInts}, kLevelDbFloors},
    {"LevelDB rows, strings", kLevelDb, {&kStrings}, kLevelDbFloors},
    {"LevelDB rows, big", kLevelDb, {&kBig}, {1, 1, 1, 2, 3, 8}},
};

Table floorsTable(const std::string& title, Stage stage) {
  const bool isFresh = stage == Stage::kFresh;
  std::vector<Row> columns;
  if (isFresh) columns.push_back(kIngest);
  for (const Work& work : kFloorWorks) {
    if (isFresh || !work.puts) columns.push_back({work.title, nameOf(work, stage)});
  }
  Table table{title};
  for (const auto& [row, match, shapes, least] : kFloors) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      Cell cell{row, columns[i].title, lead(match, shapes, columns[i])};
      if (isFresh && i < least.size()) cell.target = atLeast(least[i]);
      table.cells.push_back(cell);
    }
  }
  return table;
}

Table leadsTable(const std::string& title, const Shapes& shapes) {
  Table table{title};
  for (const Row& row : rowsOf(*shapes.front())) {
    for (const Match& match : {kLmdb, kLevelDb, kRocksDb, kBtree}) {
      table.cells.push_back({row.title, match.title, lead(match, shapes, row)});
    }
  }
  return table;
}

Table timesTable(const std::string& engine, const Shapes& shapes) {
  Table table{fmt::format("keys: ns for {} to write a record, answer a query, or scan or sum a row",
                          engine)};
  for (const Shape* shape : shapes) {
    for (const Row& row : rowsOf(*shape)) {
      table.cells.push_back(
          {row.title, shape->name, nanosecondsEach(nameOf(*shape, engine, row.work)), {}, ""});
    }
  }
  return table;
}

Table heapTable() {
  Table table{"keys: the peak heap"};
  for (const Shape* shape : {&kBig, &kGiant}) {
    for (const std::string& engine : shape->engines) {
      std::vector<Figure> peaks;
      for (const Row& row : rowsOf(*shape)) {
        peaks.push_back(measured(nameOf(*shape, engine, row.work), "peak_heap_mib"));
      }
      table.cells.push_back({shape->name, engine, greatest(peaks), {}, " MiB"});
    }
  }
  return table;
}

void addBenchmarks(Suite& suite, Rig& rig, const Shape& shape, const std::string& engine) {
  const auto found = engineKinds().find(engine);
  if (found == engineKinds().end()) return;
  const EngineKind& kind = found->second;
  suite.once.push_back(
      {nameOf(shape, engine, kIngest.work), [&] { return rig.ingest(shape, kind); }});
  forEachWork(shape, [&](const Work& work, Stage stage) {
    if (stage == Stage::kReopened && kind.medium == Medium::kMemory) return;
    suite.once.push_back({nameOf(shape, engine, nameOf(work, stage)),
                          [&, stage] { return rig.run(shape, kind, stage, work); }});
  });
}

void define(Suite& suite) {
  Shapes shapes = {&kSmall, &kInts, &kStrings, &kTuples, &kText, &kBlobs, &kBig};
  if (suite.settings.huge) shapes.push_back(&kGiant);

  const auto rig = std::make_shared<Rig>(suite.settings);
  suite.finish = [rig] { rig->clear(); };
  suite.tables = {floorsTable("keys: speed ÷ a peer's, straight after ingest", Stage::kFresh),
                  floorsTable("keys: speed ÷ a peer's, reopened", Stage::kReopened),
                  leadsTable("keys: the geometric mean of small, ints and strings", kMainShapes)};
  for (const Shape* shape : shapes) {
    for (const std::string& engine : shape->engines) addBenchmarks(suite, *rig, *shape, engine);
    suite.tables.push_back(
        leadsTable(fmt::format("keys/{}: {}", shape->name, shape->title), {shape}));
  }
  suite.tables.insert(suite.tables.end(), {timesTable("rangeline", shapes),
                                           timesTable("rangeline_memory", shapes), heapTable()});
}

const bool kAdded = addSuite(5, define);

}  // namespace
}  // namespace bench::keys::keys_bench
