// rangeline beside its peers, on each shape of data.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "harness/suite.hpp"
#include "workload/rig.hpp"
#include "workload/shapes.hpp"

namespace bench::shapes_bench {
namespace {

using Names = std::vector<std::string>;

/// One of our engines against the best of some peers.
struct Match {
  std::string title;
  std::string ours;
  Names peers;
};

const std::array<Match, 3> kMatches = {{
    {"On LevelDB ÷ LevelDB rows", "rangeline", {"leveldb"}},
    {"On LevelDB ÷ best other store", "rangeline", {"rocksdb", "lmdb", "sqlite"}},
    {"In memory ÷ btree_map", "rangeline_memory", {"btree"}},
}};

/// One for each match.
using Targets = std::array<std::optional<Target>, 3>;

struct ReadRow {
  Read read;
  std::string title;
  Targets targets;
};

const Targets kIngestTargets = {atLeast(3), atLeast(2)};
const Targets kSizeTargets = {atMost(0.5)};
const std::vector<ReadRow> kReadRows = {
    {Read::kRange100, "Range of 100 rows", {atLeast(3), atLeast(1.5)}},
    {Read::kRange10, "Range of 10 rows", {std::nullopt, atLeast(1), std::nullopt}},
    {Read::kLatest10, "Latest 10", {atLeast(4), atLeast(1)}},
    {Read::kGet, "Point get", {atLeast(1.5), atLeast(1), std::nullopt}},
    {Read::kScan, "Full scan", {atLeast(5), atLeast(2), atLeast(2)}},
    {Read::kSum, "Sum over everything", {atLeast(30), atLeast(2), atLeast(2)}},
};
const Targets kOtherShapeTargets = {atLeast(0.8), std::nullopt, std::nullopt};

/// The targets for ingest and the scan in a shape other than the main one.
Targets bulkTargets(const std::string& shape) {
  return shape == kWideShape.name ? Targets{atLeast(2)} : kOtherShapeTargets;
}

struct OtherShape {
  std::string title;
  Scenario scenario;
};

const Scenario kMain = {kMainShape};
const std::vector<OtherShape> kOtherShapes = {
    {"100 keys × 20,000 rows", {{.name = "deep", .keys = 100, .rowsPerKey = 20'000}}},
    {"1,000,000 keys × 2 rows",
     {kWideShape, {Read::kGet, Read::kRange10, Read::kLatest10, Read::kScan, Read::kSum}}},
    {"values with strings", {{.name = "strings", .values = ValueType::kTrade}}},
    {"batches of 1", {kSingleShape}},
};

/// Adds a row of ratios. `figureOf` gives an engine's own figure.
template <class FigureOf>
void addRow(Table& table, const std::string& row, const Targets& targets, const FigureOf& figureOf,
            Figure (*best)(std::vector<Figure>) = greatest) {
  for (std::size_t i = 0; i < kMatches.size(); ++i) {
    const Match& match = kMatches[i];
    std::vector<Figure> peers;
    peers.reserve(match.peers.size());
    for (const std::string& peer : match.peers) peers.push_back(figureOf(peer));
    table.cells.push_back({row, match.title, ratio(figureOf(match.ours), best(peers)), targets[i]});
  }
}

void addReadRows(Table& table, const std::string& shape, Stage stage, const char* suffix = "") {
  for (const ReadRow& row : kReadRows) {
    const Targets others = row.read == Read::kScan ? bulkTargets(shape) : kOtherShapeTargets;
    addRow(table, row.title + suffix, shape == kMainShape.name ? row.targets : others,
           [&](const std::string& engine) {
             return measured(benchmarkName(shape, engine, stage, row.read));
           });
  }
}

Table shapeTable(const std::string& title, const std::string& shape) {
  const bool isMain = shape == kMainShape.name;
  Table table{.title = shape + ": " + title, .isCharted = isMain};
  addRow(
      table, "Ingest", isMain ? kIngestTargets : bulkTargets(shape),
      [&](const std::string& engine) { return measured(benchmarkName(shape, engine, "ingest")); });
  addReadRows(table, shape, Stage::kFresh);
  addReadRows(table, shape, Stage::kReopened, ", reopened");
  const auto bytesOf = [&](const std::string& engine) {
    return measured(benchmarkName(shape, engine, "bytes"), "bytes_per_record");
  };
  addRow(table, "Bytes a record, compacted", isMain ? kSizeTargets : Targets(), bytesOf, least);
  return table;
}

Table readerTable() {
  Table table{"reader: a reader beside the writer"};
  const auto counter = [](const char* name) {
    return [name](const std::string& engine) {
      return measured(benchmarkName("reader", engine, "beside_reader"), name);
    };
  };
  addRow(table, "Ingest", kOtherShapeTargets, counter(kRate));
  addRow(table, "Range of 100 rows", kOtherShapeTargets, counter("ranges_per_second"));
  return table;
}

void addShape(Rig& rig, const Scenario& scenario, const Names& engines) {
  for (const std::string& engine : engines) {
    rig.addIngest(scenario, engine);
    rig.addReads(scenario, engine, Stage::kFresh);
    rig.addReads(scenario, engine, Stage::kReopened);
    rig.addSize(scenario, engine);
  }
}

void define(Suite& suite) {
  const Names all = {"rangeline", "leveldb",          "rocksdb", "lmdb",
                     "sqlite",    "rangeline_memory", "btree"};
  const Names usual =
      suite.settings.allPeers ? all : Names{"rangeline", "leveldb", "rangeline_memory", "btree"};
  Rig& rig = Rig::of(suite);

  addShape(rig, kMain, all);
  suite.tables.push_back(shapeTable("10,000 keys × 200 rows", kMain.shape.name));
  for (const auto& [title, scenario] : kOtherShapes) {
    addShape(rig, scenario, usual);
    suite.tables.push_back(shapeTable(title, scenario.shape.name));
  }
  for (const std::string& engine : usual) {
    rig.addIngestBesideReader({{.name = "reader"}, {Read::kRange100, Read::kScan}}, engine);
  }
  suite.tables.push_back(readerTable());
}

const bool kAdded = addSuite(10, define);

}  // namespace
}  // namespace bench::shapes_bench
