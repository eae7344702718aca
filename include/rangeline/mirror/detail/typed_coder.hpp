#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/format.h>
#include <optional>
#include "rangeline/mirror/detail/typed_times.hpp"
#include "rangeline/mirror/detail/value_coder.hpp"
#include "rangeline/query/detail/arguments.hpp"

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "rangeline/codec/detail/show.hpp"
#include "rangeline/engine/boundary.hpp"
#include "rangeline/mirror/detail/definition.hpp"
#include "rangeline/query/detail/query_parts.hpp"

namespace rangeline::detail {

/// The `RecordCoder` of a mirror's key and value types.
template <class K, class V>
class TypedCoder final : public ValueCoder<V> {
  using Input = RecordCoder::Input;
  using ValueCoder<V>::key_;
  using ValueCoder<V>::value_;
  using ValueCoder<V>::previous_;

 public:
  /// `definition` must outlive the coder.
  explicit TypedCoder(const Definition<K, V>& definition) : definition_(&definition) {}
  TypedCoder(const TypedCoder&) = delete;
  TypedCoder& operator=(const TypedCoder&) = delete;
  ~TypedCoder() override = default;

  /// Holds a record, which must last until the next. No `held` value is a delete.
  void hold(const K& key, const V* held) {
    key_ = std::addressof(key);
    value_ = held;
  }

  /// Adds the records to `batch` in order. An error names the record, counting from `firstNumber`.
  absl::Status addAll(std::span<const Record<K, V>> records, BatchBuilder& batch,
                      std::size_t firstNumber = 0) {
    const std::size_t ahead = records.size() > 1 ? batch.lookahead() : 0;
    for (const Record<K, V>& record : records) {
      const auto number = static_cast<std::size_t>(&record - records.data());
      if (ahead > 0 && number + ahead < records.size()) {
        key_ = &records[number + ahead].key;
        batch.expect();
      }
      hold(record.key, pointerTo(record.value));
      const absl::Status status = batch.add(pointerTo(record.origin));
      if (!status.ok()) [[unlikely]]
        return annotate(status, fmt::format("record {} of the batch", firstNumber + number));
    }
    return absl::OkStatus();
  }

  /// Sets `value`, which is empty, to the key's current one in `batch`.
  absl::Status get(const K& key, BatchBuilder& batch, std::optional<V>& value) const {
    std::string encoded;
    RANGELINE_DETAIL_TRY(detail::encodeKey(*definition_->codec->key, key, encoded));
    RANGELINE_DETAIL_ASSIGN(const Column* values, batch.find(encoded));
    return values == nullptr ? absl::OkStatus() : format().read(values, 0, value.emplace());
  }

  /// Adds a write as `Mirror::update` does.
  template <class Change>
  absl::StatusOr<bool> update(const K& key, Change& change, const std::optional<Origin>& origin,
                              BatchBuilder& batch) {
    // `{}` fits a copy or a const reference, and neither `std::optional<V>&` nor `auto&`.
    static_assert(
        !requires { change({}); },
        "update's function must take std::optional<V>&, or its change would be lost");
    std::optional<V> changed;
    hold(key, nullptr);
    return batch.update(pointerTo(origin), [&]() -> bool {
      if (previous_ != nullptr) changed = *previous_;
      const bool writes = change(changed);
      value_ = pointerTo(changed);
      return writes;
    });
  }

  /// Adds a delete as `Mirror::eraseAt` does.
  template <class R>
  absl::Status eraseAt(const K& key, const IndexIdentity& index, const KeyArgument<R>& time,
                       const std::optional<Origin>& origin, BatchBuilder& batch) {
    RANGELINE_DETAIL_ASSIGN(const std::string encoded, encodeTime<R>(index, time));
    hold(key, nullptr);
    return batch.eraseAt(index, encoded, pointerTo(origin));
  }

  /// Takes a row back as `Mirror::retract` does.
  absl::StatusOr<bool> retract(const K& key, const V& row, const IndexIdentity& index,
                               const std::optional<Origin>& origin, BatchBuilder& batch) {
    hold(key, &row);
    return batch.retract(index, pointerTo(origin));
  }

  const ValueFormat<V>& format() const override { return *definition_->codec->value; }

  absl::Status encodeKey(std::string& out) const override {
    return detail::encodeKey(*definition_->codec->key, typedKey(), out);
  }

  absl::Status encodeValue(std::string& out) const override {
    return definition_->codec->value->append(*value_, out);
  }

  absl::Status encode(std::size_t index, Input input, std::string& out) const override {
    const auto& code = definition_->indexes[index];
    const V* from = input == Input::kPreviousProjected ? previous_ : value_;
    out.clear();
    if (from == nullptr) return absl::OkStatus();
    return (input == Input::kId ? code.id : code.projection).encode(key_, *from, out);
  }

  absl::Status decodeKey(std::string_view key) override {
    key_ = &decoded().key;
    return definition_->codec->key->read(key, decoded_->key);
  }

  absl::Status decodeValue(const Column* values, std::size_t row) override {
    value_ = values == nullptr ? nullptr : &decoded().value;
    if (values == nullptr) return absl::OkStatus();
    return definition_->codec->value->read(values, row, decoded_->value);
  }

  absl::Status decodePrevious(const Column* values) override {
    previous_ = values == nullptr ? nullptr : &decoded().previous;
    if (values == nullptr) return absl::OkStatus();
    return definition_->codec->value->read(values, 0, decoded_->previous);
  }

  absl::Status process(std::size_t index, bool isLatest, bool isPurge,
                       const std::shared_ptr<CustomEntries>& entries) const override {
    auto writer = Access::make<IndexWriter>(entries);
    return definition_->indexes[index].processor->process(
        {typedKey(), value_, previous_, isLatest, isPurge}, writer);
  }

  std::string showKey() const override { return show(typedKey()); }

 private:
  struct Decoded {
    K key{};
    V value{};
    V previous{};
  };

  template <class T>
  static const T* pointerTo(const std::optional<T>& optional) {
    return optional ? std::addressof(*optional) : nullptr;
  }

  const K& typedKey() const { return *static_cast<const K*>(key_); }

  /// The objects to decode into. They are made on first use, since most writes decode nothing.
  Decoded& decoded() {
    if (!decoded_) decoded_ = std::make_unique<Decoded>();
    return *decoded_;
  }

  const Definition<K, V>* definition_;

  std::unique_ptr<Decoded> decoded_;
};

}  // namespace rangeline::detail
