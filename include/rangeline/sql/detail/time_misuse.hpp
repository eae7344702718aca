#pragma once

#include <absl/status/status.h>
#include <absl/strings/ascii.h>
#include <sqlite3.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/sql/detail/canonical_time.hpp"
#include "rangeline/sql/detail/statement_text.hpp"
#include "rangeline/sql/detail/table_layout.hpp"

namespace rangeline::detail::sql {

/// Finds in a statement what SQLite would get wrong about one table's times, and never tell it.
///
/// Arithmetic reads the text of a time as its year. And the result of a function or a subquery is
/// *loose*: it has lost its column's collation, so it compares by its bytes.
class TimeMisuse {
 public:
  TimeMisuse(std::string_view sql, const std::string& table) : tokens_(tokensOf(sql)) {
    std::vector<std::string> tables{absl::AsciiStrToLower(table)};
    for (std::size_t named = 0; named < tables.size(); ++named) {
      for (Index n = 0; n < std::ssize(tokens_); ++n) {
        if (at(n).isName() && at(n).text == tables[named] && !at(n + 1).is({"."}))
          noteTable(n, named == 0, tables);
      }
    }
  }

  /// Whether the answer of `check` depends on the value of a parameter.
  bool needsParameters() const { return needsParameters_; }

  absl::Status check(const SqlColumn& column) {
    column_ = &column;
    std::vector<std::string> names{absl::AsciiStrToLower(column.name)};
    isShadowed_ = false;
    for (Index n = 0; n < std::ssize(tokens_); ++n)
      isShadowed_ |= at(n).isName() && at(n).text == names.front() && givesName(n);
    for (std::size_t named = 0; named < names.size() && !direct_.empty(); ++named) {
      for (Index n = 0; n < std::ssize(tokens_); ++n) {
        if (const auto use = useAt(n, names[named], named > 0))
          RANGELINE_DETAIL_TRY(follow(*use, names));
      }
    }
    return absl::OkStatus();
  }

 private:
  using Index = std::ptrdiff_t;

  /// The tokens from `first` to `last`, which give a time.
  struct Use {
    Index first = 0;
    Index last = 0;
    bool isLoose = false;
  };

  const Token& at(Index n) const { return n >= 0 && n < std::ssize(tokens_) ? tokens_[n] : none_; }
  const Scalar& scalar() const { return column_->type.scalar; }

  const Token* aliasAfter(Index n) const {
    if (at(n + 1).is({"as"})) return &at(n + 2);
    return at(n + 1).isName() && !at(n + 1).isKeyword() ? &at(n + 1) : nullptr;
  }

  /// The parenthesis around token `n`: the closing one for a `step` of 1, the opening one for -1.
  Index around(Index n, Index step) const {
    for (Index depth = 1; depth > 0 && n >= 0 && n < std::ssize(tokens_);) {
      n += step;
      depth += at(n).is({"("}) ? step : at(n).is({")"}) ? -step : 0;
    }
    return n;
  }

  /// The parenthesis that opens the subquery around token `n`, or else -1.
  Index queryAround(Index n) const {
    do {
      n = around(n, -1);
    } while (n >= 0 && !at(n + 1).is({"select", "with"}));
    return n;
  }

  /// Notes the names by which the table at `n`, and a subquery around it, can be called. That of a
  /// common table expression joins `tables`.
  void noteTable(Index n, bool isDirect, std::vector<std::string>& tables) {
    std::set<std::string>& names = isDirect ? direct_ : derived_;
    names.insert(at(n).text);
    if (const Token* alias = aliasAfter(n)) names.insert(alias->text);
    const Index open = queryAround(n);
    if (isDirect) queries_.insert(open);
    if (open < 0) return;
    if (at(open - 1).is({"as"})) {
      const std::string& name =
          at(at(open - 2).is({")"}) ? around(open - 2, -1) - 1 : open - 2).text;
      if (std::ranges::count(tables, name) == 0) tables.push_back(name);
    } else if (const Token* alias = aliasAfter(around(open, 1))) {
      derived_.insert(alias->text);
    }
  }

  /// Whether token `n` names a result, or a column of a common table expression.
  bool givesName(Index n) const {
    if (at(n - 1).is({"as", ")"}) || at(n - 1).isConstant()) return true;
    const Index close = at(n - 1).is({"(", ","}) ? around(n, 1) : -1;
    return close >= 0 && at(close + 1).is({"as"}) && at(close + 2).is({"("});
  }

  /// The use that ends at token `n`, if that is the column's name or one of its aliases.
  std::optional<Use> useAt(Index n, const std::string& name, bool isAlias) const {
    if (!at(n).isName() || at(n).text != name || at(n + 1).is({"(", "."})) return std::nullopt;
    const bool isPassedOn = isAlias || !isShadowed_;
    const bool isQualified = at(n - 1).is({"."});
    const bool isMeant = isQualified ? (isPassedOn && derived_.contains(at(n - 2).text)) ||
                                           (!isAlias && direct_.contains(at(n - 2).text))
                                     : isPassedOn || queries_.contains(queryAround(n));
    return isMeant ? std::optional(Use{isQualified ? n - 2 : n, n, isAlias}) : std::nullopt;
  }

  /// Checks a use and each expression around it that passes its value on. It adds to `names` any
  /// that a loose one is given.
  absl::Status follow(Use use, std::vector<std::string>& names) {
    for (std::optional<Use> outer = use; outer; outer = passedOn(use)) {
      use = *outer;
      if (scalar().isTimeText() && isInArithmetic(use)) {
        return invalidArgument(
            "{0} is text, which arithmetic would read as its year; write unixepoch({1}) for its "
            "seconds, or julianday({1})",
            quote(column_->name), column_->name);
      }
      if (!use.isLoose) continue;
      RANGELINE_DETAIL_TRY(checkComparisons(use));
      const Token* alias = aliasAfter(use.last);
      if (alias != nullptr && startsItem(use.first) && std::ranges::count(names, alias->text) == 0)
        names.push_back(alias->text);
    }
    return absl::OkStatus();
  }

  bool startsItem(Index n) const { return at(n - 1).is({"(", ",", "select", "distinct"}); }

  /// The parentheses, subquery or call around `use` whose value may be that of `use`.
  std::optional<Use> passedOn(const Use& use) const {
    if (!startsItem(use.first)) return std::nullopt;
    const Index open = around(use.first, -1);
    Index close = around(use.last, 1);
    if (open < 0) return std::nullopt;
    if (at(open + 1).is({"select"})) {
      const bool isOnlyResult = use.first == open + 2 && (at(use.last + 1).is({"from", ")"}) ||
                                                          aliasAfter(use.last) != nullptr);
      if (!isOnlyResult || at(open - 1).is({"in", "from", "join", "as", "exists"}))
        return std::nullopt;
      return Use{open, close, true};
    }
    if (!at(use.last + 1).is({")", ","})) return std::nullopt;
    if (at(open - 1).is({"max", "min", "coalesce", "ifnull", "nullif", "first_value", "last_value",
                         "lag", "lead"})) {
      while (at(close + 1).is({"over", "filter"}))
        close = at(close + 2).is({"("}) ? around(close + 2, 1) : close + 2;
      return Use{open - 1, close, true};
    }
    const bool isCall = at(open - 1).isName() && !at(open - 1).isKeyword();
    if (isCall || open != use.first - 1 || close != use.last + 1) return std::nullopt;
    return Use{open, close, use.isLoose};
  }

  bool isInArithmetic(const Use& use) const {
    const Token& before = at(use.first - 1);
    const Token& earlier = at(use.first - 2);
    const bool followsValue =
        earlier.isConstant() || earlier.is({")"}) || (earlier.isName() && !earlier.isKeyword());
    return at(use.last + 1).is({"+", "-", "*", "/", "%"}) || before.is({"-", "*", "/", "%"}) ||
           (before.is({"+"}) && followsValue) ||
           (before.is({"("}) && earlier.is({"sum", "total", "avg"}) && at(use.last + 1).is({")"}));
  }

  /// What a comparison asks of a time.
  enum class Test : std::uint8_t { kEquals, kStartsAt, kEndsAt };

  static Test testOf(const Token& sign, std::initializer_list<std::string_view> starting) {
    if (sign.is(starting)) return Test::kStartsAt;
    return sign.is({"<", "<=", ">", ">="}) ? Test::kEndsAt : Test::kEquals;
  }

  absl::Status checkComparisons(const Use& use) {
    const auto isComparison = [](const Token& sign) {
      return sign.is({"<", "<=", ">", ">=", "=", "==", "!=", "<>", "is"});
    };
    const auto joins = [](const Token& sign) {
      return sign.is({"||", "+", "-", "*", "/", "collate"});
    };
    if (joins(at(use.last + 1)) || joins(at(use.first - 1))) return absl::OkStatus();
    if (isComparison(at(use.first - 1)) && !joins(at(use.first - 3)))
      RANGELINE_DETAIL_TRY(
          checkConstant(at(use.first - 2), testOf(at(use.first - 1), {">", "<="})));

    const Index sign = use.last + (at(use.last + 1).is({"not"}) ? 2 : 1);
    if (at(sign).is({"in"})) {
      for (Index n = sign + 2; at(n - 1).is({"(", ","}) && at(n + 1).is({",", ")"}); n += 2)
        RANGELINE_DETAIL_TRY(checkConstant(at(n), Test::kEquals));
    } else if ((isComparison(at(sign)) || at(sign).is({"between"})) && !joins(at(sign + 2))) {
      RANGELINE_DETAIL_TRY(checkConstant(at(sign + 1), testOf(at(sign), {"<", ">=", "between"})));
      if (at(sign).is({"between"}) && at(sign + 2).is({"and"}) && !joins(at(sign + 4)))
        return checkConstant(at(sign + 3), Test::kEndsAt);
    }
    return absl::OkStatus();
  }

  /// A loose time compares rightly with what its column would show, and for `kStartsAt` with the
  /// first part of such a text. It rightly differs from what stands for no time, as `coalesce` may
  /// give.
  absl::Status checkConstant(const Token& constant, Test test) {
    needsParameters_ |= constant.kind == Token::Kind::kParameter;
    const bool isText = constant.kind == Token::Kind::kString;
    if (!isText && (constant.kind != Token::Kind::kNumber || !scalar().isTimeText()))
      return absl::OkStatus();
    if (test == Test::kEquals && (isText ? !readTime(constant.text).ok() : constant.text == "0"))
      return absl::OkStatus();
    if (isText && scalar().isTimeText()) {
      constexpr std::size_t kDateBytes = 10;
      const std::string shown =
          completeTime(constant.text)
              .value_or("")
              .substr(0, scalar().meaning == Meaning::kTime ? std::string::npos : kDateBytes);
      if (standsForTime(constant.text) ||
          (test == Test::kStartsAt ? shown.starts_with(constant.text) : shown == constant.text))
        return absl::OkStatus();
    }
    const std::string remedy = scalar().isTimeText() ? fmt::format("max({}) COLLATE {} < ...",
                                                                   column_->name, kTimeCollation)
                                                     : "a count of its ticks";
    return invalidArgument(
        "a function or subquery of {} would not be compared with {} as a time; write {}",
        quote(column_->name), quote(constant.text), remedy);
  }

  std::vector<Token> tokens_;
  Token none_;
  std::set<std::string> direct_;   ///< the table's name and aliases; none if it is not named
  std::set<std::string> derived_;  ///< the names of the subqueries that read it
  std::set<Index> queries_;        ///< see `queryAround`; those that name it
  const SqlColumn* column_ = nullptr;
  bool isShadowed_ = false;  ///< whether the column's name is also given to something else
  bool needsParameters_ = false;
};

/// Fails if a running statement misuses a time of the table. `passed` remembers the last text that
/// needs no second look.
inline absl::Status checkUseOfTimes(sqlite3* db, const std::string& table,
                                    const TableLayout& layout, std::string& passed) {
  const auto isTime = [](const SqlColumn& column) {
    return !column.isJson() && column.type.scalar.isTime();
  };
  absl::Status status;
  const auto needsParameters = [&](std::string_view sql) {
    TimeMisuse misuse(sql, table);
    for (const SqlColumn& column : layout.columns()) {
      if (isTime(column)) status.Update(misuse.check(column));
    }
    return misuse.needsParameters();
  };
  if (std::ranges::none_of(layout.columns(), isTime)) return status;
  forEachRunning(db, [&](sqlite3_stmt* statement, const char* sql) {
    if (passed == sql) return;
    if (needsParameters(sql)) {
      const std::unique_ptr<char, void (*)(void*)> bound(sqlite3_expanded_sql(statement),
                                                         sqlite3_free);
      if (bound) needsParameters(bound.get());
    } else if (status.ok()) {
      passed = sql;
    }
  });
  return status;
}

}  // namespace rangeline::detail::sql
