#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/base/clock.hpp"
#include "rangeline/query/cursor.hpp"
#include "rangeline/stream/subscription.hpp"

namespace rangeline::detail {

/// Where a `QueryResult` gets its rows. Used by one thread at a time.
template <class K, class V>
class ResultReader {
 public:
  using Polled = absl::StatusOr<std::optional<Change<K, V>>>;

  explicit ResultReader(std::shared_ptr<const RecordCodec<K, V>> codec)
      : codec_(std::move(codec)) {}
  virtual ~ResultReader() = default;

  virtual Polled poll(absl::Duration timeout) = 0;
  /// After `poll` gave no row: why there will be no more, if so.
  virtual std::optional<Ending> ending() const = 0;
  virtual std::optional<std::string> token() = 0;
  virtual Position position() const = 0;
  /// Stops taking changes from the writer. Only `token` and `position` may follow.
  virtual void close() {}

  /// The bytes that a row is charged. One that a host's codec can read but no longer write is still
  /// delivered, and is charged what the codec wrote before it failed.
  std::uint64_t encodedSize(const Change<K, V>& change) {
    encoded_.clear();
    codec_->key->append(change.key, encoded_, kWhole).IgnoreError();
    if (change.value) codec_->value->append(*change.value, encoded_).IgnoreError();
    return encoded_.size();
  }

 private:
  std::shared_ptr<const RecordCodec<K, V>> codec_;
  std::string encoded_;
};

template <class K, class V>
class CursorReader final : public ResultReader<K, V> {
 public:
  explicit CursorReader(Cursor<K, V> cursor)
      : ResultReader<K, V>(Access::internals(cursor)), cursor_(std::move(cursor)) {}

  typename ResultReader<K, V>::Polled poll(absl::Duration /*timeout*/) override {
    RANGELINE_DETAIL_ASSIGN(const auto* entry, cursor_.next());
    if (entry == nullptr) return std::nullopt;
    return Change<K, V>{ChangeKind::kSet, entry->key, entry->value};
  }

  std::optional<Ending> ending() const override {
    return cursor_.status().ok() ? Ending::kComplete : Ending::kError;
  }
  std::optional<std::string> token() override { return cursor_.pageToken(); }
  Position position() const override { return cursor_.position(); }

 private:
  Cursor<K, V> cursor_;
};

template <class K, class V>
class SubscriptionReader final : public ResultReader<K, V> {
 public:
  SubscriptionReader(Subscription<K, V> subscription, bool excludeTombstones)
      : ResultReader<K, V>(Access::internals(subscription).codec),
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

  void close() override {
    if (!subscription_) return;
    lastToken_ = subscription_->token();
    lastPosition_ = position();
    subscription_.reset();
  }

 private:
  std::optional<Subscription<K, V>> subscription_;
  bool excludeTombstones_;
  std::string lastToken_;
  Position lastPosition_;
};

}  // namespace rangeline::detail
