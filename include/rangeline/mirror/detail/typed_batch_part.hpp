#pragma once

#include <absl/status/status.h>
#include <fmt/format.h>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>
#include "rangeline/mirror/detail/typed_mirror.hpp"

namespace rangeline::detail {

/// The writes of a `Batch` to one mirror.
template <class K, class V>
struct TypedBatchPart final : BatchPart {
  /// A write that is no plain record.
  struct Step {
    std::size_t recordsBefore = 0;
    K key;
    std::function<absl::Status(TypedCoder<K, V>&, const K&, BatchBuilder&)> add;
  };

  explicit TypedBatchPart(std::shared_ptr<const TypedMirror<K, V>> written)
      : mirror(std::move(written)), ownCoder(mirror->definition) {}

  TableWriter& table() const override { return *mirror->table; }
  RecordCoder& coder() override { return ownCoder; }

  absl::Status fill(BatchBuilder& batch) override {
    auto& typed = static_cast<TypedCoder<K, V>&>(batch.coder());
    const std::span<const Record<K, V>> all = records;
    std::size_t added = 0;
    std::size_t stepsDone = 0;
    for (const Step& step : steps) {
      RANGELINE_DETAIL_TRY(
          typed.addAll(all.first(step.recordsBefore).subspan(added), batch, added + stepsDone));
      added = step.recordsBefore;
      if (const absl::Status status = step.add(typed, step.key, batch); !status.ok())
        return annotate(status, fmt::format("record {} of the batch", added + stepsDone));
      ++stepsDone;
    }
    return typed.addAll(all.subspan(added), batch, added + stepsDone);
  }

  std::shared_ptr<const TypedMirror<K, V>> mirror;
  TypedCoder<K, V> ownCoder;
  std::vector<Record<K, V>> records;
  std::vector<Step> steps;
};

}  // namespace rangeline::detail
