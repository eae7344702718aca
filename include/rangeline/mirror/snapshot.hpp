#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <utility>

#include "rangeline/engine/boundary.hpp"
#include "rangeline/index/processor.hpp"
#include "rangeline/mirror/reader.hpp"

namespace rangeline {

RANGELINE_DETAIL_BEGIN_MODE

/// A mirror at one moment: the same reads, frozen. It holds up no writer, and keeps alive what it
/// reads. While it lives, the space of what is overwritten or erased cannot be given back.
template <class K, class V>
class [[nodiscard]] Snapshot : public Reader<K, V> {
 public:
  /// The entries of a custom processor.
  absl::StatusOr<IndexReader> entriesOf(const Processor<K, V>& processor) const {
    RANGELINE_DETAIL_ASSIGN(auto entries,
                            detail::openEntries(*this->internals().table, processor.name()));
    return detail::Access::make<IndexReader>(std::move(entries));
  }

 private:
  friend struct detail::Access;

  Snapshot(const detail::TypedReads<K, V>& live, std::shared_ptr<const detail::TableReader> view)
      : Reader<K, V>({live.codec, std::move(view), live.codecShares}) {}
};

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline
