#pragma once

#include <absl/time/time.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "rangeline/base/detail/relaxed.hpp"
#include "rangeline/engine/boundary.hpp"
#include "rangeline/executor/detail/request.hpp"
#include "rangeline/executor/query_info.hpp"

namespace rangeline::detail {

/// What a query's reader shares with the executor.
struct QueryState {
  // The id, the request and the time are fixed on admission.
  std::uint64_t id = 0;
  QueryRequest request;
  absl::Time admitted;

  Relaxed<std::uint64_t> rows;  ///< only the reader adds to this and the next
  Relaxed<std::uint64_t> bytes;
  /// How many of those the metrics have. They are under the registry's lock.
  Relaxed<std::uint64_t> countedRows;
  std::uint64_t countedBytes = 0;
  std::atomic<std::optional<Ending>> ending{std::nullopt};
  std::weak_ptr<Wakeup> wakeup;  ///< under the registry's lock
};

/// The running queries. A query's entry is its permit, so a permit cannot come back twice. Not
/// thread-safe.
class QueryRegistry {
 public:
  std::size_t pulls() const { return pulls_; }
  std::size_t pushes() const { return queries_.size() - pulls_; }

  void add(const std::shared_ptr<QueryState>& query) {
    queries_.emplace(query->id, query);
    if (isPull(query->request.kind)) ++pulls_;
  }

  /// Removes and returns a query. Null if no such query is running.
  std::shared_ptr<QueryState> remove(std::uint64_t id) {
    auto entry = queries_.extract(id);
    if (entry.empty()) return nullptr;
    if (isPull(entry.mapped()->request.kind)) --pulls_;
    return std::move(entry.mapped());
  }

  std::vector<std::shared_ptr<QueryState>> list() const {
    std::vector<std::shared_ptr<QueryState>> running;
    running.reserve(queries_.size());
    for (const auto& [id, query] : queries_) running.push_back(query);
    return running;
  }

 private:
  std::map<std::uint64_t, std::shared_ptr<QueryState>> queries_;
  std::size_t pulls_ = 0;
};

}  // namespace rangeline::detail
