#include "rig.hpp"

#include <fmt/format.h>

namespace bench {

const char* nameOf(Stage stage) { return stage == Stage::kFresh ? "fresh" : "reopened"; }

std::string benchmarkName(const std::string& shape, const std::string& engine,
                          const std::string& work) {
  return fmt::format("{}/{}/{}", shape, engine, work);
}

std::string benchmarkName(const std::string& shape, const std::string& engine, Stage stage,
                          Read read) {
  return fmt::format("{}/{}/{}/{}", shape, engine, nameOf(stage), nameOf(read));
}

Rig& Rig::of(Suite& suite) {
  const auto rig = std::make_shared<Rig>(suite);
  suite.finish = [rig] { rig->clear(); };
  return *rig;
}

void Rig::addIngest(const Scenario& scenario, const std::string& engine) {
  const EngineKind* kind = findEngine(engine);
  if (kind == nullptr) return;
  suite_->once.push_back({benchmarkName(scenario.shape.name, engine, "ingest"),
                          [=, this] { return peakHeap_.addedTo(ingest(scenario, *kind)); }});
}

void Rig::addReads(const Scenario& scenario, const std::string& engine, Stage stage) {
  const EngineKind* kind = findEngine(engine);
  if (kind == nullptr || (stage == Stage::kReopened && kind->medium == Medium::kMemory)) return;
  for (const Read read : scenario.reads) {
    const auto run = [=, this] {
      bringTo(scenario, *kind, stage);
      return peakHeap_.addedTo(workload_->read(*engine_, read));
    };
    suite_->once.push_back({benchmarkName(scenario.shape.name, engine, stage, read), run});
  }
}

void Rig::addSize(const Scenario& scenario, const std::string& engine) {
  const EngineKind* kind = findEngine(engine);
  if (kind == nullptr) return;
  suite_->once.push_back({benchmarkName(scenario.shape.name, engine, "bytes"),
                          [=, this] { return measureSize(scenario, *kind); }});
}

void Rig::addIngestBesideReader(const Scenario& scenario, const std::string& engine) {
  const EngineKind* kind = findEngine(engine);
  if (kind == nullptr) return;
  const auto run = [=, this] {
    openEmpty(scenario, *kind);
    return workload_->ingestBesideReader(*engine_);
  };
  suite_->once.push_back({benchmarkName(scenario.shape.name, engine, "beside_reader"), run});
}

void Rig::clear() {
  stage_.reset();
  engine_.reset();
  folder_.reset();
}

void Rig::openEmpty(const Scenario& scenario, const EngineKind& kind) {
  clear();
  if (!workload_ || workload_->shape().name != scenario.shape.name) {
    workload_.emplace(scenario, settings_);
  }
  folder_.emplace();
  peakHeap_ = {};
  kind_ = &kind;
  engine_ = kind.open(scenario.shape.values, folder_->path());
}

Measurement Rig::ingest(const Scenario& scenario, const EngineKind& kind) {
  openEmpty(scenario, kind);
  Measurement measurement = workload_->ingest(*engine_, [this] { peakHeap_.sample(); });
  stage_ = Stage::kFresh;
  return measurement;
}

bool Rig::holds(const Scenario& scenario, const EngineKind& kind) const {
  return stage_ && kind_ == &kind && workload_->shape().name == scenario.shape.name;
}

void Rig::bringTo(const Scenario& scenario, const EngineKind& kind, Stage stage) {
  if (!holds(scenario, kind) || *stage_ > stage) ingest(scenario, kind);
  if (stage_ == stage) return;
  stage_.reset();
  engine_.reset();
  engine_ = kind.open(scenario.shape.values, folder_->path());
  stage_ = stage;
}

Measurement Rig::measureSize(const Scenario& scenario, const EngineKind& kind) {
  if (!holds(scenario, kind)) ingest(scenario, kind);
  stage_.reset();
  Measurement measurement{secondsFor([&] { engine_->compact(); })};
  const auto records = static_cast<double>(workload_->shape().records());
  const std::optional<double> heapWhileOpen = heapBytes();
  engine_.reset();
  if (kind.medium == Medium::kDisk) {
    measurement.counters["bytes_per_record"] = static_cast<double>(folder_->fileBytes()) / records;
    // Only what is still right counts as small.
    workload_->read(*kind.open(scenario.shape.values, folder_->path()), Read::kScan);
  } else if (heapWhileOpen) {
    measurement.counters["bytes_per_record"] = (*heapWhileOpen - *heapBytes()) / records;
  }
  return measurement;
}

}  // namespace bench
