#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "../harness/meters.hpp"
#include "../harness/scratch_folder.hpp"
#include "../harness/suite.hpp"
#include "../workload/rig.hpp"
#include "shape.hpp"

namespace bench::keys {

/// Such as `keys/ints/lmdb/ingest`.
std::string nameOf(const Shape& shape, const std::string& engine, const std::string& work);

/// The end of a name, such as `fresh/get` or `put`.
std::string nameOf(const Work& work, Stage stage);

/// Holds the one workload and engine that are open. Neighbouring benchmarks share their data; one
/// whose neighbours are filtered out makes the data itself. Shapes and kinds must outlive it.
///
/// Each measurement has the counter `peak_heap_mib`, for the engine so far.
class Rig {
 public:
  explicit Rig(Settings settings) : settings_(std::move(settings)) {}

  /// A brief load is repeated, each time into an empty engine.
  Measurement ingest(const Shape& shape, const EngineKind& kind);
  Measurement run(const Shape& shape, const EngineKind& kind, Stage stage, const Work& work);

  /// Frees everything, and deletes the engine's data.
  void clear();

 private:
  Measurement load(const Shape& shape, const EngineKind& kind);

  Settings settings_;
  std::optional<ScratchFolder> folder_;
  std::unique_ptr<Workload> workload_;
  const Shape* shape_ = nullptr;
  const EngineKind* kind_ = nullptr;
  std::optional<Stage> stage_;  ///< none unless the engine holds just what the load leaves
  PeakHeap peakHeap_;
};

}  // namespace bench::keys
