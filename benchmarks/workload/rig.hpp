#pragma once

#include <memory>
#include <optional>
#include <string>

#include "../engines/engine.hpp"
#include "../harness/meters.hpp"
#include "../harness/scratch_folder.hpp"
#include "../harness/suite.hpp"
#include "workload.hpp"

namespace bench {

enum class Stage { kFresh, kReopened };

/// As it appears in a benchmark's name.
const char* nameOf(Stage stage);

/// Such as `main/lmdb/ingest`.
std::string benchmarkName(const std::string& shape, const std::string& engine,
                          const std::string& work);
/// Such as `main/lmdb/fresh/get`.
std::string benchmarkName(const std::string& shape, const std::string& engine, Stage stage,
                          Read read);

/// Adds benchmarks of engines to a suite, and holds the one engine that is open. Neighbouring
/// benchmarks share its data; one whose neighbours are filtered out makes the data itself.
class Rig {
 public:
  /// The rig lasts as long as the suite. Add to it only while the suite is being defined.
  static Rig& of(Suite& suite);

  explicit Rig(Suite& suite) : suite_(&suite), settings_(suite.settings) {}

  /// Each of these adds nothing for an engine that is not built.
  /// All benchmarks of ingest and reads have the counter `peak_heap_mib`, for the engine so far.
  void addIngest(const Scenario& scenario, const std::string& engine);
  void addReads(const Scenario& scenario, const std::string& engine, Stage stage);
  /// `bytes`, with the counter `bytes_per_record`: in files, or else on the heap.
  void addSize(const Scenario& scenario, const std::string& engine);
  /// `beside_reader`; see `Workload::ingestBesideReader`.
  void addIngestBesideReader(const Scenario& scenario, const std::string& engine);

  /// Closes the engine and deletes its data.
  void clear();

 private:
  void openEmpty(const Scenario& scenario, const EngineKind& kind);
  Measurement ingest(const Scenario& scenario, const EngineKind& kind);
  void bringTo(const Scenario& scenario, const EngineKind& kind, Stage stage);
  Measurement measureSize(const Scenario& scenario, const EngineKind& kind);
  bool holds(const Scenario& scenario, const EngineKind& kind) const;

  Suite* suite_;
  Settings settings_;
  std::optional<Workload> workload_;
  std::optional<ScratchFolder> folder_;
  std::unique_ptr<Engine> engine_;
  const EngineKind* kind_ = nullptr;
  std::optional<Stage> stage_;  ///< none until the engine holds every record
  PeakHeap peakHeap_;
};

}  // namespace bench
