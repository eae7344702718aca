#pragma once

#include <absl/status/status.h>
#include <concepts>
#include <cstddef>
#include <vector>
#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/mirror/detail/typed_batch_part.hpp"

#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "rangeline/mirror/mirror.hpp"

namespace rangeline {

RANGELINE_DETAIL_BEGIN_MODE

/// Writes to several mirrors of one store, which take effect in the order of the calls, and
/// commit together or not at all. Used by one thread at a time.
/// It keeps its mirrors open until it commits or is dropped.
///
///     Batch batch;
///     batch.put(orders, 17, order).erase(carts, "u1");
///     absl::Status status = batch.commit();
class Batch {
 public:
  /// Adds a write of one key, as in `Mirror::put`.
  template <class K, class V>
  Batch& put(const Mirror<K, V>& mirror, const std::type_identity_t<detail::KeyArgument<K>>& key,
             std::type_identity_t<V> value) {
    return write<K, V>(mirror, key, std::move(value));
  }

  /// Adds a delete of one key, as in `Mirror::erase`.
  template <class K, class V>
  Batch& erase(const Mirror<K, V>& mirror,
               const std::type_identity_t<detail::KeyArgument<K>>& key) {
    return write<K, V>(mirror, key, std::nullopt);
  }

  /// Adds a record, as in `Mirror::apply`. Each mirror has its own position.
  template <class K, class V>
  Batch& add(const Mirror<K, V>& mirror, std::type_identity_t<Record<K, V>> record) {
    return append(mirror, [&](Part<K, V>& part) { part.records.push_back(std::move(record)); });
  }

  /// Adds a `Mirror::update`. `change` is called within `commit`, and sees the batch's earlier
  /// writes. If it returns false, that skips this write alone; to give up all, use `transact`.
  template <class K, class V, std::predicate<std::optional<V>&> Change>
  Batch& update(const Mirror<K, V>& mirror, const std::type_identity_t<detail::KeyArgument<K>>& key,
                Change change, std::optional<Origin> origin = {}) {
    return addStep(mirror, key,
                   [kept = std::make_shared<Change>(std::move(change)), origin = std::move(origin)](
                       Coder<K, V>& coder, const K& exact, detail::BatchBuilder& batch) {
                     return coder.update(exact, *kept, origin, batch).status();
                   });
  }

  /// Adds a delete at a time, as in `Mirror::eraseAt`.
  template <class K, class V, class R>
  Batch& eraseAt(const Mirror<K, V>& mirror,
                 const std::type_identity_t<detail::KeyArgument<K>>& key,
                 const RangeIndexRef<V, R>& index,
                 const std::type_identity_t<detail::KeyArgument<R>>& time,
                 std::optional<Origin> origin = {}) {
    return addStep(mirror, key,
                   [identity = detail::identityOf(index), time, origin = std::move(origin)](
                       Coder<K, V>& coder, const K& exact, detail::BatchBuilder& batch) {
                     return coder.template eraseAt<R>(exact, *identity, time, origin, batch);
                   });
  }

  /// Adds a `Mirror::retract`, which may take back a row of this batch. If no row is equal, it does
  /// nothing.
  template <class K, class V, class R>
  Batch& retract(const Mirror<K, V>& mirror,
                 const std::type_identity_t<detail::KeyArgument<K>>& key,
                 std::type_identity_t<V> value, const RangeIndexRef<V, R>& index,
                 std::optional<Origin> origin = {}) {
    return addStep(mirror, key,
                   [value = std::move(value), identity = detail::identityOf(index),
                    origin = std::move(origin)](Coder<K, V>& coder, const K& exact,
                                                detail::BatchBuilder& batch) {
                     return coder.retract(exact, value, *identity, origin, batch).status();
                   });
  }

  /// Writes all the records, or returns the first error made in adding them. On success the batch
  /// is empty again; otherwise it is unchanged. Once a reader has seen it in one mirror, later
  /// reads see it in all.
  RANGELINE_DETAIL_LINKAGE absl::Status commit();

 private:
  template <class K, class V>
  using Coder = detail::TypedCoder<K, V>;
  template <class K, class V>
  using Part = detail::TypedBatchPart<K, V>;

  /// Writes to one mirror that were added one after another.
  struct Stretch {
    std::size_t part = 0;
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  /// The key to write, or null if it is none, which fails the commit.
  template <class K, class V>
  const K* checkKey(const Mirror<K, V>& mirror, const detail::KeyArgument<K>& key) {
    const absl::StatusOr<const K*> exact = detail::writableKey<K>(key);
    if (exact.ok()) return *exact;
    firstError_.Update(detail::annotate(exact.status(), "mirror " + detail::quote(mirror.name())));
    return nullptr;
  }

  template <class K, class V>
  Batch& write(const Mirror<K, V>& mirror, const detail::KeyArgument<K>& key,
               std::optional<V> value) {
    const K* exact = checkKey(mirror, key);
    return exact == nullptr ? *this : add(mirror, {*exact, std::move(value)});
  }

  template <class K, class V, class Add>
  Batch& addStep(const Mirror<K, V>& mirror, const detail::KeyArgument<K>& key, Add step) {
    const K* exact = checkKey(mirror, key);
    if (exact == nullptr) return *this;
    return append(mirror, [&](Part<K, V>& part) {
      part.steps.push_back({part.size(), *exact, std::move(step)});
    });
  }

  /// Has `addTo` add one write to the mirror's part, after all the writes so far.
  template <class K, class V>
  Batch& append(const Mirror<K, V>& mirror, auto addTo) {
    const auto& typed = detail::Access::internals(mirror);

    std::size_t number = 0;
    while (number < parts_.size() && parts_[number]->participant().table != typed->table.get())
      ++number;
    if (number == parts_.size()) parts_.push_back(std::make_unique<Part<K, V>>(typed));
    auto& part = static_cast<Part<K, V>&>(*parts_[number]);
    if (stretches_.empty() || stretches_.back().part != number)
      stretches_.push_back({number, part.size(), part.size()});
    addTo(part);
    ++stretches_.back().end;
    return *this;
  }

  std::vector<std::unique_ptr<detail::BatchPart>> parts_;
  std::vector<Stretch> stretches_;  ///< in the order of the calls
  absl::Status firstError_;
};

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/mirror/detail/batch_definitions.hpp"
#endif
