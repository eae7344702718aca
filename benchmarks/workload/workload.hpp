#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <vector>

#include "../engines/engine.hpp"
#include "../harness/suite.hpp"
#include "feed.hpp"

namespace bench {

class SortedArray;

enum class Read { kGet, kRange100, kRange10, kLatest10, kScan, kSum };

/// As it appears in a benchmark's name.
const char* nameOf(Read read);

/// A shape, and the reads to measure on it.
struct Scenario {
  Shape shape;
  std::vector<Read> reads = {Read::kGet,      Read::kRange100, Read::kRange10,
                             Read::kLatest10, Read::kScan,     Read::kSum};
};

/// Throws unless two sums of prices agree but for rounding.
void checkSum(double answer, double expected);

/// Shrinks the longer side of a shape.
Shape scaled(Shape shape, const Settings& settings);

/// The work that every engine is given. Questions and their answers are all worked out beforehand,
/// so that reads can start straight after ingest. A wrong answer throws.
class Workload {
 public:
  Workload(const Scenario& scenario, const Settings& settings);

  const Shape& shape() const { return feed_.shape(); }

  /// Writes every record, timing only the engine. `pause` is called now and then, untimed.
  Measurement ingest(Engine& engine, const std::function<void()>& pause = [] {});

  /// `read` must be one of the scenario's. Items are queries, or rows for a scan or a sum.
  Measurement read(Engine& engine, Read read) const;

  /// Writes most records, and then measures the rest while another thread reads ranges of 100.
  /// Items are records; the counter `ranges_per_second` is the reader's.
  Measurement ingestBesideReader(Engine& engine);

 private:
  struct Question {
    Key key = 0;
    Time from = 0;
    Time to = 0;
    Digest answer;
  };
  using Questions = std::vector<Question>;

  Questions prepare(const SortedArray& sorted, Read read, const Settings& settings) const;
  Questions prepareRanges(const SortedArray& sorted, std::size_t count, std::size_t rows,
                          std::size_t amongFirst) const;
  std::size_t roundsBeforeReader() const { return shape().rowsPerKey * 3 / 5; }

  Measurement write(Engine& engine, std::size_t first, std::size_t end,
                    const std::function<void()>& pause);
  Measurement sum(Engine& engine) const;
  static void check(const Question& question, const Digest& answer);

  Feed feed_;
  std::map<Read, Questions> questions_;
  Questions settledRanges_;  ///< that no record written beside the reader falls in
  double sum_ = 0;
};

}  // namespace bench
