#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/base/detail/thread_shares.hpp"

namespace rangeline::detail {

/// The kinds of index. These numbers are stored in the schema.
enum class IndexKind : std::uint8_t { kRange, kSecondary, kCustom, kFold };

inline std::string_view nameOf(IndexKind kind) {
  if (kind == IndexKind::kCustom) return "host processor";
  if (kind == IndexKind::kFold) return "fold";
  return kind == IndexKind::kRange ? "range index" : "secondary index";
}

/// All that a query knows of an index.
struct IndexIdentity {
  IndexKind kind = IndexKind::kRange;
  std::string name;
  std::string type;  ///< of the values that it orders by

  friend bool operator==(const IndexIdentity&, const IndexIdentity&) = default;
};

/// The base of `RangeIndexRef` and `SecondaryIndexRef`.
class IndexRef {
 public:
  /// The name that the index is stored under.
  const std::string& name() const { return identity_->name; }

 protected:
  explicit IndexRef(IndexIdentity identity)
      : identity_(std::make_shared<const IndexIdentity>(std::move(identity))),
        shares_(std::make_shared<const ThreadShares>(identity_)) {}

 private:
  friend struct Access;
  std::shared_ptr<const IndexIdentity> internals() const { return shares_->share(*identity_); }

  std::shared_ptr<const IndexIdentity> identity_;
  std::shared_ptr<const ThreadShares> shares_;
};

inline std::shared_ptr<const IndexIdentity> identityOf(const IndexRef& index) {
  return Access::internals(index);
}

}  // namespace rangeline::detail
