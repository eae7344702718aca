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

/// Reads a request's parameters, and rejects any that is bad, unknown or given twice. A blank one
/// counts as missing. With `history` the query is over that index, and without it of latest values.
Question readQuestion(const httplib::Request& request, const TimeIndex* history);

}  // namespace kafka_mirror
