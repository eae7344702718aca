#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <absl/time/time.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <limits>
#include <map>
#include <optional>
#include <rangeline/query/parse_bound.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "quake.hpp"
#include "row_reader.hpp"
#include "text_file.hpp"

// Reads a table of earthquakes, as a person or a spreadsheet saves it: all of it, or none.

namespace example {

inline constexpr std::array<std::string_view, 5> kQuakeColumns = {"region", "time", "magnitude",
                                                                  "depth_km", "place"};
inline constexpr std::array kSeparators = {'\t', ',', ';', '|'};
inline constexpr std::size_t kNoLine = std::numeric_limits<std::size_t>::max();

/// `name` in lower case, without spaces and punctuation: "Depth (km)" is "depthkm".
inline std::string folded(std::string name) {
  std::erase_if(name, [](char c) { return absl::ascii_ispunct(c) || absl::ascii_isspace(c); });
  return absl::AsciiStrToLower(name);
}

/// The column that a header's cell names, or nothing.
inline std::string_view columnNamedBy(const std::string& cell) {
  const std::string name = folded(cell);
  if (name == "mag") return "magnitude";
  if (name == "depth" || name == "depthkm") return "depth_km";
  if (name == "timeutc") return "time";
  const auto* column = std::ranges::find(kQuakeColumns, name);
  return column == kQuakeColumns.end() ? "" : *column;
}

inline bool isHeader(const RowReader::Cells& cells) {
  constexpr int kFewestNames = 3;
  const auto isName = [](const std::string& cell) { return !columnNamedBy(cell).empty(); };
  return std::ranges::count_if(cells, isName) >= kFewestNames;
}

template <class T>
bool readsAs(const std::string& cell) {
  return !cell.empty() && rangeline::parseBound<T>("", cell).ok();
}

inline bool hasCellsOfQuake(const RowReader::Cells& cells) {
  const auto isFilled = [](const std::string& cell) { return !cell.empty(); };
  return std::ranges::count_if(cells, isFilled) + 1 >= std::ssize(kQuakeColumns);
}

inline bool hasCellsAndTimeOfQuake(const RowReader::Cells& cells) {
  return hasCellsOfQuake(cells) && std::ranges::any_of(cells, readsAs<absl::Time>);
}

/// The line of the first row that `matches`, or `kNoLine`.
inline std::size_t findRow(std::string_view text, char separator,
                           bool (*matches)(const RowReader::Cells&)) {
  RowReader rows(text, separator);
  while (true) {
    const RowReader::Cells cells = rows.next().value_or(RowReader::Cells());
    if (cells.empty()) return kNoLine;
    if (matches(cells)) return rows.line();
  }
}

/// The separator of the earliest header. Titles may stand above that header, but a quake may not,
/// since it would be passed over.
inline std::optional<char> findSeparator(std::string_view text) {
  const auto headerLine = [text](char separator) { return findRow(text, separator, isHeader); };
  const char separator = std::ranges::min(kSeparators, {}, headerLine);
  const std::size_t line = headerLine(separator);
  if (line == kNoLine || findRow(text, separator, hasCellsOfQuake) < line) return std::nullopt;
  // A title may hold many of another separator, so there only a time marks a row as a quake.
  for (const char other : kSeparators) {
    if (findRow(text, other, hasCellsAndTimeOfQuake) < line) return std::nullopt;
  }
  return separator;
}

/// Turns the rows under one header into quakes.
class QuakeParser {
 public:
  /// A row's width counts its trailing empty cells too.
  QuakeParser(RowReader::Cells header, std::size_t width, char separator)
      : header_(std::move(header)), columns_(header_.size()), width_(width), separator_(separator) {
    std::ranges::transform(header_, columns_.begin(), columnNamedBy);
  }

  absl::Status checkHeader() const {
    for (const std::string_view column : kQuakeColumns) {
      const auto count = std::ranges::count(columns_, column);
      if (count == 1) continue;
      return absl::InvalidArgumentError(fmt::format(R"(the header has {} column "{}")",
                                                    count == 0 ? "no" : "more than one", column));
    }
    return absl::OkStatus();
  }

  /// Files that were joined end to end repeat their header.
  bool repeatsHeader(const RowReader::Cells& cells) const { return cells == header_; }

  absl::StatusOr<Quake> parse(RowReader::Cells cells, std::size_t width) {
    if (absl::Status status = checkWidth(cells, width); !status.ok()) return status;
    cells.resize(header_.size());
    Quake quake;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const absl::Status status = readCell(columns_[i], cells[i], quake);
      if (status.ok()) continue;
      return absl::InvalidArgumentError(
          fmt::format("cell {}: {}", i + 1, std::string(status.message())));
    }
    return quake;
  }

 private:
  absl::Status checkWidth(const RowReader::Cells& cells, std::size_t width) const {
    if (width < header_.size()) {
      return absl::InvalidArgumentError(fmt::format(
          R"(the row has {} of the header's {} cells; it is cut short, or has another separator)",
          width, header_.size()));
    }
    if (cells.size() > header_.size()) {
      return absl::InvalidArgumentError(fmt::format(
          R"(cell {}, "{}", is under no column; put quotes round a cell that holds the separator)",
          cells.size(), cells.back()));
    }
    if (width > width_ && mayBeShifted(cells)) {
      return absl::InvalidArgumentError(fmt::format(
          R"(the row has {} cells and the header {}, so "{}" may belong to an earlier column; )"
          R"(put quotes round a cell or decimal number that holds "{}", or remove the last "{}")",
          width, width_, cells.back(), separator_, separator_));
    }
    return absl::OkStatus();
  }

  /// Whether the last filled cell could also stand one column to the left, from where a separator
  /// inside a cell would have pushed it. Nobody types a tab inside a cell.
  bool mayBeShifted(const RowReader::Cells& cells) const {
    const std::size_t last = cells.size() - 1;
    const bool mayBeEmpty = columns_[last] == "place" || columns_[last].empty();
    if (separator_ == '\t' || last == 0 || !mayBeEmpty) return false;
    const std::string_view left = columns_[last - 1];
    if (left == "time") return readsAs<absl::Time>(cells.back());
    return (left != "magnitude" && left != "depth_km") || readsAs<double>(cells.back());
  }

  absl::Status readCell(std::string_view column, const std::string& cell, Quake& quake) {
    if (cell.find('\n') != cell.npos &&
        std::ranges::count(cell, separator_) + 1 >= std::ssize(columns_)) {
      return absl::InvalidArgumentError("its quotes enclose whole rows; remove the stray quotes");
    }
    if (column == "region") return readRegion(cell, quake.region);
    if (column == "time") return readValue(column, cell, quake.time);
    if (column == "magnitude") return readNumber(column, cell, quake.magnitude);
    if (column == "depth_km") return readNumber(column, cell, quake.depthKm);
    if (column == "place") quake.place = absl::StrReplaceAll(cell, {{"\n", " "}});
    return absl::OkStatus();
  }

  /// A second spelling would be a key of its own, and split the region's history.
  absl::Status readRegion(const std::string& cell, std::string& region) {
    const std::string& first = regions_.try_emplace(folded(cell), cell).first->second;
    if (first == cell) return readValue("region", cell, region);
    return absl::InvalidArgumentError(
        fmt::format(R"("region" is "{}", but an earlier row spells it "{}")", cell, first));
  }

  template <class T>
  static absl::Status readValue(std::string_view column, const std::string& cell, T& value) {
    const absl::StatusOr<rangeline::Bound<T>> parsed = rangeline::parseBound<T>(column, cell);
    if (!parsed.ok()) {
      // The message calls the text a bound, which a cell is not.
      return absl::InvalidArgumentError(absl::StripPrefix(parsed.status().message(), "bound "));
    }
    if (!parsed->value())
      return absl::InvalidArgumentError(fmt::format(R"("{}" is empty)", column));
    value = *parsed->value();
    return absl::OkStatus();
  }

  /// No magnitude or depth reaches a thousand, so a lone comma in one is a decimal comma.
  static absl::Status readNumber(std::string_view column, std::string cell, double& number) {
    if (std::ranges::count(cell, ',') == 1 && cell.find('.') == cell.npos)
      std::ranges::replace(cell, ',', '.');
    absl::Status status = readValue(column, cell, number);
    if (!status.ok() || std::isfinite(number)) return status;
    return absl::InvalidArgumentError(fmt::format(R"("{}" is "{}", not finite)", column, cell));
  }

  RowReader::Cells header_;
  std::vector<std::string_view> columns_;  ///< for each cell of the header; empty for an extra one
  std::size_t width_;
  char separator_;
  std::map<std::string, std::string> regions_;  ///< first spellings, by their folded forms
};

inline absl::StatusOr<std::vector<Quake>> readRows(RowReader& rows, char separator) {
  absl::StatusOr<RowReader::Cells> header = rows.next();
  while (header.ok() && !header->empty() && !isHeader(*header)) header = rows.next();
  if (!header.ok()) return header.status();
  QuakeParser parser(*std::move(header), rows.width(), separator);
  if (absl::Status status = parser.checkHeader(); !status.ok()) return status;
  std::vector<Quake> quakes;
  while (true) {
    absl::StatusOr<RowReader::Cells> cells = rows.next();
    if (!cells.ok()) return cells.status();
    if (cells->empty()) break;
    if (parser.repeatsHeader(*cells)) continue;
    absl::StatusOr<Quake> quake = parser.parse(*std::move(cells), rows.width());
    if (!quake.ok()) return quake.status();
    quakes.push_back(*std::move(quake));
  }
  if (quakes.empty()) return absl::InvalidArgumentError("there is no row under the header");
  return quakes;
}

/// Every quake in `file`, in its order. The header tells the separator and the columns' order.
inline absl::StatusOr<std::vector<Quake>> readQuakes(const std::filesystem::path& file) {
  const absl::StatusOr<std::string> text = readText(file);
  if (!text.ok()) return text.status();
  if (const std::optional<char> separator = findSeparator(*text)) {
    RowReader rows(*text, *separator);
    auto quakes = readRows(rows, *separator);
    if (quakes.ok()) return quakes;
    return absl::InvalidArgumentError(fmt::format("{}:{}: {}", file.string(), rows.line(),
                                                  std::string(quakes.status().message())));
  }
  return absl::InvalidArgumentError(fmt::format(
      "{}:1: there is no header; start the file with a line that names the columns {}, with "
      "tabs, commas or semicolons between them",
      file.string(), fmt::join(kQuakeColumns, ", ")));
}

}  // namespace example
