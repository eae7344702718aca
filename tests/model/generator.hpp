#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "model/model.hpp"
#include "model/question.hpp"
#include "model/reading.hpp"
#include "model/seeds.hpp"

namespace rangeline::testing::model {

/// Random rules, records and questions. The seed also chooses how many keys there are and how
/// closely their rows crowd, and gives the same on every compiler and standard library.
class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {
    for (std::size_t left = pick({2U, 3U, 6U, 12U, 40U}); left > 0; --left)
      keys_.push_back(anyKey());
    // The options take turns, so that the first three seeds have each and later ones mix them.
    const std::uint64_t turn = seed - 1;
    for (const Field field : kFields)
      rules_.histories[field] = {static_cast<Rules::Equals>((turn + field) % 3),
                                 (turn + field) % 4 == 0};
    if (const std::uint64_t by = (turn + turn / 3) % 3; by > 0)
      rules_.latestBy = by == 1 ? kTime : kLevel;
    rules_.hasSecondaries = turn % 5 != 1;
  }

  const Rules& rules() const { return rules_; }

  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  bool oneIn(std::uint64_t times) { return below(times) == 0; }
  std::int64_t between(std::int64_t least, std::int64_t greatest) {
    return least +
           static_cast<std::int64_t>(below(static_cast<std::uint64_t>(greatest - least + 1)));
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  /// From sealing on every write to a cache that holds everything.
  MirrorOptions options() {
    return {.memoryBytes = std::size_t{1} << pick({10, 14, 16, 18, 21, 24, 24}),
            .chunkRows = pick({2U, 3U, 5U, 16U, 16U, 24U, 128U})};
  }

  Key key() { return oneIn(30) ? anyKey() : keys_[below(keys_.size())]; }

  Reading reading() {
    if (!oneIn(3)) now_ += stride_;
    Reading made{
        oneIn(lateOneIn_) ? time() : now_, {}, text(), static_cast<std::uint8_t>(below(3))};
    if (!oneIn(4)) made.level = level();
    // Sums of these are exact in any order. Quarters pack as decimals, and 1,024ths do not.
    made.amount = static_cast<double>(between(-400, 400));
    made.amount /= oneIn(40) ? 1024 : 4;
    if (oneIn(30)) made.amount = pick({-0.0, std::numeric_limits<double>::quiet_NaN()});
    if (oneIn(8)) made.note.assign(oneIn(20) ? 20'000 : below(40), 'n');
    return made;
  }

  /// Its origins, if it has any, go on from `reached` or from a little before.
  std::vector<Write> batch(const Model::Offsets& reached) {
    std::vector<Write> records;
    std::optional<Origin> from;
    if (oneIn(2)) from = origin(reached);
    const std::optional<Key> only = oneIn(3) ? std::optional(key()) : std::nullopt;
    for (std::size_t left = below(pick({3U, 10U, 60U})); left > 0; --left) {
      if (oneIn(15) && !records.empty() && records.back().value) {
        records.push_back(records.back());
        continue;
      }
      Write& record = records.emplace_back(Write{only ? *only : key(), std::nullopt});
      if (!oneIn(deleteOneIn_)) record.value = reading();
      if (from && !oneIn(10)) {
        from->offset += between(0, 2);
        record.origin = from;
      }
    }
    return records;
  }

  Origin origin(const Model::Offsets& reached) {
    Origin made{pick({"a", "b"}), pick({0, 1}), 0};
    const auto last = reached.find({made.topic, made.partition});
    if (last != reached.end())
      made.offset = std::max<std::int64_t>(0, last->second + between(-8, 3));
    return made;
  }

  Question question() {
    Question made;
    made.source =
        pick({Question::kLatest, Question::kHistory, Question::kHistory, Question::kHistory,
              rules_.hasSecondaries ? Question::kSecondary : Question::kHistory});
    made.descendingKeys = oneIn(2);
    if (made.source != Question::kLatest) {
      made.field = pick({kTime, kTime, kLevel, kLabel, kLabelAndTime});
      made.descendingRange = oneIn(2);
      made.byRange = made.source == Question::kSecondary || oneIn(3);
    }
    narrow(made);
    return made;
  }

  /// Chooses anew all that may change from one page to the next.
  void narrow(Question& question) {
    question.keyRange = {};
    question.keys.reset();
    question.prefix.reset();
    if (const std::uint64_t selector = below(8); selector < 3) {
      question.keys.emplace(oneIn(2) ? 1 : below(6));
      for (Key& each : *question.keys) each = key();
    } else if (selector == 3) {
      question.prefix = std::get<0>(key());
    } else if (selector < 6) {
      question.keyRange = span(std::nullopt);
    }
    if (question.source != Question::kLatest) question.range = span(question.field);
    question.lastPerKey.reset();
    if (question.source == Question::kHistory && oneIn(4))
      question.lastPerKey = pick({0U, 1U, 1U, 1U, 2U, 7U, 40U});
    question.filters.clear();
    while (oneIn(4)) question.filters.push_back({pick({2U, 3U, 20U}), oneIn(3)});
    question.limit.reset();
    if (oneIn(3)) question.limit = below(pick({4U, 50U}));
  }

 private:
  template <class T>
  std::int64_t extreme() {
    using Limits = std::numeric_limits<T>;
    return pick<T>({Limits::min(), Limits::min() + 1, Limits::max() - 1, Limits::max()});
  }

  /// Prefixes of each other, and on both sides of the eight bytes that an index holds as a number.
  std::string text() {
    using namespace std::string_literals;
    return pick({""s, "\0"s, "a"s, "a\0"s, "a\0\0"s, "a\1"s, "a_"s, "a\xff"s, "acme"s, "acme2"s,
                 "sixsix"s, "sevense"s, "sevenseven"s, "sevenseven2"s, "\xff"s,
                 "\xff\xff\xff\xff\xff\xff\xff\xff\xff"s});
  }

  Key anyKey() {
    return Key{oneIn(2) ? "acme" : text(), oneIn(8) ? extreme<std::int64_t>() : between(-4, 4)};
  }

  std::int64_t time() {
    return oneIn(40) ? extreme<std::int64_t>() : between(kStart - 3, now_ + 3);
  }

  std::int32_t level() {
    return static_cast<std::int32_t>(oneIn(40) ? extreme<std::int32_t>()
                                               : between(-levels_, levels_));
  }

  /// On `field`, or on the key.
  std::optional<Limit> limit(std::optional<Field> field) {
    if (oneIn(3)) return std::nullopt;
    Limit made{.isExclusive = oneIn(3)};
    if (field == kTime) {
      made.at = {"", time()};
    } else if (field == kLevel) {
      made.at = {"", oneIn(15) ? extreme<std::int64_t>() : level()};
    } else {
      made.at = field ? Point{text(), time()} : key();
      made.isTextAlone = field == kLabel || oneIn(3);
    }
    return made;
  }

  Span span(std::optional<Field> field) {
    Span made{limit(field), limit(field)};
    if (made.lower && made.upper && made.upper->at < made.lower->at && !oneIn(8))
      std::swap(made.lower, made.upper);
    return made;
  }

  static constexpr std::int64_t kStart = -40;

  std::mt19937_64 random_;
  Rules rules_;
  std::vector<Key> keys_;
  std::int64_t now_ = kStart;
  std::int64_t stride_ = pick({0, 1, 1, 10});
  std::int64_t levels_ = pick({1, 20, 1000});
  std::uint64_t lateOneIn_ = pick({1U, 4U, 30U});
  std::uint64_t deleteOneIn_ = pick({6U, 40U, 300U});
};

}  // namespace rangeline::testing::model
