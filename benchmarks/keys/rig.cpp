#include "rig.hpp"

#include <fmt/format.h>

namespace bench::keys {

std::string nameOf(const Shape& shape, const std::string& engine, const std::string& work) {
  return benchmarkName("keys/" + shape.name, engine, work);
}

std::string nameOf(const Work& work, Stage stage) {
  return work.puts ? work.name : fmt::format("{}/{}", nameOf(stage), work.name);
}

Measurement Rig::ingest(const Shape& shape, const EngineKind& kind) {
  return peakHeap_.addedTo(inRounds(settings_, [&](std::size_t) { return load(shape, kind); }));
}

Measurement Rig::load(const Shape& shape, const EngineKind& kind) {
  if (shape_ != &shape) {
    clear();
    workload_ = shape.prepare(shape, settings_);
    shape_ = &shape;
  }
  stage_.reset();
  workload_->close();
  folder_.emplace();
  peakHeap_ = {};
  kind_ = &kind;
  workload_->open(kind, folder_->path());
  Measurement measurement = workload_->ingest([this] { peakHeap_.sample(); });
  stage_ = Stage::kFresh;
  return measurement;
}

Measurement Rig::run(const Shape& shape, const EngineKind& kind, Stage stage, const Work& work) {
  if (shape_ != &shape || kind_ != &kind || !stage_ || *stage_ > stage) load(shape, kind);
  // After a failure, the next benchmark starts afresh.
  if (std::exchange(stage_, std::nullopt) != stage) workload_->open(kind, folder_->path());
  const Measurement measurement = workload_->run(work);
  stage_ = stage;
  return peakHeap_.addedTo(measurement);
}

void Rig::clear() {
  shape_ = nullptr;
  workload_.reset();
  folder_.reset();
}

}  // namespace bench::keys
