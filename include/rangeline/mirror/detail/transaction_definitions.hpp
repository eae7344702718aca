#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <cstddef>
#include <span>

#include "rangeline/mirror/transaction.hpp"  // NOLINT(misc-header-include-cycle): it declares these

namespace rangeline {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

bool Transaction::admit(const Origin& origin) {
  detail::throwIfError(checkOpen());
  call_->origin = origin;
  bool isNew = false;
  for (std::size_t number = 0; number < call_->named.size(); ++number) {
    // A mirror that is named twice is used by its first number.
    if (numberOf(call_->named[number].table) != number) continue;
    run(number, [&](detail::BatchBuilder& batch) {
      call_->hasPassed[number] = batch.hasPassed(origin);
      isNew |= !call_->hasPassed[number];
      return call_->hasPassed[number] ? absl::OkStatus() : batch.advanceTo(origin);
    });
  }
  return isNew && call_->firstError.ok();
}

absl::Status Transaction::commit(std::span<const detail::Participant> named,
                                 absl::FunctionRef<absl::Status(Transaction&)> change) {
  // These outlive their calls, and take turns, so that one which was kept is found out.
  thread_local Transaction
      ofThread[8];  // NOLINT(modernize-avoid-c-arrays): its constructor is private
  thread_local std::size_t calls = 0;
  return detail::runTransaction(named, [&](detail::OpenTransaction& open) {
    Transaction& transaction = ofThread[calls++ % std::size(ofThread)];
    Call call{&open, named, absl::InlinedVector<bool, 8>(named.size())};
    transaction.call_ = &call;
    const absl::Cleanup end = [&] { transaction.call_ = nullptr; };
    RANGELINE_DETAIL_TRY(change(transaction));
    return call.firstError;
  });
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline
