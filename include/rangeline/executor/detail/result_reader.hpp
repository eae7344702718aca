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

/// Measures the encoded keys and values of one mirror. One that a host's codec can read but no
/// longer write counts as what the codec wrote before it failed.
template <class K, class V>
class RowSizer {
 public:
  explicit RowSizer(std::shared_ptr<const RecordCodec<K, V>> codec) : codec_(std::move(codec)) {}

  std::uint64_t ofKey(const K& key) {
    encoded_.clear();
    codec_->key->append(key, encoded_, kWhole).IgnoreError();
    return encoded_.size();
  }
  std::uint64_t ofValue(const V& value) {
    encoded_.clear();
    codec_->value->append(value, encoded_).IgnoreError();
    return encoded_.size();
  }
  std::uint64_t of(const Change<K, V>& change) {
    return ofKey(change.key) + (change.value ? ofValue(*change.value) : 0);
  }

 private:
  std::shared_ptr<const RecordCodec<K, V>> codec_;
  std::string encoded_;
};

/// Where a `QueryResult` gets its rows. Used by one thread at a time.
template <class K, class V>
class ResultReader {
 public:
  using Polled = absl::StatusOr<std::optional<Change<K, V>>>;

  virtual ~ResultReader() = default;

  virtual Polled poll(absl::Duration timeout) = 0;
  /// After `poll` gave no row: why there will be no more, if so.
  virtual std::optional<Ending> ending() const = 0;
  virtual std::optional<std::string> token() = 0;
  virtual Position position() const = 0;
  /// Stops taking changes from the writer. Only `token` and `position` may follow.
  virtual void close() {}

  /// The bytes that a row is charged.
  virtual std::uint64_t encodedSize(const Change<K, V>& change) = 0;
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

  typename ResultReader<K, V>::Polled poll(absl::Duration /*timeout*/) override {
    RANGELINE_DETAIL_ASSIGN(const auto* entry, this->rows().next());
    if (entry == nullptr) return std::nullopt;
    return Change<K, V>{ChangeKind::kSet, entry->key, entry->value};
  }

  std::uint64_t encodedSize(const Change<K, V>& change) override { return sizer_.of(change); }

 private:
  RowSizer<K, V> sizer_{Access::internals(this->rows())};
};

/// The value of a row of a guarded as-of join.
template <class Left, class Right>
using Joined = std::pair<Left, std::optional<Right>>;

template <class K, class Left, class Right>
class AsOfReader final : public PullReader<K, Joined<Left, Right>, AsOfCursor<K, Left, Right>> {
  using Row = Change<K, Joined<Left, Right>>;

 public:
  using AsOfReader::PullReader::PullReader;

  absl::StatusOr<std::optional<Row>> poll(absl::Duration /*timeout*/) override {
    RANGELINE_DETAIL_ASSIGN(const auto* row, this->rows().next());
    if (row == nullptr) return std::nullopt;
    return Row{ChangeKind::kSet, row->key, Joined<Left, Right>(row->left, row->right)};
  }

  std::uint64_t encodedSize(const Row& row) override {
    const auto& [left, right] = *row.value;
    return left_.ofKey(row.key) + left_.ofValue(left) + (right ? right_.ofValue(*right) : 0);
  }

 private:
  RowSizer<K, Left> left_{Access::internals(this->rows()).first};
  RowSizer<K, Right> right_{Access::internals(this->rows()).second};
};

template <class K, class V>
class SubscriptionReader final : public ResultReader<K, V> {
 public:
  SubscriptionReader(Subscription<K, V> subscription, bool excludeTombstones)
      : sizer_(Access::internals(subscription).codec),
        subscription_(std::move(subscription)),
        excludeTombstones_(excludeTombstones) {}

  typename ResultReader<K, V>::Polled poll(absl::Duration timeout) override {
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

  std::optional<Ending> ending() const override { return subscription_->ending(); }
  std::optional<std::string> token() override {
    return subscription_ ? subscription_->token() : lastToken_;
  }
  Position position() const override {
    return subscription_ ? Access::internals(*subscription_).source.position() : lastPosition_;
  }

  std::uint64_t encodedSize(const Change<K, V>& change) override { return sizer_.of(change); }

  void close() override {
    if (!subscription_) return;
    lastToken_ = subscription_->token();
    lastPosition_ = position();
    subscription_.reset();
  }

 private:
  RowSizer<K, V> sizer_;
  std::optional<Subscription<K, V>> subscription_;
  bool excludeTombstones_;
  std::string lastToken_;
  Position lastPosition_;
};

}  // namespace rangeline::detail
