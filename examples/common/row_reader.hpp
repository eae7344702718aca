#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/ascii.h>
#include <csv.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace example {

/// Splits CSV or TSV into rows of trimmed cells, with libcsv, and knows the line of each.
class RowReader {
 public:
  using Cells = std::vector<std::string>;

  /// `text` has `\n` for its line ends, and must outlive the reader.
  RowReader(std::string_view text, char separator) : text_(text) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator);
  }
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;
  ~RowReader() { csv_free(&parser_); }

  /// The next row that is not blank, without its trailing empty cells, or no cells at the end.
  absl::StatusOr<Cells> next() {
    Cells cells;
    while (cells.empty() && !text_.empty()) {
      line_ = nextLine_;
      if (!readRow()) {
        return absl::InvalidArgumentError(
            "cell " + std::to_string(cells_.size() + 1) +
            " starts with a quote, so it must end with one, and any quote inside must be doubled");
      }
      cells = std::exchange(cells_, {});
      width_ = cells.size();
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
    }
    return cells;
  }

  /// The line on which the last row, or the one that failed, starts.
  std::size_t line() const { return line_; }

  /// How many cells the last row had, with its trailing empty ones.
  std::size_t width() const { return width_; }

 private:
  /// libcsv counts no lines and cannot stop after a row, so it is given one byte at a time.
  bool readRow() {
    for (isRowWhole_ = false; !isRowWhole_ && !text_.empty(); text_.remove_prefix(1)) {
      // A stray quote is plain text in a bare cell. In a quoted one it could swallow whole rows.
      csv_set_opts(&parser_, CSV_REPALL_NL | (parser_.quoted != 0 ? CSV_STRICT : 0));
      if (csv_parse(&parser_, text_.data(), 1, addCell, endRow, this) != 1) return false;
      if (text_.front() == '\n') ++nextLine_;
    }
    csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    return isRowWhole_ || csv_fini(&parser_, addCell, endRow, this) == 0;
  }

  static void addCell(void* bytes, std::size_t size, void* self) {
    const absl::string_view cell(static_cast<const char*>(bytes), size);
    static_cast<RowReader*>(self)->cells_.emplace_back(absl::StripAsciiWhitespace(cell));
  }
  static void endRow(int /*lineEnd*/, void* self) {
    static_cast<RowReader*>(self)->isRowWhole_ = true;
  }

  std::string_view text_;
  csv_parser parser_{};
  Cells cells_;
  bool isRowWhole_ = false;
  std::size_t width_ = 0;
  std::size_t line_ = 1;
  std::size_t nextLine_ = 1;
};

}  // namespace example
