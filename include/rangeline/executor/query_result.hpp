#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/executor/detail/permit.hpp"
#include "rangeline/executor/detail/result_reader.hpp"
#include "rangeline/executor/query_info.hpp"
#include "rangeline/stream/change.hpp"

namespace rangeline {

/// The answer to a query of any kind. The rows of a table pull are each a `kSet`.
///
/// It holds its place in the executor's limits until it ends; dropping it cancels it. One thread at
/// a time reads it, but any thread may call `id`, `kind`, `plan`, `logCorr`, `ending` and `cancel`.
template <class K, class V>
class QueryResult {
 public:
  /// The next row, or nothing if none comes within `timeout`. A table pull does not wait.
  ///
  /// Once it has ended, each call returns at once: nothing if it is complete or at its limit,
  /// `Cancelled`, `ResourceExhausted` after an overflow, or the error.
  absl::StatusOr<std::optional<Change<K, V>>> poll(absl::Duration timeout = absl::ZeroDuration()) {
    std::optional<Change<K, V>> change;
    read(timeout, change);
    if (!change) RANGELINE_DETAIL_TRY(permit_->status());
    return change;
  }

  /// All the rows not yet read. A push query needs a limit, and this then waits until it is met.
  absl::StatusOr<std::vector<Change<K, V>>> toVector() {
    if (!detail::isPull(kind()) && limit_ == detail::kUnlimited)
      return detail::failedPrecondition(
          "a push query has no last row; poll it, or give it a limit");
    std::vector<Change<K, V>> rows;
    constexpr std::size_t kFirstBytes = 16 << 10;
    rows.reserve(std::min<std::uint64_t>(limit_, kFirstBytes / sizeof(Change<K, V>)));
    for (std::optional<Change<K, V>> row; read(absl::InfiniteDuration(), row) && row; row.reset())
      rows.push_back(std::move(*row));
    RANGELINE_DETAIL_TRY(permit_->status());
    return rows;
  }

  /// The query's id in `QueryExecutor::running` and `QueryExecutor::cancel`.
  std::uint64_t id() const { return permit_->id(); }
  /// How the executor classified the query.
  QueryKind kind() const { return permit_->request().kind; }
  /// How the query finds its keys.
  QueryPlan plan() const { return permit_->request().plan; }
  /// The query's correlation id in the log.
  const std::string& logCorr() const { return permit_->request().logCorr; }

  /// Why the result has ended, or nothing while more rows may come. It is `kLimit` as soon as the
  /// limit's last row is read.
  std::optional<Ending> ending() const { return permit_->ending(); }

  /// A token that resumes after the last row read, however the result has ended. A table pull's is
  /// for `RangeQuery::after`, and is empty once no row is left. Any other's is for `Start::after`.
  std::optional<std::string> token() { return reader_->token(); }

  /// A token for `QueryOptions::consistencyToken`. A query that is given it sees no older state
  /// than this one has seen, or was told to demand.
  std::string consistencyToken() const {
    const auto& demanded = permit_->request().bound;
    return reader_->position().mergedWith(demanded ? demanded->position : Position()).token();
  }

  /// Ends the query unless it has ended, and wakes a `poll` that is waiting.
  void cancel() const { permit_->end(Ending::kCancelled); }

 private:
  friend struct detail::Access;

  QueryResult(std::unique_ptr<detail::Permit> permit,
              std::unique_ptr<detail::ResultReader<K, V>> reader, std::uint64_t limit)
      : permit_(std::move(permit)), reader_(std::move(reader)), limit_(limit) {
    if (limit == 0) permit_->end(Ending::kLimit);
    if (ending()) reader_->close();
  }

  /// A row that was read is delivered even if the query was cancelled meanwhile, because the token
  /// has passed it.
  bool read(absl::Duration timeout, std::optional<Change<K, V>>& row) {
    if (!ending()) {
      std::uint64_t bytes = 0;
      if (const absl::Status status = reader_->poll(timeout, row, bytes); !status.ok()) {
        permit_->fail(status, reader_->ending().value_or(Ending::kError)).IgnoreError();
      } else if (row) {
        permit_->deliver(bytes);
        if (permit_->rows() == limit_) permit_->end(Ending::kLimit);
      } else if (const std::optional<Ending> why = reader_->ending()) {
        permit_->end(*why);
      }
    }
    if (ending()) reader_->close();
    return row.has_value();
  }

  std::unique_ptr<detail::Permit> permit_;
  std::unique_ptr<detail::ResultReader<K, V>> reader_;
  std::uint64_t limit_;
};

}  // namespace rangeline
