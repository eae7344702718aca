#pragma once

#include <string>
#include <utility>

#include "rangeline/base/detail/access.hpp"
#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/base/progress_report.hpp"
#include "rangeline/engine/boundary.hpp"

namespace rangeline {

/// Declares the schema changes that `Mirror::open` will not guess. An immutable value: pass it to
/// `open`, which makes all the changes or, after an error or a crash, none. A fold's target may
/// then be partly filled, until the migration runs again.
///
///     Migration().renameField("cost", "amount").fillFromHistory("by_amount", "by_time")
///
/// A declaration that has nothing left to do is ignored, so it can stay in the code.
class [[nodiscard]] Migration {
 public:
  /// Renames a stored field. A nested field is named `outer.inner`. Naming a struct covers all its
  /// fields.
  RANGELINE_DETAIL_LINKAGE Migration renameField(const std::string& from,
                                                 const std::string& to) const;

  /// Discards the stored values of a field that the program lacks. Otherwise they lie dormant, for
  /// the next program that has the field. Needed too when another field is added at the same time,
  /// which might be a rename.
  RANGELINE_DETAIL_LINKAGE Migration removeField(const std::string& name) const;

  /// Deletes a stored index whose processor is left out or has changed. A fold has its target's
  /// name, here and below. Dropping one leaves the target its rows, and filling one makes them
  /// again, but for the windows that start below the cutoff, which it keeps.
  RANGELINE_DETAIL_LINKAGE Migration dropIndex(const std::string& index) const;

  /// Deletes the changelog, when no `Changelog` is passed.
  RANGELINE_DETAIL_LINKAGE Migration dropChangelog() const;

  /// Fills a new index, or the target of `groupInto`, with each key's current value.
  RANGELINE_DETAIL_LINKAGE Migration fillFromLatest(const std::string& index) const;

  /// Fills a new range index or custom processor with the rows of the stored range index `source`,
  /// which may be one that this migration drops. For the target of `foldInto`, `source` is the
  /// index that it folds.
  RANGELINE_DETAIL_LINKAGE Migration fillFromHistory(const std::string& index,
                                                     const std::string& source) const;

  /// Reports the rows read for each index that is being filled.
  RANGELINE_DETAIL_LINKAGE Migration withProgress(ProgressCallback onProgress) const;

 private:
  friend struct detail::Access;
  using Plan = detail::MigrationPlan;

  const Plan& internals() const { return plan_; }

  template <class Change>
  Migration with(Change change) const {
    Migration changed = *this;
    change(changed.plan_);
    return changed;
  }

  Plan plan_;
};

}  // namespace rangeline

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/mirror/detail/migration_definitions.hpp"
#endif
