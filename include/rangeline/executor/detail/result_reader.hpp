#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/base/clock.hpp"
#include "rangeline/derive/as_of_cursor.hpp"
#include "rangeline/query/cursor.hpp"
#include "rangeline/stream/subscription.hpp"

namespace rangeline::detail {

/// Measures encoded keys and values. One that a host's codec can read but no longer write counts as
/// what the codec wrote before it failed.
class RowSizer {
 public:
  template <class K, class V>
  std::uint64_t of(const RecordCodec<K, V>& codec, const K& key, const V* value) {
    encoded_.clear();
    codec.key->append(key, encoded_, kWhole).IgnoreError();
    if (value != nullptr) codec.value->append(*value, encoded_).IgnoreError();
    return encoded_.size();
  }

  template <class V>
  std::uint64_t of(const ValueFormat<V>& format, const V& value) {
    encoded_.clear();
    format.append(value, encoded_).IgnoreError();
    return encoded_.size();
  }

 private:
  std::string encoded_;
};

/// Where a `QueryResult` gets its rows. Used by one thread at a time.
template <class K, class V>
class ResultReader {
 public:
  using Value = V;

  virtual ~ResultReader() = default;

  /// Sets `row`, which is empty, to the next if there is one, and `bytes` to what that is charged.
  virtual absl::Status poll(absl::Duration timeout, std::optional<Change<K, V>>& row,
                            std::uint64_t& bytes) = 0;
  /// After `poll` gave no row: why there will be no more, if so.
  virtual std::optional<Ending> ending() const = 0;
  virtual std::optional<std::string> token() = 0;
  virtual Position position() const = 0;
  /// Stops taking changes from the writer. Only `token` and `position` may follow.
  virtual void close() {}
};

/// What the readers of table pulls share. `Rows` has the members of a `Cursor`.
template <class K, class V, class Rows>
class PullReader : public ResultReader<K, V> {
 public:
  explicit PullReader(Rows rows) : rows_(std::move(rows)) {}

  std::optional<Ending> ending() const final {
    return rows_.status().ok() ? Ending::kComplete : Ending::kError;
  }
  std::optional<std::string> token() final { return rows_.pageToken(); }
  Position position() const final { return rows_.position(); }

 protected:
  Rows& rows() { return rows_; }

 private:
  Rows rows_;
};

template <class K, class V>
class CursorReader final : public PullReader<K, V, Cursor<K, V>> {
 public:
  using CursorReader::PullReader::PullReader;

  absl::Status poll(absl::Duration /*timeout*/, std::optional<Change<K, V>>& row,
                    std::uint64_t& bytes) override {
    RANGELINE_DETAIL_ASSIGN(const auto* entry, this->rows().next());
    if (entry == nullptr) return absl::OkStatus();
    row = Change<K, V>{ChangeKind::kSet, entry->key, entry->value};
    bytes = sizer_.of(*Access::internals(this->rows()), entry->key, std::addressof(entry->value));
    return absl::OkStatus();
  }

 private:
  RowSizer sizer_;
};

/// The value of a row of a guarded join.
template <class Left, class Right>
using Joined = std::pair<Left, std::optional<Right>>;

template <class K, class Left, class Right>
class AsOfReader final : public PullReader<K, Joined<Left, Right>, AsOfCursor<K, Left, Right>> {
  using Row = Change<K, Joined<Left, Right>>;

 public:
  using AsOfReader::PullReader::PullReader;

  absl::Status poll(absl::Duration /*timeout*/, std::optional<Row>& row,
                    std::uint64_t& bytes) override {
    RANGELINE_DETAIL_ASSIGN(const auto* joined, this->rows().next());
    if (joined == nullptr) return absl::OkStatus();
    row = Row{ChangeKind::kSet, joined->key, Joined<Left, Right>(joined->left, joined->right)};
    bytes = sizer_.of(*left_, joined->key, std::addressof(joined->left));
    if (joined->right) bytes += sizer_.of(*right_, *joined->right);
    return absl::OkStatus();
  }

 private:
  std::shared_ptr<const RecordCodec<K, Left>> left_ = Access::internals(this->rows()).first;
  std::shared_ptr<const ValueFormat<Right>> right_ = Access::internals(this->rows()).second;
  RowSizer sizer_;
};

template <class K, class V>
class SubscriptionReader final : public ResultReader<K, V> {
 public:
  SubscriptionReader(Subscription<K, V> subscription, bool excludeTombstones)
      : codec_(Access::internals(subscription).codec),
        subscription_(std::move(subscription)),
        excludeTombstones_(excludeTombstones) {}

  absl::Status poll(absl::Duration timeout, std::optional<Change<K, V>>& row,
                    std::uint64_t& bytes) override {
    RANGELINE_DETAIL_ASSIGN(row, nextChange(timeout));
    if (row)
      bytes = sizer_.of(*codec_, row->key, row->value ? std::addressof(*row->value) : nullptr);
    return absl::OkStatus();
  }

  std::optional<Ending> ending() const override { return subscription_->ending(); }
  std::optional<std::string> token() override {
    return subscription_ ? subscription_->token() : lastToken_;
  }
  Position position() const override {
    return subscription_ ? Access::internals(*subscription_).source.position() : lastPosition_;
  }

  void close() override {
    if (!subscription_) return;
    lastToken_ = subscription_->token();
    lastPosition_ = position();
    subscription_.reset();
  }

 private:
  absl::StatusOr<std::optional<Change<K, V>>> nextChange(absl::Duration timeout) {
    if (!excludeTombstones_) return subscription_->poll(timeout);
    // A flood of tombstones must not keep the reader past its time.
    constexpr std::uint64_t kSkipsBeforeGivingUp = 65'536;
    const absl::Time deadline = steadyNow() + timeout;
    for (std::uint64_t skips = 0; skips < kSkipsBeforeGivingUp || steadyNow() < deadline; ++skips) {
      auto change = subscription_->poll(deadline - steadyNow());
      if (!change.ok() || !*change || (*change)->kind != ChangeKind::kRemove) return change;
    }
    Access::internals(*subscription_).wakeup->askAgain();
    return std::nullopt;
  }

  std::shared_ptr<const RecordCodec<K, V>> codec_;
  RowSizer sizer_;
  std::optional<Subscription<K, V>> subscription_;
  bool excludeTombstones_;
  std::string lastToken_;
  Position lastPosition_;
};

}  // namespace rangeline::detail
