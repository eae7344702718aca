#pragma once

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <rangeline/sql/detail/sql_value.hpp>
#include <string>
#include <utility>
#include <vector>

#include "text.hpp"

namespace shell {

using Value = rangeline::detail::sql::SqlValue;
using Row = std::vector<Value>;

/// A value that is not NULL, as plain text. Bytes are in hexadecimal.
inline std::string textOf(const Value& value) {
  if (value.type == SQLITE_INTEGER) return fmt::to_string(value.integer);
  if (value.type == SQLITE_TEXT) return value.bytes;
  if (value.type == SQLITE_BLOB) return absl::BytesToHexString(value.bytes);
  // Without a point, a reader would take the column for integers.
  const std::string digits = fmt::to_string(value.real);
  return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
}

/// Prints rows to the standard output, in bounded memory. A failed write throws
/// `std::system_error`.
class Printer {
 public:
  virtual ~Printer() = default;

  virtual void start(const std::vector<std::string>& names) = 0;
  virtual void print(const Row& row) = 0;
  virtual void finish() {}
};

/// Aligned columns, whose widths come from the first rows.
class TablePrinter final : public Printer {
 public:
  void start(const std::vector<std::string>& names) override {
    widths_.assign(names.size(), 0);
    Row header;
    for (const std::string& name : names) header.push_back(Value::ofText(name));
    print(header);
  }

  void print(const Row& row) override {
    std::vector<std::string>& cells = held_.emplace_back();
    for (const Value& value : row) {
      cells.push_back(value.type == SQLITE_NULL ? "NULL" : printable(textOf(value)));
      std::size_t& width = widths_[cells.size() - 1];
      width = std::max(width, std::min(widthOf(cells.back()), kWidestColumn));
      seenBytes_ += sizeof(std::string) + cells.back().size();
    }
    if (seenBytes_ > kMeasuredBytes) finish();
  }

  void finish() override {
    for (const std::vector<std::string>& cells : std::exchange(held_, {})) {
      std::string line;
      for (std::size_t n = 0; n + 1 < cells.size(); ++n)
        line += fmt::format("{:<{}}  ", cells[n], widths_[n]);
      fmt::print("{}{}\n", line, cells.back());
    }
  }

 private:
  static constexpr std::size_t kMeasuredBytes = std::size_t{64} << 10;
  static constexpr std::size_t kWidestColumn = 60;  ///< a longer cell is whole, and pads no other

  std::vector<std::size_t> widths_;
  std::vector<std::vector<std::string>> held_;
  std::size_t seenBytes_ = 0;
};

/// RFC 4180 with a header. Text is always in quotes, and NULL is an empty field.
class CsvPrinter final : public Printer {
 public:
  /// Unless `isVerbatim`, text that a spreadsheet would run gets an apostrophe before it, and text
  /// that is not UTF-8 is escaped, since one such byte makes some readers refuse the file.
  explicit CsvPrinter(bool isVerbatim) : isVerbatim_(isVerbatim) {}

  void start(const std::vector<std::string>& names) override {
    Row header;
    for (const std::string& name : names) header.push_back(Value::ofText(name));
    print(header);
  }

  void print(const Row& row) override {
    std::string line;
    for (const Value& value : row) {
      if (&value != row.data()) line += ',';
      if (value.type != SQLITE_NULL)
        line += value.isNumber() ? textOf(value) : field(textOf(value));
    }
    // Readers skip a blank line.
    fmt::print("{}\n", line.empty() ? "\"\"" : line);
  }

  void finish() override {
    const auto note = [](std::uint64_t count, const char* change) {
      if (count > 0)
        fmt::print(stderr, "rangeline: {} text(s) {}; --verbatim leaves them as stored\n", count,
                   change);
    };
    note(std::exchange(formulas_, 0), "that a spreadsheet would run got an apostrophe");
    note(std::exchange(strays_, 0), "that are not UTF-8 were escaped");
  }

 private:
  std::string field(std::string text) {
    if (!isVerbatim_ && isFormula(text)) {
      text.insert(0, "'");
      ++formulas_;
    }
    const bool isUtf8 = isVerbatim_ || rangeline::detail::isUtf8(text);
    strays_ += isUtf8 ? 0 : 1;
    return csvString(isTerminal_ || !isUtf8 ? printable(text) : text);
  }

  bool isVerbatim_;
  bool isTerminal_ = ::isatty(STDOUT_FILENO) != 0;
  std::uint64_t formulas_ = 0;
  std::uint64_t strays_ = 0;
};

/// An object on each line.
class JsonLinesPrinter final : public Printer {
 public:
  void start(const std::vector<std::string>& names) override {
    for (std::string name : names) {
      // A reader would keep only one of two members with the same name.
      while (std::ranges::count(labels_, jsonString(name)) > 0) name += '_';
      labels_.push_back(jsonString(name));
    }
  }

  void print(const Row& row) override {
    std::string line;
    for (std::size_t n = 0; n < row.size(); ++n)
      line.append(n == 0 ? "{" : ",").append(labels_[n]).append(":").append(jsonOf(row[n]));
    fmt::print("{}}}\n", line);
  }

 private:
  static std::string jsonOf(const Value& value) {
    if (value.type == SQLITE_NULL) return "null";
    if (std::isinf(value.real)) return value.real < 0 ? "-9e999" : "9e999";
    return value.isNumber() ? textOf(value) : jsonString(textOf(value));
  }

  std::vector<std::string> labels_;
};

inline std::unique_ptr<Printer> makePrinter(const std::string& format, bool isVerbatim) {
  if (format == "csv") return std::make_unique<CsvPrinter>(isVerbatim);
  if (format == "jsonl") return std::make_unique<JsonLinesPrinter>();
  return std::make_unique<TablePrinter>();
}

}  // namespace shell
