// Seeded statements must get the same answers from a mirror as from ordinary tables.

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "sql/twins.hpp"
#include "support/mirror_fixture.hpp"

namespace rangeline::testing::differential_test {
namespace {

using Words = std::vector<std::string>;

class Questioner {
 public:
  explicit Questioner(Twins& twins) : twins_(&twins) {}

  /// Asks one question of both, and says whether its answer has rows.
  bool ask() {
    chooseTable();
    parameter_ = literal(column());
    const std::string where = conditions();
    const std::string from = fmt::format("FROM {} x WHERE {}", table_, where);
    switch (below(8)) {
      case 0:
      case 1:
        return compare(fmt::format("SELECT {} {}", oneOf({"*", "id", "id"}), from), false);
      case 2:
        return askJoin(where);
      case 3: {
        const std::string by = column();
        return compare(
            oneOf({fmt::format("SELECT {0}, count(*), min(id) {1} GROUP BY /**/{0}", by, from),
                   fmt::format("SELECT DISTINCT {}, {} {}", by, column(), from),
                   fmt::format("SELECT {}({}) {}", oneOf({"min", "max"}), by, from)}),
            false);
      }
      default:
        return askInOrder(from);
    }
  }

 private:
  std::size_t below(std::size_t count) { return twins_->below(count); }
  std::string oneOf(const Words& choices) { return twins_->oneOf(choices); }

  void chooseTable() {
    const std::string index =
        oneOf({"", "", "id", "tiny", "big", "real", "single", "text", "maybe", "code", "time",
               "span", "day", "date", "wide", "pair", "half", "ordered"});
    table_ = index.empty() ? "r" : "r_" + index;
    indexed_ = {index == "ordered" ? "text" : index};
    if (index.empty()) indexed_ = {};
    if (index == "pair") indexed_ = {"pair_0", "pair_1"};
  }

  std::string column() {
    if (!indexed_.empty() && below(2) == 0) return oneOf(indexed_);
    return oneOf({"key_0", "key_0", "key_0", "key_1", "key_1", "noise"});
  }

  /// Whether the column holds times, durations or wide integers. An ordinary table would compare
  /// other spellings of those differently, so they meet only the column's own literals.
  static bool hasOwnOrder(const std::string& name) {
    const Words names{"time", "day", "date", "span", "big", "wide", "pair_0"};
    return std::ranges::find(names, name) != names.end();
  }

  /// A column of `other` to compare the column `name` with.
  std::string otherColumn(const std::string& name) {
    return hasOwnOrder(name) ? oneOf({"n", "b"}) : oneOf({"n", "t", "c", "b"});
  }

  std::string literal(const std::string& name) {
    if (below(3) != 0 || hasOwnOrder(name)) return oneOf(twins_->literals.at(name));
    return oneOf({"NULL",
                  "5",
                  "'5'",
                  "' 5 '",
                  "5.0",
                  "4.5",
                  "0.1",
                  "-129",
                  "128",
                  "40000",
                  "'b'",
                  "'+'",
                  "x''",
                  "x'61'",
                  "x'610000'",
                  "x'ffff00'",
                  "1e30",
                  "-1e30",
                  "2018",
                  "'2018'",
                  "'2018-02-07'",
                  "'1970-01-01 00:00:00.'",
                  "9007199254740993",
                  "9223372036854775807",
                  "-9223372036854775808",
                  "9223372036854775808.0"});
  }

  std::string operand(const std::string& name) {
    std::string value = literal(name);
    if (below(3) != 0 || hasOwnOrder(name)) return value;
    return oneOf({"?1", "?1", fmt::format("({}) COLLATE {}", value, oneOf({"NOCASE", "RTRIM"})),
                  fmt::format("CAST({} AS {})", value, oneOf({"TEXT", "NUMERIC", "REAL", "BLOB"})),
                  fmt::format("(SELECT {} FROM other WHERE name = '{}' LIMIT 1 OFFSET {})",
                              oneOf({"n", "t", "b"}), name, below(8))});
  }

  std::string comparison() { return oneOf({"=", "=", "IS", "<", "<=", ">", ">=", "<>"}); }

  std::string condition() {
    const std::string name = column();
    switch (below(12)) {
      case 0:
      case 1:
        return fmt::format("{} IN ({}, {}, {}, {})", name, literal(name), literal(name),
                           literal(name), operand(name));
      case 2:
        return fmt::format("{} IN (SELECT {} FROM other WHERE name = '{}' AND rowid % 2)", name,
                           otherColumn(name), name);
      case 3:
        return fmt::format("{} BETWEEN {} AND {}", name, operand(name), operand(name));
      case 4:
        if (name == "span") return "span NOT NULL";
        return fmt::format("{} {}", name,
                           oneOf({"IS NULL", "NOT NULL", "GLOB 'a*'", "LIKE 'a%'", "GLOB '5*'",
                                  "GLOB '2018-*'", "GLOB 'I*'"}));
      case 5:
        return fmt::format("({} OR {})", condition(), condition());
      case 6:
        return oneOf({fmt::format("(key_0, key_1) {} ({}, {})", comparison(), literal("key_0"),
                                  literal("key_1")),
                      fmt::format("(key_0, key_1) IN (VALUES ({}, 5), ({}, {}))", literal("key_0"),
                                  literal("key_0"), literal("key_1"))});
      case 7:
        return fmt::format("{} {} {}", operand(name), comparison(), name);
      default:
        return fmt::format("{} {} {}", name, comparison(), operand(name));
    }
  }

  std::string conditions() {
    Words all{"1"};
    for (std::size_t count = (below(5) + 1) / 2 + below(5) / 4; count > 0; --count) {
      all.push_back(condition());
    }
    return absl::StrJoin(all, " AND ");
  }

  bool askJoin(const std::string& where) {
    const std::string name = column();
    const std::string left = "x." + name;
    const std::string right = "o." + otherColumn(name);
    const std::string on = below(2) == 0 ? fmt::format("{} {} {}", left, comparison(), right)
                                         : fmt::format("{} {} {}", right, comparison(), left);
    const std::string others = fmt::format("o.name = '{}'", name);
    if (below(3) == 0) {
      return compare(
          fmt::format("SELECT o.rowid, (SELECT {0} FROM {1} x WHERE {2} ORDER BY /**/{0} {3} "
                      "LIMIT 1) FROM other o WHERE {4}",
                      column(), table_, on, oneOf({"ASC", "DESC"}), others),
          false);
    }
    return compare(fmt::format("SELECT o.rowid, id FROM other o {} JOIN {} x ON {} AND {} WHERE {}",
                               oneOf({"CROSS", "LEFT"}), table_, on, where, others),
                   false);
  }

  /// Selects only what it orders by, since ties may come in any order.
  bool askInOrder(const std::string& from) {
    Words names{"key_0", "key_1"};
    names.insert(below(2) == 0 ? names.begin() : names.end(), indexed_.begin(), indexed_.end());
    if (below(3) == 0) names.erase(names.begin() + static_cast<int>(below(names.size())));
    names.resize(1 + below(names.size()));

    Words terms;
    std::string direction = oneOf({"ASC", "DESC"});
    for (std::string& name : names) {
      if (below(4) == 0) direction = oneOf({"ASC", "DESC", "ASC NULLS LAST", "DESC NULLS FIRST"});
      const bool foldsCase = name == "key_0" && below(10) == 0;
      terms.push_back(
          fmt::format("/**/{} {}{}", name, foldsCase ? "COLLATE NOCASE " : "", direction));
      if (foldsCase) name = "lower(key_0)";
    }
    const std::string limit =
        below(2) == 0 ? "" : fmt::format("LIMIT {} OFFSET {}", below(9), below(4));
    return compare(fmt::format("SELECT {} {} {} ORDER BY {} {}", below(8) == 0 ? "DISTINCT" : "",
                               absl::StrJoin(names, ", "), from, absl::StrJoin(terms, ", "), limit),
                   true);
  }

  bool compare(const std::string& sql, bool isOrdered) {
    Words found = twins_->mirrored.rows(sql, parameter_);
    // SQLite does not sort an ordinary column that equals a number, though '5' and '05' both do. A
    // plus sign makes it.
    Words wanted = twins_->ordinary.rows(absl::StrReplaceAll(sql, {{"/**/", "+"}}), parameter_);
    INFO(sql, "; with ?1 = ", parameter_);
    REQUIRE((wanted.empty() || !wanted.back().starts_with("error")));
    if (!isOrdered) {
      std::sort(found.begin(), found.end());
      std::sort(wanted.begin(), wanted.end());
    }
    const auto show = [](const Words& rows) { return absl::CHexEscape(absl::StrJoin(rows, " ")); };
    if (found != wanted) CHECK(show(found) == show(wanted));
    return !wanted.empty();
  }

  Twins* twins_;
  std::string table_;
  Words indexed_;
  std::string parameter_;
};

MIRROR_TEST_CASE("a mirror's tables answer as ordinary tables with the same rows do") {
  const char* setting = std::getenv("RANGELINE_SQL_QUESTIONS");
  int questions = 1000;
  if (setting != nullptr) REQUIRE(absl::SimpleAtoi(setting, &questions));

  const auto seed = static_cast<unsigned>(fixture.options().chunkRows + (fixture.folder() ? 1 : 0));
  Twins twins(seed, openReadings(fixture.store(), fixture.options()));
  Questioner questioner(twins);
  int answered = 0;
  for (int i = 0; i < questions; ++i) answered += questioner.ask() ? 1 : 0;
  CHECK(answered > questions / 2);
}

}  // namespace
}  // namespace rangeline::testing::differential_test
