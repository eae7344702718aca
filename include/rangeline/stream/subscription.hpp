#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/stream/change.hpp"
#include "rangeline/stream/detail/change_decoder.hpp"
#include "rangeline/stream/detail/poller.hpp"

namespace rangeline {

/// The changes to what a query selects, each once and in order; see `subscribe`. It never holds up
/// a writer and never silently misses a change. Dropping it unsubscribes.
///
/// One thread at a time uses it, but any thread may call `cancel`.
template <class K, class V>
class Subscription {
 public:
  /// The next change, or nothing if none comes within `timeout`. The filter runs here, under no
  /// lock; if it throws, the next call meets the same change.
  ///
  /// Once it has ended, each call returns at once: nothing after the limit, `Cancelled`,
  /// `ResourceExhausted` after an overflow, or the error.
  absl::StatusOr<std::optional<Change<K, V>>> poll(absl::Duration timeout = absl::ZeroDuration()) {
    std::optional<Change<K, V>> change(std::in_place);
    RANGELINE_DETAIL_ASSIGN(const bool found, poller_.poll(timeout, source_->pollTimeout(),
                                                           [&] { return look(*change); }));
    if (!found) change.reset();
    return change;
  }

  /// Why the subscription has ended, or nothing while more changes may come.
  std::optional<Ending> ending() const { return poller_.ending(); }

  /// URL-safe text for `Start::after`, which resumes after the last change that `poll` gave, also
  /// after an ending or a reopen.
  std::string token() const { return source_->token(); }

  /// Ends the subscription, and wakes a `poll` that is waiting.
  void cancel() const { poller_.wakeup()->cancel(); }

 private:
  friend struct detail::Access;
  using Found = detail::Poller::Found;

  struct Internals {
    const detail::ChangeSource& source;
    const std::shared_ptr<detail::Wakeup>& wakeup;
    const std::shared_ptr<const detail::RecordCodec<K, V>>& codec;
  };

  Subscription(std::unique_ptr<detail::ChangeSource> source, detail::ChangeDecoder<K, V> decoder,
               detail::Poller poller)
      : source_(std::move(source)), decoder_(std::move(decoder)), poller_(std::move(poller)) {}

  Internals internals() const { return {*source_, poller_.wakeup(), decoder_.codec()}; }

  absl::StatusOr<Found> look(Change<K, V>& change) {
    RANGELINE_DETAIL_ASSIGN(const detail::RawChange* raw, source_->peek());
    if (raw == nullptr) return source_->isComplete() ? Found::kEnd : Found::kNothing;
    RANGELINE_DETAIL_ASSIGN(const bool isWanted, decoder_.decode(*raw, change));
    source_->pop();
    return isWanted ? Found::kItem : Found::kUnwanted;
  }

  std::unique_ptr<detail::ChangeSource> source_;
  detail::ChangeDecoder<K, V> decoder_;
  detail::Poller poller_;
};

namespace detail {

/// Builds a subscription on the `ChangeSource` that `open` makes from a `ChangeRequest`.
template <class K, class V, class Open>
absl::StatusOr<Subscription<K, V>> openSubscription(std::string_view name,
                                                    std::shared_ptr<const RecordCodec<K, V>> codec,
                                                    const RangeQuery<K, V>& query,
                                                    const SubscribeOptions& options,
                                                    bool stopsAtEnd, const Open& open) {
  RANGELINE_DETAIL_ASSIGN(ChangeRequest request, makeChangeRequest(name, *codec, query, options));
  Poller poller(std::make_shared<Wakeup>(options.onReady), request.scan.limit);
  request.stopsAtEnd = stopsAtEnd;
  request.wakeup = poller.wakeup();
  RANGELINE_DETAIL_ASSIGN(std::unique_ptr<ChangeSource> source, open(std::move(request)));
  return Access::make<Subscription<K, V>>(
      std::move(source), ChangeDecoder<K, V>(std::move(codec), query, options.includeLate),
      std::move(poller));
}

}  // namespace detail
}  // namespace rangeline
