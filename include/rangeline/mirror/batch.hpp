#pragma once

#include <absl/status/status.h>

#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "rangeline/mirror/mirror.hpp"

namespace rangeline {

RANGELINE_DETAIL_BEGIN_MODE

/// Records for several mirrors of one store, which commit together or not at all. Used by one
/// thread at a time. It keeps its mirrors open until it commits or is dropped.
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
    partFor(detail::Access::internals(mirror)).records.push_back(std::move(record));
    return *this;
  }

  /// Writes all the records, or returns the first error made in adding them. On success the batch
  /// is empty again; otherwise it is unchanged. Once a reader has seen it in one mirror, later
  /// reads see it in all.
  absl::Status commit() {
    RANGELINE_DETAIL_TRY(firstError_);
    RANGELINE_DETAIL_TRY(detail::commitTogether(parts_));
    parts_.clear();
    return absl::OkStatus();
  }

 private:
  template <class K, class V>
  Batch& write(const Mirror<K, V>& mirror, const detail::KeyArgument<K>& key,
               std::optional<V> value) {
    const absl::StatusOr<const K*> exact = detail::writableKey<K>(key);
    if (exact.ok()) return add(mirror, {**exact, std::move(value)});
    firstError_.Update(detail::annotate(exact.status(), "mirror " + detail::quote(mirror.name())));
    return *this;
  }

  /// The records for one mirror.
  template <class K, class V>
  struct Part final : detail::BatchPart {
    explicit Part(std::shared_ptr<const detail::TypedMirror<K, V>> target)
        : mirror(std::move(target)), typedCoder(mirror->definition) {}

    detail::TableWriter& table() const override { return *mirror->table; }
    detail::RecordCoder& coder() override { return typedCoder; }
    absl::Status fill(detail::BatchBuilder& batch) override {
      return typedCoder.addAll(records, batch);
    }

    std::shared_ptr<const detail::TypedMirror<K, V>> mirror;
    detail::TypedCoder<K, V> typedCoder;
    std::vector<Record<K, V>> records;
  };

  template <class K, class V>
  Part<K, V>& partFor(const std::shared_ptr<const detail::TypedMirror<K, V>>& mirror) {
    for (const std::unique_ptr<detail::BatchPart>& part : parts_) {
      if (&part->table() == mirror->table.get()) return static_cast<Part<K, V>&>(*part);
    }
    return static_cast<Part<K, V>&>(*parts_.emplace_back(std::make_unique<Part<K, V>>(mirror)));
  }

  std::vector<std::unique_ptr<detail::BatchPart>> parts_;
  absl::Status firstError_;
};

RANGELINE_DETAIL_END_MODE

}  // namespace rangeline
