#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <string_view>

#include "rangeline/scan/row_stream.hpp"

namespace rangeline::detail {

/// The typed side of sampling; see `walkSamples`.
class SampleSink {
 public:
  virtual ~SampleSink() = default;

  /// The rows of the query's keys in that shape, with no filter.
  virtual RowStream open(const QueryShape& shape) = 0;
  /// Takes each encoded start of a bucket, ascending. They come after all the rows, so that
  /// too many samples are refused without them.
  virtual absl::Status addStart(std::string_view start) = 0;
  /// Takes a run of one row, which is in force at the starts numbered [`first`, `end`). A key's
  /// rows come last first.
  virtual absl::Status addRow(const Run& row, std::size_t first, std::size_t end) = 0;
  virtual void endKey() = 0;
  /// Whether later keys are of no use.
  virtual bool isFull() const = 0;
};

}  // namespace rangeline::detail
