#include "workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <future>
#include <stdexcept>
#include <variant>

#include "../harness/meters.hpp"
#include "sorted_array.hpp"

namespace bench {
namespace {

constexpr std::size_t kGets = 300'000;
constexpr std::size_t kLongRanges = 30'000;
constexpr std::size_t kShortRanges = 50'000;
constexpr std::size_t kFullPasses = 3;
constexpr std::size_t kLatestRows = 10;

/// Records are made, and the clock is read, this many at a time.
constexpr std::size_t kBlockRows = 1000;
constexpr std::size_t kRowsBetweenPauses = 250 * kBlockRows;

/// Apart from the feed's.
enum QuestionStream : unsigned { kAskedKey = 100, kRangeStart };

void writeInBatches(Engine& engine, const Batch& block, std::size_t batchRows) {
  const auto write = [&](auto records) {
    for (std::size_t first = 0; first < records.size(); first += batchRows) {
      engine.write(records.subspan(first, std::min(batchRows, records.size() - first)));
    }
  };
  std::visit(write, block);
}

}  // namespace

const char* nameOf(Read read) {
  constexpr std::array kNames = {"get", "range100", "range10", "latest10", "scan", "sum"};
  return kNames.at(static_cast<std::size_t>(read));
}

void checkSum(double answer, double expected) {
  // Engines add in different orders. One row in 20,000,000 is still more than this.
  constexpr double kTolerance = 1e-9;
  if (std::abs(answer - expected) <= kTolerance * expected) return;
  throw std::runtime_error(fmt::format("wrong sum: {}, not {}", answer, expected));
}

Shape scaled(Shape shape, const Settings& settings) {
  std::size_t& longer = shape.keys >= shape.rowsPerKey ? shape.keys : shape.rowsPerKey;
  longer = settings.scaled(longer);
  return shape;
}

Workload::Workload(const Scenario& scenario, const Settings& settings)
    : feed_(scaled(scenario.shape, settings)) {
  const SortedArray sorted(feed_);
  for (const Read read : scenario.reads) questions_[read] = prepare(sorted, read, settings);
  if (questions_.contains(Read::kSum)) sum_ = sorted.sum();
  if (questions_.contains(Read::kRange100) && roundsBeforeReader() > Feed::kMostRoundsLate) {
    settledRanges_ = prepareRanges(sorted, settings.scaled(kLongRanges), 100,
                                   roundsBeforeReader() - Feed::kMostRoundsLate);
  }
}

Workload::Questions Workload::prepare(const SortedArray& sorted, Read read,
                                      const Settings& settings) const {
  const auto forRandomKeys = [&](std::size_t count, auto answer) {
    Questions questions;
    for (std::size_t i = 0; i < settings.scaled(count); ++i) {
      const auto key = static_cast<Key>(draw(i, kAskedKey, shape().keys));
      questions.push_back({.key = key, .answer = answer(key)});
    }
    return questions;
  };
  switch (read) {
    case Read::kGet:
      return forRandomKeys(kGets, [&](Key key) { return sorted.get(key); });
    case Read::kRange100:
      return prepareRanges(sorted, settings.scaled(kLongRanges), 100, shape().rowsPerKey);
    case Read::kRange10:
      return prepareRanges(sorted, settings.scaled(kShortRanges), 10, shape().rowsPerKey);
    case Read::kLatest10:
      return forRandomKeys(kShortRanges, [&](Key key) { return sorted.latest(key, kLatestRows); });
    case Read::kScan:
      return Questions(kFullPasses, {.answer = sorted.scan()});
    case Read::kSum:
      break;
  }
  return {};
}

Workload::Questions Workload::prepareRanges(const SortedArray& sorted, std::size_t count,
                                            std::size_t rows, std::size_t amongFirst) const {
  const std::size_t length = std::min(rows, amongFirst);
  Questions questions;
  for (std::size_t i = 0; i < count; ++i) {
    // Each length has draws of its own, so that one read does not warm just what the next needs.
    const std::size_t seed = rows << 32 | i;
    const auto key = static_cast<Key>(draw(seed, kAskedKey, shape().keys));
    const auto wanted =
        sorted.history(key).subspan(draw(seed, kRangeStart, amongFirst - length + 1), length);
    const Time from = wanted.front().time;
    const Time to = wanted.back().time;
    questions.push_back({key, from, to, sorted.range(key, from, to)});
  }
  return questions;
}

Measurement Workload::ingest(Engine& engine, const std::function<void()>& pause) {
  return write(engine, 0, shape().records(), pause);
}

Measurement Workload::write(Engine& engine, std::size_t first, std::size_t end,
                            const std::function<void()>& pause) {
  Measurement total{.items = end - first};
  double slowest = 0;
  double slowestCpu = 0;
  for (std::size_t next = first; next < end; next += kBlockRows) {
    const Batch block = feed_.batch(next, std::min(kBlockRows, end - next));
    const double cpuBefore = threadCpuSeconds();
    const double seconds = secondsFor([&] { writeInBatches(engine, block, shape().batchRows); });
    slowestCpu = std::max(slowestCpu, threadCpuSeconds() - cpuBefore);
    slowest = std::max(slowest, seconds);
    total.seconds += seconds;
    if (next % kRowsBetweenPauses == 0) pause();
  }
  total.counters = {{"slowest_ms", slowest * 1000}, {"slowest_cpu_ms", slowestCpu * 1000}};
  return total;
}

Measurement Workload::read(Engine& engine, Read read) const {
  const Questions& questions = questions_.at(read);
  const auto askAll = [&](std::size_t itemsEach, auto ask) {
    const double seconds = secondsFor([&] {
      for (const Question& question : questions) check(question, ask(question));
    });
    return Measurement{seconds, questions.size() * itemsEach};
  };
  switch (read) {
    case Read::kGet:
      return askAll(1, [&](const Question& q) { return engine.get(q.key); });
    case Read::kRange100:
    case Read::kRange10:
      return askAll(1, [&](const Question& q) { return engine.range(q.key, q.from, q.to); });
    case Read::kLatest10:
      return askAll(1, [&](const Question& q) { return engine.latest(q.key, kLatestRows); });
    case Read::kScan:
      return askAll(shape().records(), [&](const Question&) { return engine.scan(); });
    case Read::kSum:
      break;
  }
  return sum(engine);
}

Measurement Workload::sum(Engine& engine) const {
  const double seconds = secondsFor([&] {
    for (std::size_t pass = 0; pass < kFullPasses; ++pass) checkSum(engine.sum(), sum_);
  });
  return {seconds, kFullPasses * shape().records()};
}

Measurement Workload::ingestBesideReader(Engine& engine) {
  const std::size_t first = roundsBeforeReader() * shape().keys;
  write(engine, 0, first, [] {});

  std::atomic<bool> isWriting = true;
  std::future<double> reader = std::async(std::launch::async, [&] {
    std::size_t asked = 0;
    const double seconds = secondsFor([&] {
      do {
        const Question& question = settledRanges_.at(asked++ % settledRanges_.size());
        check(question, engine.range(question.key, question.from, question.to));
      } while (isWriting);
    });
    return static_cast<double>(asked) / seconds;
  });
  Measurement writing;
  try {
    writing = write(engine, first, shape().records(), [] {});
  } catch (...) {
    isWriting = false;
    throw;
  }
  isWriting = false;
  writing.counters["ranges_per_second"] = reader.get();
  read(engine, Read::kScan);
  return writing;
}

void Workload::check(const Question& question, const Digest& answer) {
  if (answer == question.answer) [[likely]]
    return;
  throw std::runtime_error(fmt::format(
      "wrong answer (key {}, from {}, to {}): its {} rows are not the sorted array's {}",
      question.key, question.from, question.to, answer.rows(), question.answer.rows()));
}

}  // namespace bench
