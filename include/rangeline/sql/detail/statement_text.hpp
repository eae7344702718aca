#pragma once

#include <absl/functional/function_ref.h>
#include <absl/strings/ascii.h>
#include <sqlite3.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

// The text of a statement, which is all that shows a table what SQLite does not offer it.

namespace rangeline::detail::sql {

/// Visits each statement that is running on the connection, and its text.
inline void forEachRunning(sqlite3* db, absl::FunctionRef<void(sqlite3_stmt*, const char*)> visit) {
  for (sqlite3_stmt* statement = sqlite3_next_stmt(db, nullptr); statement != nullptr;
       statement = sqlite3_next_stmt(db, statement)) {
    const char* text = sqlite3_stmt_busy(statement) != 0 ? sqlite3_sql(statement) : nullptr;
    if (text != nullptr) visit(statement, text);
  }
}

struct Token {
  enum class Kind : std::uint8_t { kSign, kWord, kQuotedName, kString, kNumber, kParameter };

  Kind kind = Kind::kSign;
  std::string text = {};  ///< without quotes; a word or a name is in lower case

  /// Whether it is one of these signs or unquoted words.
  bool is(std::initializer_list<std::string_view> any) const {
    return kind <= Kind::kWord && std::ranges::count(any, text) > 0;
  }
  bool isName() const { return kind == Kind::kWord || kind == Kind::kQuotedName; }
  bool isKeyword() const {
    return kind == Kind::kWord &&
           sqlite3_keyword_check(text.data(), static_cast<int>(text.size())) != 0;
  }
  bool isConstant() const { return kind >= Kind::kString; }
};

/// Takes from `sql` what stands between its first character and `close`, which is doubled within.
inline std::string takeQuoted(std::string_view& sql, char close) {
  std::string text;
  for (sql.remove_prefix(1); !sql.empty(); sql.remove_prefix(1)) {
    if (sql.front() == close) {
      sql.remove_prefix(1);
      if (!sql.starts_with(close)) break;
    }
    text += sql.front();
  }
  return text;
}

/// The tokens of a statement that SQLite has accepted.
inline std::vector<Token> tokensOf(std::string_view sql) {
  using Kind = Token::Kind;
  const auto take = [&](std::size_t size) {
    const std::string_view taken = sql.substr(0, size);
    sql.remove_prefix(taken.size());
    return std::string(taken);
  };
  const auto takeWhile = [&](auto belongs) {
    return take(static_cast<std::size_t>(std::find_if_not(sql.begin() + 1, sql.end(), belongs) -
                                         sql.begin()));
  };
  const auto isOfWord = [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '_' || c > 127;
  };

  std::vector<Token> tokens;
  while (!sql.empty()) {
    const char first = sql.front();
    if (sql.starts_with("--") || sql.starts_with("/*")) {
      take(std::min(sql.find(first == '-' ? "\n" : "*/", 2), sql.size()) + (first == '-' ? 1 : 2));
    } else if (absl::ascii_isspace(first)) {
      take(1);
    } else if (first == '\'') {
      tokens.push_back({Kind::kString, takeQuoted(sql, first)});
    } else if (first == '"' || first == '`' || first == '[') {
      tokens.push_back(
          {Kind::kQuotedName, absl::AsciiStrToLower(takeQuoted(sql, first == '[' ? ']' : first))});
    } else if (absl::ascii_isdigit(first)) {
      tokens.push_back({Kind::kNumber, takeWhile([&](char c) { return isOfWord(c) || c == '.'; })});
    } else if (std::string_view("?:@$").find(first) != std::string_view::npos) {
      tokens.push_back({Kind::kParameter, takeWhile(isOfWord)});
    } else if (isOfWord(first)) {
      tokens.push_back({Kind::kWord, absl::AsciiStrToLower(takeWhile(isOfWord))});
    } else if (sql.starts_with("->") ||
               std::string_view("<>=!|").find(first) != std::string_view::npos) {
      tokens.push_back(
          {Kind::kSign, takeWhile([](char c) { return c == '>' || c == '=' || c == '|'; })});
    } else {
      tokens.push_back({Kind::kSign, take(1)});
    }
  }
  return tokens;
}

}  // namespace rangeline::detail::sql
