#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <future>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "gateway/seeded_cluster.hpp"
#include "model/checks.hpp"
#include "model/generator.hpp"

// The model says what a single mirror answers; tests/model holds the mirror to it.
namespace rangeline::testing::seeded {
namespace {

using model::Question;
using model::Rows;

std::optional<double> doubledAmount(const Reading& reading) {
  return reading.id == 0 ? std::nullopt : std::optional(2 * reading.amount);
}

struct CommitPoint {
  std::uint64_t answers = 0;
  std::uint64_t rows = 0;
  std::uint64_t retries = 0;
  std::uint64_t rolledOver = 0;
  std::uint64_t stormErrors = 0;
  std::uint64_t twinErrors = 0;
};

/// A gateway's reads in a mirror's form. It lets only two errors pass: any in a storm, and that a
/// replica with other sequence numbers cannot find its place among identical rows.
class Client {
 public:
  Client(Cluster& cluster, CommitPoint& commitPoint)
      : cluster_(&cluster), commitPoint_(&commitPoint) {}

  void note(const ResponseHeader& header, const absl::Status& outcome) const {
    INFO(outcome.ToString());
    REQUIRE((header.rc == 0) == outcome.ok());
    REQUIRE(!header.isPartial);
    commitPoint_->retries += header.retries;
    if (outcome.ok()) {
      ++commitPoint_->answers;
    } else if (cluster_->weather() == Weather::kStorm) {
      REQUIRE(mentions(outcome, "no replica could serve"));
      ++commitPoint_->stormErrors;
    } else {
      REQUIRE(mentions(outcome, "cannot tell which of some equal rows"));
      REQUIRE(!cluster_->numbersAlike());
      ++commitPoint_->twinErrors;
    }
  }

  /// After an error it asks again, until it has an answer.
  template <class Ask>
  auto insist(const Ask& ask) const {
    const Weather weather = cluster_->weather();
    for (int attempt = 0;; ++attempt) {
      auto response = ask(cluster_->gateway());
      note(response.header, response.result.status());
      cluster_->setWeather(response.result.ok() ? weather : Weather::kCalm);
      if (response.result.ok() || attempt == 3) return std::move(response.result);
    }
  }

  auto aggregate(const auto&... given) const {
    return insist([&](const auto& gateway) { return gateway.aggregate(given...); });
  }
  auto aggregateByKey(const auto&... given) const {
    return insist([&](const auto& gateway) { return gateway.aggregateByKey(given...); });
  }
  auto aggregateByBucket(const auto&... given) const {
    return insist([&](const auto& gateway) { return gateway.aggregateByBucket(given...); });
  }

 private:
  Cluster* cluster_;
  CommitPoint* commitPoint_;
};

/// One seed's random steps, each taken by a cluster and by the model.
class Script {
 public:
  Script(std::uint64_t seed, CommitPoint& commitPoint)
      : seed_(seed),
        commitPoint_(&commitPoint),
        random_(seed),
        cluster_(seed, random_.rules()),
        client_(cluster_, commitPoint) {}

  void run(int steps) {
    for (int batches = 0; batches < 4; ++batches) write();
    for (int step = 0; step < steps; ++step) {
      INFO("RANGELINE_SEED=", seed_, ", step ", step);
      if (random_.oneIn(5)) write();
      if (random_.oneIn(3)) stir();
      cluster_.setWeather(
          random_.pick({Weather::kCalm, Weather::kRough, Weather::kRough, Weather::kStorm}));
      isStirredAside_ = cluster_.weather() != Weather::kCalm && random_.oneIn(3);
      std::future<void> aside;
      if (isStirredAside_) aside = std::async(std::launch::async, [&] { stir(); });
      random_.oneIn(3) ? checkTotals(question()) : checkPages(question());
      checkValue(random_.key());
      if (isStirredAside_) aside.get();
    }
    INFO("RANGELINE_SEED=", seed_, ", at the end");
    cluster_.setWeather(Weather::kCalm);
    const Question all{.source = Question::kHistory, .field = cluster_.field()};
    model::requireRows(valueOf(cluster_.gateway().query(queryOf(all)).toVector()),
                       model_.answer(all));
    commitPoint_->rolledOver += cluster_.rowsRolledOver();
  }

 private:
  void write() {
    std::vector<Write> batch;
    for (Write record : random_.batch({})) {
      record.origin.reset();
      batch.push_back(record);
      // Equal rows, some identical, are where a change of replica is hardest.
      for (std::size_t left = random_.oneIn(equalsOneIn_) ? 4 : 0; left > 0 && record.value;
           --left) {
        if (!random_.oneIn(4)) record.value->amount = static_cast<double>(random_.below(100));
        batch.push_back(record);
      }
    }
    cluster_.write(batch);
    model_.apply(batch);
  }

  void stir() {
    cluster_.rollOver();
    cluster_.movePurviews();
  }

  /// Most are of the index that the tiers divide, and have rows.
  Question question() {
    for (;;) {
      Question made = random_.question();
      const bool isTiered = made.source == Question::kHistory && made.field == cluster_.field();
      if (isTiered && random_.oneIn(4)) made.lastPerKey = random_.pick({1U, 3U, 9U});
      const std::size_t rows = model_.answer(made).size();
      if (random_.oneIn(100) || (rows > 3 && (isTiered || random_.oneIn(6)))) return made;
    }
  }

  void checkValue(const Key& key) {
    const auto get = [&](const auto& gateway) { return gateway.get(key); };
    REQUIRE(valueOf(client_.insist(get)) == model_.get(key));
  }

  void checkCounts(const Question& question, const Rows& rows) {
    const Query query = queryOf(question);
    const auto count = [&](const auto& gateway) { return gateway.count(query); };
    REQUIRE(valueOf(client_.insist(count)) == rows.size());
    std::uint64_t sum = 0;
    for (const auto& row : rows) sum += row->value.id + 1000U;
    const auto call = [&](const auto& gateway) { return gateway.call(sumOfIds(), query, 1000); };
    REQUIRE(valueOf(client_.insist(call)) == sum);
  }

  void checkTotals(Question question) {
    // A limit brings the rows to the gateway.
    if (random_.oneIn(3)) question.limit = 1 + random_.below(30);
    INFO("totals of ", fmt::format("{}", queryOf(question)));
    const Rows rows = model_.answer(question);
    const auto width = random_.pick<std::int64_t>({1, 7, 100});
    if (random_.oneIn(2)) checkCounts(question, rows);
    random_.oneIn(3) ? model::requireTotals(client_, question, rows, &doubledAmount, width)
                     : model::requireTotals(client_, question, rows, &Reading::amount, width);
  }

  /// Bounds, filters and limits change between the pages. So do the rows, if no replica will: one
  /// cannot tell another's row from an identical one that has replaced it.
  void checkPages(Question question) {
    const bool isCalm = cluster_.weather() == Weather::kCalm;
    for (int page = 0; page < 6 && checkPage(question); ++page) {
      if (isCalm && random_.oneIn(6)) write();
      if (isCalm && question.after && random_.oneIn(4)) {
        INFO("counting from a token");
        checkCounts(question, model_.answer(question));
      }
      if (random_.oneIn(6)) random_.narrow(question);
      if (random_.oneIn(2)) question.limit = 1 + random_.below(6);
      disturb();
    }
  }

  void disturb() {
    if (isStirredAside_ || !random_.oneIn(3)) return;
    cluster_.weather() == Weather::kCalm ? cluster_.rollOver() : stir();
  }

  /// Reads a page, or the start of one, and moves `question` past that. False if no row is left.
  bool checkPage(Question& question) {
    INFO(fmt::format("{}", queryOf(question)));
    Question unlimited = question;
    unlimited.limit.reset();
    const Rows rest = model_.answer(unlimited);
    const std::size_t wanted = std::min(rest.size(), question.limit.value_or(rest.size()));
    const std::size_t stopAt = random_.oneIn(2) ? random_.below(wanted + 1) : wanted + 1;
    const std::size_t disturbAt = random_.below(wanted + 1);

    GatewayCursor<Key, Reading> cursor = cluster_.gateway().query(queryOf(question));
    std::vector<Entry<Key, Reading>> rows;
    while (rows.size() < stopAt) {
      if (rows.size() == disturbAt) disturb();
      const Entry<Key, Reading>* row = cursor.next().value_or(nullptr);
      if (row == nullptr) break;
      rows.push_back(*row);
    }
    const bool isOk = cursor.status().ok();
    client_.note(cursor.header(), cursor.status());
    commitPoint_->rows += rows.size();
    model::requireRows(rows, std::span(rest).first(std::min(wanted, isOk ? stopAt : rows.size())));

    // A cursor that fails halfway still says where to go on.
    if (!isOk && rows.empty()) return cluster_.weather() == Weather::kStorm;
    if (!rows.empty()) question.after = *rest[rows.size() - 1];
    question.token = cursor.pageToken();
    if (rows.size() < rest.size()) REQUIRE(question.token.has_value());
    // Otherwise looking ahead may have failed.
    if (rows.size() == rest.size() && cluster_.weather() == Weather::kCalm)
      REQUIRE(!question.token);
    return question.token.has_value();
  }

  std::uint64_t seed_;
  CommitPoint* commitPoint_;
  model::Generator random_;
  Cluster cluster_;
  Client client_;
  model::Model model_{cluster_.rules()};
  std::uint64_t equalsOneIn_ = random_.pick({1U, 3U, 30U});
  bool isStirredAside_ = false;
};

TEST_CASE("a gateway over random partitions, tiers and replicas answers as one mirror does") {
  CommitPoint commitPoint;
  for (const std::uint64_t seed : model::seeds(8)) Script(seed, commitPoint).run(40);
  MESSAGE(fmt::format(
      "{} answers with {} rows, {} retries, {} rows rolled over; errors: {} in storms, {} at twins",
      commitPoint.answers, commitPoint.rows, commitPoint.retries, commitPoint.rolledOver,
      commitPoint.stormErrors, commitPoint.twinErrors));
  CHECK(commitPoint.twinErrors * 25 < commitPoint.answers);
  CHECK(commitPoint.stormErrors * 3 < commitPoint.answers);
  if (model::seeds(8).size() < 8) return;
  CHECK(commitPoint.retries > 0);
  CHECK(commitPoint.rolledOver > 0);
  CHECK(commitPoint.stormErrors > 0);
}

}  // namespace
}  // namespace rangeline::testing::seeded
