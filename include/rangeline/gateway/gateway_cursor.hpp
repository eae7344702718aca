#pragma once

#include <memory>
#include <utility>

#include "rangeline/gateway/detail/boundary.hpp"
#include "rangeline/gateway/response.hpp"
#include "rangeline/query/cursor.hpp"

namespace rangeline {

/// A `Cursor` over all of a request's portions. It holds a page of each, and fetches the next as it
/// goes, so each page is of the state at that time. The filter runs on the gateway's threads.
///
/// With `by`, or with last rows `orderedByRange()`, a write could move a key past the cursor. All
/// of a portion's pages are then of one moment, and if that is lost the cursor fails with
/// `FailedPrecondition`.
template <class K, class V>
class [[nodiscard]] GatewayCursor : public Cursor<K, V> {
 public:
  /// The response's header, as of the rows read so far.
  ResponseHeader header() const { return detail::headerOf(*request_, this->status()); }

 private:
  friend struct detail::Access;

  GatewayCursor(Cursor<K, V> rows, std::shared_ptr<const detail::Request> request)
      : Cursor<K, V>(std::move(rows)), request_(std::move(request)) {}

  std::shared_ptr<const detail::Request> request_;
};

}  // namespace rangeline
