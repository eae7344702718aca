#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <utility>

#include "rangeline/index/processor.hpp"
#include "rangeline/mirror/reader.hpp"

namespace rangeline {

/// A mirror at one moment: the same reads, frozen. It holds up no writer, and keeps alive what it
/// reads. While it lives, the space of what is overwritten or erased cannot be given back.
template <class K, class V>
class [[nodiscard]] Snapshot : public Reader<K, V> {
 public:
  /// The entries of one of the host's processors.
  absl::StatusOr<IndexReader> entriesOf(const Processor<K, V>& processor) const {
    detail::TableView view = this->internals().views->view();
    RANGELINE_DETAIL_ASSIGN(const detail::StoredIndex* index,
                            view.table->findIndex(detail::IndexKind::kCustom, processor.name()));
    return detail::Access::make<IndexReader>(std::move(view.stored), index->space);
  }

 private:
  friend struct detail::Access;

  explicit Snapshot(const detail::TypedReads<K, V>& live)
      : Reader<K, V>({live.codec, std::make_shared<detail::FrozenTable>(live.views->view())}) {}
};

}  // namespace rangeline
