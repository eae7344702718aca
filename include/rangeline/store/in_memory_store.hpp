#pragma once

#include <memory>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline {

/// A `Store` whose contents last until it is closed or dropped. Snapshots share all that has not
/// changed between them. `sync` and `compact` have nothing to do, and `approximateBytes` visits
/// each entry.
class InMemoryStore : public Store {
 public:
  /// A new, empty store.
  static RANGELINE_DETAIL_LINKAGE std::shared_ptr<InMemoryStore> create();

 protected:
  InMemoryStore() = default;
};

}  // namespace rangeline

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/store/detail/memory_definitions.hpp"
#endif
