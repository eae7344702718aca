#pragma once

#include <httplib.h>

#include <cstdint>
#include <rangeline/executor/query_options.hpp>

#include "table.hpp"

namespace kafka_mirror {

struct Question {
  Query query;  ///< without the limit
  std::uint64_t limit = 0;
  bool isHistory = false;
  rl::QueryOptions options;
};

struct BucketsQuestion {
  Query query;
  rl::Buckets buckets;
  bool isByKey = false;
  rl::QueryOptions options;
};

// These read a request's parameters, and reject any that is bad, unknown or given twice. A blank
// one counts as missing.

/// A question for the history, or else for the latest values.
Question readQuestion(const httplib::Request& request, const Options& service, bool isHistory);
BucketsQuestion readBucketsQuestion(const httplib::Request& request, const Options& service);

}  // namespace kafka_mirror
