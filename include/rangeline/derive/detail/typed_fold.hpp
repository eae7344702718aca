#pragma once

#include <absl/status/status.h>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>
#include "rangeline/derive/detail/folds.hpp"
#include "rangeline/index/fold_processor.hpp"
#include "rangeline/mirror/mirror.hpp"

namespace rangeline::detail {

/// A function that changes an `A` in place, given a `T`. `{}` fits a copy or a const reference,
/// through which the change would be lost.
template <class Function, class A, class T>
concept ChangesTotal = std::invocable<const Function&, A&, const T&> &&
                       !requires(const Function& function, const T& given) { function({}, given); };

/// The host's functions of one fold. Those that it has no use for are empty.
template <class V, class A>
struct FoldCode {
  std::function<void(A&, const V&)> add;
  std::function<void(A&, const V&)> subtract = {};
  std::function<void(A&, const A&)> merge = {};
  std::function<absl::Status(const void* key, const V&, std::string&)> encodeGroup = {};
};

template <class V, class A>
class TypedTotals final : public FoldTotals {
 public:
  /// All three must outlive it.
  TypedTotals(const FoldCode<V, A>& code, const ValueCoder<V>& source, ValueCoder<A>& target)
      : code_(&code), source_(&source), target_(&target) {}

  absl::Status load(std::size_t total, const Column* values) override {
    if (total >= totals_.size()) totals_.resize(total + 1);
    A& loaded = totals_[total].value = A{};
    return values == nullptr ? absl::OkStatus() : target_->format().read(values, 0, loaded);
  }

  void add(std::size_t total) override { code_->add(totals_[total].value, *source_->value()); }

  absl::Status addRows(std::size_t total, const Run& rows) override {
    V value{};
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      RANGELINE_DETAIL_TRY(source_->format().read(rows.values(), row, value));
      code_->add(totals_[total].value, value);
    }
    return absl::OkStatus();
  }

  void subtract(std::size_t total) override {
    code_->subtract(totals_[total].value, *source_->previous());
  }

  absl::Status merge(std::size_t total, const Column* values) override {
    A later{};
    RANGELINE_DETAIL_TRY(target_->format().read(values, 0, later));
    code_->merge(totals_[total].value, later);
    return absl::OkStatus();
  }

  void hold(std::size_t total) override {
    target_->holdValue(std::addressof(totals_[total].value));
  }

  absl::Status encodeGroup(bool ofPrevious, std::string& out) const override {
    out.clear();
    const V* value = ofPrevious ? source_->previous() : source_->value();
    return value == nullptr ? absl::OkStatus() : code_->encodeGroup(source_->key(), *value, out);
  }

 private:
  /// A wrapper, since a `std::vector<bool>` gives no references.
  struct Total {
    A value{};
  };

  const FoldCode<V, A>* code_;
  const ValueCoder<V>* source_;
  ValueCoder<A>* target_;
  std::vector<Total> totals_;
};

/// A fold of `V`s into a mirror of `A`s under keys `G`.
template <class V, class G, class A>
class TypedFold final : public FoldDeclaration {
 public:
  static FoldProcessor<V> make(const Mirror<G, A>& target, FoldCode<V, A> code,
                               std::optional<WindowPlan> windows, FieldProjection<V> groupOf = {}) {
    return Access::make<FoldProcessor<V>>(
        std::make_shared<const TypedFold>(target, std::move(code), std::move(windows)),
        std::move(groupOf), 1);
  }

  TypedFold(const Mirror<G, A>& into, FoldCode<V, A> code, std::optional<WindowPlan> windows)
      : definition_(&Access::internals(into)->definition),
        target_(tableOf(into)),
        code_(std::move(code)),
        windows_(std::move(windows)) {}

  const std::shared_ptr<TableWriter>& target() const override { return target_; }
  const IndexIdentity* index() const override { return windows_ ? windows_->index.get() : nullptr; }

  absl::Status describeOn(const TableSpec& source, IndexSpec& spec) const override {
    return describeFold(windows_ ? &*windows_ : nullptr, source, target_->info(), spec);
  }

  std::unique_ptr<RecordCoder> makeTargetCoder() const override {
    return std::make_unique<TypedCoder<G, A>>(*definition_);
  }

  std::unique_ptr<FoldWriter> start(PendingTable& source, PendingTable& into,
                                    FoldMemory& memory) const override {
    return startFold(
        windows_ ? &*windows_ : nullptr, target_->info().name, source, into, memory,
        std::make_unique<TypedTotals<V, A>>(code_, static_cast<ValueCoder<V>&>(source.coder()),
                                            static_cast<ValueCoder<A>&>(into.coder())));
  }

  std::size_t timeBytes() const override { return timeBytesOf(*windows_->rule); }

  KeptFrom keptFrom(const std::string& cutoff,
                    std::shared_ptr<CustomEntries> entries) const override {
    return keptForWindows(*windows_->rule, target_->reader(), cutoff, std::move(entries));
  }

 private:
  const Definition<G, A>* definition_;  ///< `target_` keeps it alive
  std::shared_ptr<TableWriter> target_;
  FoldCode<V, A> code_;
  std::optional<WindowPlan> windows_;
};

}  // namespace rangeline::detail
