#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "../harness/suite.hpp"
#include "engines/engine.hpp"
#include "model.hpp"
#include "work.hpp"

namespace bench::keys {

/// The work that every engine is given on one shape, and the one engine that is open. Questions and
/// their answers are all worked out beforehand, so that reads can start straight after ingest. A
/// wrong answer throws.
class Workload {
 public:
  virtual ~Workload() = default;

  /// Closes the last engine first.
  virtual void open(const EngineKind& kind, const std::filesystem::path& folder) = 0;
  virtual void close() = 0;

  /// `pause` is called now and then, untimed.
  virtual Measurement ingest(const std::function<void()>& pause) = 0;

  /// `work` must be one of the shape's. Items are steps, or rows for a scan or a sum. Puts are
  /// undone afterwards, so that no work changes the answers of another.
  virtual Measurement run(const Work& work) = 0;
};

struct Shape {
  std::string name;
  std::string title;
  /// A `workloadOf<K, V>`.
  std::unique_ptr<Workload> (*prepare)(const Shape& shape, const Settings& settings);
  Load load;
  std::vector<std::string> engines;
  std::vector<Work> reads;
  std::vector<Work> puts = {kPut, kPutGet, kPutRange10};
  /// Shortens the rounds, where a row is costly.
  std::size_t stepDivisor = 1;
};

}  // namespace bench::keys
