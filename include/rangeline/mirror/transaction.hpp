#pragma once

#include <absl/cleanup/cleanup.h>
#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>
#include <optional>
#include <span>
#include <thread>
#include <type_traits>

#include "rangeline/base/detail/advice.hpp"
#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/mirror/mirror.hpp"

namespace rangeline {

namespace detail {

struct TransactionAccess {
  template <class T>
  static absl::Status commit(std::span<const Participant> named,
                             absl::FunctionRef<absl::Status(T&)> change) {
    return T::commit(named, change);
  }
};

}  // namespace detail

RANGELINE_DETAIL_BEGIN_MODE

/// The reads and writes of one call of `transact`, over the mirrors that it names. Only that call's
/// thread may use it, and only during the call. One that is used on another thread, or soon after
/// its call, is found out: `get` is `FailedPrecondition`, and the others throw as
/// `StatusOr::value()` does.
class Transaction {
 public:
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() = default;

  /// The key's current value, after the transaction's earlier writes. An error fails the commit
  /// too.
  template <class K, class V>
  absl::StatusOr<std::optional<V>> get(const Mirror<K, V>& mirror,
                                       const std::type_identity_t<detail::KeyArgument<K>>& key) {
    RANGELINE_DETAIL_TRY(checkOpen());
    std::optional<V> value;
    use(mirror,
        [&](detail::TypedCoder<K, V>& coder, detail::BatchBuilder& batch, bool /*hasPassed*/) {
          const K* exact = detail::exactKey<K>(key);
          return exact == nullptr ? absl::OkStatus() : coder.get(*exact, batch, value);
        });
    RANGELINE_DETAIL_TRY(call_->firstError);
    return value;
  }

  /// Writes one record. The first error of any write fails the commit.
  template <class K, class V>
  Transaction& put(const Mirror<K, V>& mirror,
                   const std::type_identity_t<detail::KeyArgument<K>>& key,
                   const std::type_identity_t<V>& value) {
    return write(mirror, key, std::addressof(value));
  }

  /// Deletes the key's current value.
  template <class K, class V>
  Transaction& erase(const Mirror<K, V>& mirror,
                     const std::type_identity_t<detail::KeyArgument<K>>& key) {
    return write<K, V>(mirror, key, nullptr);
  }

  /// False if all the named mirrors have passed `origin`, so that its message is a replay.
  /// Otherwise it moves their positions there. The writes that follow have that origin, so a mirror
  /// that has passed it skips them. Call it for each message of a batch.
  RANGELINE_DETAIL_LINKAGE bool admit(const Origin& origin);

  RANGELINE_DETAIL_REFUSE(
      Transaction& put(...),
      "write put(mirror, key, value), with the key and value types of that mirror; "
      "for an origin, call admit(origin) first");

 private:
  friend struct detail::TransactionAccess;

  /// One call of `transact`.
  struct Call {
    detail::OpenTransaction* open = nullptr;
    std::span<const detail::Participant> named;
    absl::InlinedVector<bool, 8> hasPassed;  ///< whether each mirror had passed `origin`
    std::optional<Origin> origin = {};
    absl::Status firstError = {};
  };

  Transaction() = default;

  RANGELINE_DETAIL_LINKAGE static absl::Status commit(
      std::span<const detail::Participant> named,
      absl::FunctionRef<absl::Status(Transaction&)> change);

  absl::Status checkOpen() const {
    if (thread_ == std::this_thread::get_id() && call_ != nullptr) return absl::OkStatus();
    return detail::failedPrecondition(
        "a Transaction may be used only within its call of transact, and on that thread");
  }

  std::size_t numberOf(const detail::TableWriter* table) const {
    return static_cast<std::size_t>(
        std::ranges::find(call_->named, table, &detail::Participant::table) - call_->named.begin());
  }

  void run(std::size_t number, detail::FillBatch work) {
    if (!call_->firstError.ok()) return;
    // Half a write must not commit, even if the caller catches what interrupted it.
    absl::Cleanup onThrow = [&] {
      call_->firstError = absl::AbortedError("an exception interrupted the transaction");
    };
    call_->firstError = call_->open->use(number, work);
    std::move(onThrow).Cancel();
  }

  template <class K, class V>
  void use(const Mirror<K, V>& mirror, auto work) {
    const std::size_t number = numberOf(detail::Access::internals(mirror)->table.get());
    if (number == call_->named.size()) {
      return call_->firstError.Update(
          detail::invalidArgument("mirror {} is not in the transaction; name it after the "
                                  "function, in transact(change, ...)",
                                  detail::quote(mirror.name())));
    }
    run(number, [&](detail::BatchBuilder& batch) {
      return work(static_cast<detail::TypedCoder<K, V>&>(batch.coder()), batch,
                  call_->hasPassed[number]);
    });
  }

  template <class K, class V>
  Transaction& write(const Mirror<K, V>& mirror, const detail::KeyArgument<K>& key,
                     const V* value) {
    detail::throwIfError(checkOpen());
    use(mirror, [&](detail::TypedCoder<K, V>& coder, detail::BatchBuilder& batch, bool hasPassed) {
      RANGELINE_DETAIL_ASSIGN(const K* exact, detail::writableKey<K>(key));
      coder.hold(*exact, value);
      return hasPassed ? absl::OkStatus() : batch.add(call_->origin ? &*call_->origin : nullptr);
    });
    return *this;
  }

  std::thread::id thread_ = std::this_thread::get_id();
  Call* call_ = nullptr;
};

/// Calls `change`, and commits all that it writes to `mirrors`, with no other write to them
/// between. They must be of one store. Any status but OK, which is then the result, or an
/// exception, leaves no trace. `change` may read any mirror as it was before, but writes only
/// through its `Transaction`.
///
///     transact([&](Transaction& t) {
///       const int left = t.get(stock, item).value().value_or(0);
///       if (left == 0) return absl::AbortedError("sold out");
///       t.put(stock, item, left - 1).put(orders, id, order);
///       return absl::OkStatus();
///     }, stock, orders);
template <class Change, class... K, class... V>
  requires(sizeof...(K) > 0 && std::is_invocable_r_v<absl::Status, Change&, Transaction&>)
absl::Status transact(Change&& change, const Mirror<K, V>&... mirrors) {
  const auto withCoders = [&](detail::TypedCoder<K, V>&&... coders) {
    const std::array named{
        detail::Participant{detail::Access::internals(mirrors)->table.get(), &coders}...};
    return detail::TransactionAccess::commit<Transaction>(
        named, [&](Transaction& t) -> absl::Status { return change(t); });
  };
  return withCoders(detail::Access::internals(mirrors)->coder()...);
}

RANGELINE_DETAIL_REFUSE(absl::Status transact(detail::AnyArgument, const auto&...),
                        "write transact(change, mirrors...), where change takes a Transaction& and "
                        "returns an absl::Status, and every Mirror that it uses follows it");

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/mirror/detail/transaction_definitions.hpp"
#endif
