#pragma once

#include <absl/status/status.h>
#include <fmt/format.h>
#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>
#include "rangeline/mirror/detail/typed_mirror.hpp"

namespace rangeline::detail {

/// The writes of a `Batch` to one mirror, without its types.
class BatchPart {
 public:
  virtual ~BatchPart() = default;

  virtual Participant participant() = 0;

  /// Adds its writes that are numbered [`begin`, `end`).
  virtual absl::Status fill(BatchBuilder& batch, std::size_t begin, std::size_t end) = 0;
};

/// The writes of a `Batch` to one mirror.
template <class K, class V>
struct TypedBatchPart final : BatchPart {
  /// A write that is no plain record.
  struct Step {
    std::size_t number = 0;  ///< among all the writes
    K key;
    std::function<absl::Status(TypedCoder<K, V>&, const K&, BatchBuilder&)> add;
  };

  explicit TypedBatchPart(std::shared_ptr<const TypedMirror<K, V>> written)
      : mirror(std::move(written)), ownCoder(mirror->definition) {}

  Participant participant() override { return {mirror->table.get(), &ownCoder}; }

  std::size_t size() const { return records.size() + steps.size(); }

  absl::Status fill(BatchBuilder& batch, std::size_t begin, std::size_t end) override {
    auto& typed = static_cast<TypedCoder<K, V>&>(batch.coder());
    for (auto step = std::ranges::lower_bound(steps, begin, {}, &Step::number);; ++step) {
      const std::size_t next = step == steps.end() ? end : std::min(step->number, end);
      const std::size_t first = begin - static_cast<std::size_t>(step - steps.begin());
      RANGELINE_DETAIL_TRY(
          typed.addAll(std::span(records).subspan(first, next - begin), batch, begin));
      if (next == end) return absl::OkStatus();
      if (const absl::Status status = step->add(typed, step->key, batch); !status.ok())
        return annotate(status, fmt::format("record {} of the batch", next));
      begin = next + 1;
    }
  }

  std::shared_ptr<const TypedMirror<K, V>> mirror;
  TypedCoder<K, V> ownCoder;
  std::vector<Record<K, V>> records;
  std::vector<Step> steps;
};

}  // namespace rangeline::detail
