#pragma once

#include <absl/status/statusor.h>
#include <sqlite3.h>

#include <atomic>
#include <compare>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/sql/detail/value_order.hpp"

namespace rangeline::detail::sql {

/// The collations that the tables of one connection declare. They make SQLite compare times and
/// wide integers by value in every part of a statement.
///
/// SQLite gives a collation no way to fail. So the first error is kept here, and the next call on
/// one of the connection's cursors returns it.
class Collations {
 public:
  /// The connection's one instance. SQLite before 3.44 cannot attach data to a connection, so a
  /// function holds the instance and hands out a pointer that SQL sees as NULL.
  static absl::StatusOr<std::shared_ptr<Collations>> of(sqlite3* db) {
    using Shared = std::shared_ptr<Collations>;
    static constexpr const char* kName = "rangeline_collations";
    sqlite3_stmt* statement = nullptr;
    sqlite3_prepare_v2(db, fmt::format("SELECT {}()", kName).c_str(), -1, &statement, nullptr);
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
    if (statement != nullptr && sqlite3_step(statement) == SQLITE_ROW) {
      void* found = sqlite3_value_pointer(sqlite3_column_value(statement, 0), kName);
      if (found != nullptr) return *static_cast<Shared*>(found);
    }

    auto created = std::make_shared<Collations>();
    const auto handOut = [](sqlite3_context* context, int /*count*/, sqlite3_value** /*values*/) {
      sqlite3_result_pointer(context, sqlite3_user_data(context), kName, nullptr);
    };
    // SQLite calls the deleter after a failure too.
    const int code = sqlite3_create_function_v2(
        db, kName, 0, SQLITE_UTF8 | SQLITE_DIRECTONLY, new Shared(created), handOut, nullptr,
        nullptr, [](void* data) { delete static_cast<Shared*>(data); });
    if (code != SQLITE_OK) return failedPrecondition("SQLite says: {}", sqlite3_errmsg(db));
    return created;
  }

  /// Gives the connection the collation of `scalar`, if there is one and the connection lacks it.
  absl::Status add(sqlite3* db, const Scalar& scalar) {
    if (!scalar.hasCollation()) return absl::OkStatus();
    const auto [entry, isNew] = added_.try_emplace(scalar.collation(), Collation{this, scalar});
    if (!isNew || sqlite3_create_collation(db, entry->first.c_str(), SQLITE_UTF8, &entry->second,
                                           collate) == SQLITE_OK) {
      return absl::OkStatus();
    }
    added_.erase(entry);
    return failedPrecondition("SQLite says: {}", sqlite3_errmsg(db));
  }

  /// Returns the error that is kept, and forgets it.
  absl::Status takeError() {
    if (!hasError_) return absl::OkStatus();
    const std::lock_guard lock(mutex_);
    hasError_ = false;
    return std::exchange(error_, absl::OkStatus());
  }

  /// As `takeError`, for a cursor that is about to open. While none is open, any error is that of a
  /// statement which has ended, and is dropped.
  absl::Status takeErrorOfOpenCursors() {
    const absl::Status error = takeError();
    return cursors_ > 0 ? error : absl::OkStatus();
  }

  void cursorOpened() { ++cursors_; }

  /// Drops the kept error: a statement that closes a cursor is ending, and its error must not fail
  /// another statement.
  void cursorClosed() {
    --cursors_;
    takeError().IgnoreError();
  }

 private:
  struct Collation {
    Collations* owner;
    Scalar scalar;
  };

  static int collate(void* data, int sizeA, const void* bytesA, int sizeB,
                     const void* bytesB) noexcept {
    const Collation& collation = *static_cast<const Collation*>(data);
    const std::string_view a(static_cast<const char*>(bytesA), static_cast<std::size_t>(sizeA));
    const std::string_view b(static_cast<const char*>(bytesB), static_cast<std::size_t>(sizeB));
    if (hasCanonicalPattern(a) && hasCanonicalPattern(b)) return a.compare(b);
#ifdef __cpp_exceptions
    try {
#endif
      absl::Status problem;
      const std::partial_ordering order =
          compareAs(collation.scalar, SqlValue::ofText(std::string(a)),
                    SqlValue::ofText(std::string(b)), problem);
      if (!problem.ok()) collation.owner->keep(problem);
      return int{std::is_gt(order)} - int{std::is_lt(order)};
#ifdef __cpp_exceptions
    } catch (...) {
      // A status with no message allocates nothing.
      collation.owner->keep({absl::StatusCode::kResourceExhausted, {}});
      return 0;
    }
#endif
  }

  void keep(const absl::Status& error) {
    const std::lock_guard lock(mutex_);
    error_.Update(error);
    hasError_ = true;
  }

  std::map<std::string, Collation> added_;
  std::size_t cursors_ = 0;
  std::mutex mutex_;  ///< guards `error_`, since SQLite may sort on several threads
  absl::Status error_;
  std::atomic<bool> hasError_ = false;
};

}  // namespace rangeline::detail::sql
