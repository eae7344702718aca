#pragma once

#include <httplib.h>

#include <rangeline/executor/query_executor.hpp>

#include "partition.hpp"
#include "table.hpp"

namespace kafka_mirror {

/// What clients may ask of the whole topic: `/latest`, `/history`, `/buckets`, and this instance's
/// `/metrics`.
struct Api {
  rl::QueryExecutor executor;
  Gateway gateway;
  Options options;
  Partitions partitions;

  /// It must outlive the server.
  void addRoutes(httplib::Server& server) const;
};

}  // namespace kafka_mirror
