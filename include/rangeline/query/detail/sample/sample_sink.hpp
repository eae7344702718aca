#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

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
  /// Keeps a run of one row if it passes the query's filter, and says whether it does.
  virtual absl::StatusOr<bool> keepRow(const Run& row) = 0;

  /// Adds the next sample: a row that was kept, counted from 0, at an encoded start of a bucket.
  virtual absl::Status addSample(std::size_t row, std::string_view start) = 0;
};

}  // namespace rangeline::detail
