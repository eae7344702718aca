#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "../harness/meters.hpp"
#include "../workload/workload.hpp"
#include "shape.hpp"

namespace bench::keys {

template <class K, class V>
class TypedWorkload final : public Workload {
 public:
  TypedWorkload(const Shape& shape, const Settings& settings)
      : settings_(settings), model_(shape.load.scaled(settings)), nextDraw_(load().writes()) {
    for (const std::vector<Work>* works : {&shape.reads, &shape.puts}) {
      for (const Work& work : *works) {
        if (work.readsAll()) continue;
        const std::size_t steps = settings.scaled(work.steps / shape.stepDivisor);
        for (Round& round : rounds_[work.name]) round = prepare(work, steps);
      }
    }
  }

  void open(const EngineKind& kind, const std::filesystem::path& folder) override {
    close();
    engine_ = std::get<Opener<K, V>>(kind.openers)(folder);
  }

  void close() override { engine_.reset(); }

  Measurement ingest(const std::function<void()>& pause) override {
    return model_.ingest([&](std::span<const Record> batch) { engine_->write(batch); }, pause);
  }

  Measurement run(const Work& work) override {
    return inRounds(settings_, [&](std::size_t round) {
      if (work.call == Call::kScan) return scan();
      if (work.call == Call::kSum) return sum();
      return play(work, rounds_.at(work.name)[round % kRounds]);
    });
  }

 private:
  using Record = rangeline::Record<K, V>;

  /// A fast engine goes round them again.
  static constexpr std::size_t kRounds = 4;
  /// Apart from the model's.
  enum Stream : unsigned { kAskedRank = 400, kPopularity };

  struct Bounds {
    K lower = {};
    K upper = {};
  };

  /// Each list has an element for each step. The last three are empty unless the work puts.
  struct Round {
    std::vector<Bounds> questions;
    std::vector<Digest> answers;
    std::vector<Record> puts;
    std::vector<Digest> putKeysAfterwards;
    std::vector<Record> undoing;
  };

  const Load& load() const { return model_.load(); }

  Round prepare(const Work& work, std::size_t steps) {
    Round round;
    std::vector<std::pair<std::size_t, std::size_t>> replaced;  // a rank, and its last write
    for (std::size_t step = 0; step < steps; ++step) {
      const std::size_t index = nextDraw_++;
      const std::size_t rank = work.puts ? model_.rankWrittenBy(index) : askedRank(work, index);
      if (work.puts) {
        replaced.emplace_back(rank, model_.lastWriteTo(rank));
        model_.setLastWrite(rank, index);
        round.puts.push_back(model_.recordOf(index));
      }
      addQuestion(work, rank, round);
    }
    for (const auto& [rank, write] : replaced) {
      round.putKeysAfterwards.push_back(model_.digest(rank, 1));
    }
    for (; !replaced.empty(); replaced.pop_back()) {
      const auto [rank, write] = replaced.back();
      model_.setLastWrite(rank, write);
      round.undoing.push_back(model_.recordOf(write));
    }
    return round;
  }

  std::size_t askedRank(const Work& work, std::size_t index) const {
    if (work.call != Call::kGetZipf) return draw(index, kAskedRank, load().keys);
    // The nth most popular key is asked about 1/n as often as the first, and lies anywhere.
    constexpr std::size_t kFineness = std::size_t{1} << 40;
    const double uniform = static_cast<double>(draw(index, kPopularity, kFineness)) / kFineness;
    const double nth = std::pow(static_cast<double>(load().keys), uniform);
    return draw(static_cast<std::size_t>(nth), kAskedRank, load().keys);
  }

  void addQuestion(const Work& work, std::size_t rank, Round& round) const {
    if (work.call == Call::kNone || work.call == Call::kGetAbsent) {
      round.questions.push_back({model_.absentKeyAfter(rank)});
      round.answers.emplace_back();
      return;
    }
    const std::size_t rows = std::min(work.rows, load().keys);
    const std::size_t first = std::min(rank, load().keys - rows);
    round.questions.push_back({model_.keyAt(first), model_.keyAt(first + rows - 1)});
    round.answers.push_back(model_.digest(first, rows, work.call == Call::kRangeDown));
  }

  Measurement play(const Work& work, const Round& round) {
    std::vector<Digest> answers(round.answers.size());
    const double seconds = secondsFor([&] {
      for (std::size_t step = 0; step < answers.size(); ++step) {
        if (work.puts) engine_->put(round.puts[step].key, *round.puts[step].value);
        answers[step] = ask(work.call, round.questions[step]);
      }
    });
    const bool putsHold = checkAndUndoPuts(round);
    expect(answers == round.answers && putsHold);
    return {seconds, answers.size()};
  }

  Digest ask(Call call, const Bounds& bounds) {
    if (call == Call::kNone) return {};
    if (call == Call::kRange) return engine_->range(bounds.lower, bounds.upper);
    if (call == Call::kRangeDown) return engine_->rangeDown(bounds.lower, bounds.upper);
    return engine_->get(bounds.lower);
  }

  /// Whether the keys had the values that were last put.
  bool checkAndUndoPuts(const Round& round) {
    std::vector<Digest> found;
    found.reserve(round.puts.size());
    for (const Record& put : round.puts) found.push_back(engine_->get(put.key));
    for (std::span<const Record> rest = round.undoing; !rest.empty();) {
      const std::size_t rows = std::min(load().batchRows, rest.size());
      engine_->write(rest.first(rows));
      rest = rest.subspan(rows);
    }
    return found == round.putKeysAfterwards;
  }

  Measurement scan() {
    Digest answer;
    const double seconds = secondsFor([&] { answer = engine_->scan(); });
    expect(answer == scan_);
    return {seconds, load().keys};
  }

  Measurement sum() {
    double answer = 0;
    const double seconds = secondsFor([&] { answer = engine_->sum(); });
    checkSum(answer, sum_);
    return {seconds, load().keys};
  }

  Settings settings_;
  Model<K, V> model_;
  Digest scan_ = model_.digest(0, load().keys);
  double sum_ = model_.sum();
  /// Each step has a draw of its own, so that no read warms just what the next needs. It is also
  /// the number of the step's write.
  std::size_t nextDraw_;
  std::map<std::string, std::array<Round, kRounds>> rounds_;
  std::unique_ptr<Engine<K, V>> engine_;
};

template <class K, class V>
std::unique_ptr<Workload> workloadOf(const Shape& shape, const Settings& settings) {
  return std::make_unique<TypedWorkload<K, V>>(shape, settings);
}

}  // namespace bench::keys
