#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mirror/release_script.hpp"
#include "rangeline/rangeline.hpp"
#include "support/status.hpp"

// The files of release-1.1.0, and all that can be read from its mirrors.

namespace rangeline::testing::release {

inline std::filesystem::path committed() {
  return std::filesystem::path(__FILE__).parent_path() / "release-1.1.0";
}

/// Opening a folder changes its files, so the tests open a copy.
inline void copyStoreTo(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  fs::copy(committed() / "store", folder);
  for (const fs::path& file : fs::directory_iterator(folder))
    fs::permissions(file, fs::perms::owner_write, fs::perm_options::add);
}

inline std::string textIn(const std::filesystem::path& file) {
  std::stringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

inline std::string rowText(const std::string& text) { return '"' + text + '"'; }
inline std::string rowText(std::int64_t number) { return std::to_string(number); }
inline std::string rowText(const RateKey& key) {
  return fmt::format("{}/{}", std::get<0>(key), std::get<1>(key));
}
inline std::string rowText(const Window& key) {
  return fmt::format("{}/{}/{}", std::get<0>(key), std::get<1>(key), std::get<2>(key));
}
inline std::string rowText(const Item& item) {
  return fmt::format("{} \"{}\" {} {} {}", item.time, item.city, item.amount, item.price,
                     item.note ? item.note->c_str() : "none");
}
template <class T>
std::string rowText(const std::optional<T>& value) {
  return value ? rowText(*value) : "none";
}
inline std::string rowText(const Version<Item, std::int64_t>& version) {
  return fmt::format("{} [{}, {})", rowText(version.value), version.validFrom,
                     rowText(version.validTo));
}

/// The answers to many reads of all the mirrors, as text.
class Contents {
 public:
  explicit Contents(const Mirrors& mirrors) {
    mirrors.forEach([&](const auto& mirror) { readCurrent(mirror); });
    readRange(mirrors.accounts, std::int64_t{-21}, std::int64_t{40});
    readRange(mirrors.trades, std::string("t2"), std::string("t40"));
    readRange(mirrors.rates, rateKeyAt(21), rateKeyAt(6));
    readRange(mirrors.windows, Window{"t20", 200, 400}, Window{"t3", 0, 0});
    readGets(mirrors.accounts, 250, [](int n) { return 5 * n - 410; });
    readGets(mirrors.trades, 92, [](int n) { return "t" + std::to_string(n); });
    readGets(mirrors.rates, 52, rateKeyAt);
    readGets(mirrors.cities, 62, cityAt);
    readGets(mirrors.windows, 24, [](int n) {
      return Window{"t" + std::to_string(n % 3 * 20), n / 3 * 200 - 200, n / 3 * 200};
    });
    readCities(mirrors.accounts);
    readCities(mirrors.rates);
    read("amounts from 30 down to -10", mirrors.accounts,
         everyKeyOf(mirrors.accounts).by(kByAmount, -10, 30).withDescendingRange());
    readHistory(mirrors.trades, kByTime);
    readHistory(mirrors.rates, kVersions);
    readChangelog(mirrors.accounts);
    readChangelog(mirrors.trades);
  }

  /// A line for each read, with the number of its rows and their FNV-1a hash.
  std::string digest() const {
    std::string text;
    for (const auto& [title, rows] : answers_) {
      std::uint64_t hash = 0xcbf2'9ce4'8422'2325;
      for (const std::string& row : rows) {
        for (const char byte : std::string_view(row.c_str(), row.size() + 1))
          hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100'0000'01b3;
      }
      text += fmt::format("{}: {} rows, {:016x}\n", title, rows.size(), hash);
    }
    return text;
  }

  /// The first row that differs in each read. Empty if none does.
  std::string differencesFrom(const Contents& wanted) const {
    std::string text;
    for (std::size_t n = 0; n < answers_.size(); ++n) {
      const Rows& ours = answers_[n].rows;
      const Rows& theirs = wanted.answers_[n].rows;
      const auto [our, their] = std::ranges::mismatch(ours, theirs);
      if (our == ours.end() && their == theirs.end()) continue;
      text += fmt::format("{}, row {}: got {}, wanted {}\n", answers_[n].title, our - ours.begin(),
                          our == ours.end() ? "the end" : *our,
                          their == theirs.end() ? "the end" : *their);
    }
    return text;
  }

 private:
  using Rows = std::vector<std::string>;
  struct Answer {
    std::string title;
    Rows rows;
  };

  template <class K, class V>
  static RangeQuery<K, V> everyKeyOf(const Mirror<K, V>& /*mirror*/) {
    return RangeQuery<K, V>::withNoBounds();
  }

  Rows& start(const std::string& mirror, std::string_view title) {
    answers_.push_back({fmt::format("{}, {}", mirror, title), {}});
    return answers_.back().rows;
  }

  template <class K, class V>
  static void append(Rows& rows, Cursor<K, V> cursor) {
    for (const auto& [key, value] : valueOf(cursor.toVector()))
      rows.push_back(rowText(key) + ": " + rowText(value));
  }

  void read(std::string_view title, const auto& mirror, const auto& query) {
    append(start(mirror.name(), title), mirror.query(query));
  }

  void readCurrent(const auto& mirror) {
    start(mirror.name(), "position").push_back(fmt::format("{}", mirror.position()));
    start(mirror.name(), "count")
        .push_back(std::to_string(valueOf(mirror.count(everyKeyOf(mirror)))));
    read("current", mirror, everyKeyOf(mirror));
    read("current, descending", mirror, everyKeyOf(mirror).withDescendingKeys());
  }

  template <class K, class V>
  void readRange(const Mirror<K, V>& mirror, const K& lower, const K& upper) {
    const auto range = RangeQuery<K, V>::withRange(lower, upper);
    read("a range", mirror, range);
    read("the last 5 of a range", mirror, range.withDescendingKeys().withLimit(5));
  }

  void readGets(const auto& mirror, int count, const auto& keyAt) {
    Rows& rows = start(mirror.name(), "gets");
    for (int n = 0; n < count; ++n) rows.push_back(rowText(valueOf(mirror.get(keyAt(n)))));
  }

  void readCities(const auto& mirror) {
    read("by city", mirror, everyKeyOf(mirror).by(kByCity));
    Rows& rows = start(mirror.name(), "single cities");
    for (const int city : {0, 1, 3, 10, 30, 59, 60})
      append(rows, mirror.query(everyKeyOf(mirror).by(kByCity, cityAt(city))));
  }

  template <class K>
  void readHistory(const Mirror<K, Item>& mirror, const RangeIndexRef<Item, std::int64_t>& index) {
    const auto all = everyKeyOf(mirror);
    read("history", mirror, all.over(index));
    read("history from 1100 down to 900", mirror,
         all.over(index, 900, 1100).orderedByRange().withDescendingRange());
    append(start(mirror.name(), "versions"), mirror.versions(all, index));
    for (const std::int64_t time : {kLastCutoff, std::int64_t{950}})
      read(fmt::format("as of {}", time), mirror, all.asOf(index, time));
    const auto amounts = valueOf(mirror.aggregate(all.over(index), &Item::amount));
    start(mirror.name(), "total").push_back(fmt::format("{} {}", amounts.count(), amounts.sum()));
  }

  /// The filter makes a removal depend on the previous value that its record holds.
  template <class K>
  void readChangelog(const Mirror<K, Item>& mirror) {
    const auto isLarge = [](const K& /*key*/, const Item& item) { return item.amount > 120; };
    readChanges("changelog", mirror, everyKeyOf(mirror));
    readChanges("changelog of large amounts", mirror, everyKeyOf(mirror).where(isLarge));
  }

  void readChanges(std::string_view title, const auto& mirror, const auto& query) {
    Rows& rows = start(mirror.name(), title);
    auto changes =
        valueOf(subscribe(mirror, query, {.start = Start::oldest(), .includeLate = true}));
    while (const auto change = valueOf(changes.poll())) {
      const Origin origin = change->origin.value_or(Origin());
      rows.push_back(fmt::format("{}/{}/{} {}{}: {}", origin.topic, origin.partition, origin.offset,
                                 change->kind == ChangeKind::kLate ? "late " : "",
                                 rowText(change->key), rowText(change->value)));
    }
  }

  std::vector<Answer> answers_;
};

inline Contents verifiedContents(const Mirrors& mirrors) {
  mirrors.forEach([](const auto& mirror) { CHECK_OK(mirror.verify()); });
  return Contents(mirrors);
}

}  // namespace rangeline::testing::release
