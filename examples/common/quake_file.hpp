#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <map>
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

/// Reads up to the header, and returns it, or no cells if there is none. Titles may stand above it.
/// A row with enough cells to be a quake is no title, so no quake is passed over.
inline RowReader::Cells readHeader(RowReader& rows) {
  const auto isFilled = [](const std::string& cell) { return !cell.empty(); };
  while (true) {
    RowReader::Cells cells = rows.next().value_or(RowReader::Cells());
    if (cells.empty() || isHeader(cells)) return cells;
    if (std::ranges::count_if(cells, isFilled) + 1 >= std::ssize(kQuakeColumns)) return {};
  }
}

/// Turns the rows under one header into quakes.
class QuakeParser {
 public:
  QuakeParser(RowReader::Cells header, char separator)
      : header_(std::move(header)), columns_(header_.size()), separator_(separator) {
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

  absl::StatusOr<Quake> parse(RowReader::Cells cells) {
    if (cells.size() > header_.size()) {
      return absl::InvalidArgumentError(fmt::format(
          R"(cell {}, "{}", is under no column; put quotes round a cell that holds the separator)",
          cells.size(), cells.back()));
    }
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
  char separator_;
  std::map<std::string, std::string> regions_;  ///< first spellings, by their folded forms
};

inline absl::StatusOr<std::vector<Quake>> readRows(RowReader& rows, QuakeParser parser) {
  if (absl::Status status = parser.checkHeader(); !status.ok()) return status;
  std::vector<Quake> quakes;
  while (true) {
    absl::StatusOr<RowReader::Cells> cells = rows.next();
    if (!cells.ok()) return cells.status();
    if (cells->empty()) break;
    if (parser.repeatsHeader(*cells)) continue;
    absl::StatusOr<Quake> quake = parser.parse(*std::move(cells));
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
  for (const char separator : {'\t', ',', ';', '|'}) {
    RowReader rows(*text, separator);
    RowReader::Cells header = readHeader(rows);
    if (header.empty()) continue;
    auto quakes = readRows(rows, QuakeParser(std::move(header), separator));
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
