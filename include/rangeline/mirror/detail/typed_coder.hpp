#pragma once

#include <absl/status/status.h>
#include <fmt/format.h>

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
class TypedCoder final : public RecordCoder {
 public:
  /// `definition` must outlive the coder.
  explicit TypedCoder(const Definition<K, V>& definition) : definition_(&definition) {}
  TypedCoder(const TypedCoder&) = delete;
  TypedCoder& operator=(const TypedCoder&) = delete;
  ~TypedCoder() override = default;

  /// Holds a record, which must last until the next. No `value` is a delete.
  void hold(const K& key, const V* value) {
    key_ = &key;
    value_ = value;
  }

  /// Adds the records to `batch` in order. An error names the record.
  absl::Status addAll(std::span<const Record<K, V>> records, BatchBuilder& batch) {
    for (const Record<K, V>& record : records) {
      hold(record.key, record.value ? &*record.value : nullptr);
      const absl::Status status = batch.add(record.origin ? &*record.origin : nullptr);
      if (!status.ok()) [[unlikely]]
        return annotate(status, fmt::format("record {} of the batch", &record - records.data()));
    }
    return absl::OkStatus();
  }

  bool hasValue() const override { return value_ != nullptr; }

  absl::Status encodeKey(std::string& out) const override {
    return detail::encodeKey(*definition_->codec->key, *key_, out);
  }

  absl::Status encodeValue(std::string& out) const override {
    return definition_->codec->value->append(*value_, out);
  }

  absl::Status encode(std::size_t index, Input input, std::string& out) const override {
    const auto& code = definition_->indexes[index];
    const V* value = input == Input::kPreviousSource ? previous_ : value_;
    out.clear();
    if (value == nullptr) return absl::OkStatus();
    return (input == Input::kId ? code.id : code.source).encode(*value, out);
  }

  absl::Status decodeKey(std::string_view key) override {
    hold(decoded().key, nullptr);
    return definition_->codec->key->read(key, decoded_->key);
  }

  absl::Status decodeValue(const Column* values, std::size_t row) override {
    value_ = &decoded().value;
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
        {*key_, value_, previous_, isLatest, isPurge}, writer);
  }

  std::string showKey() const override { return show(*key_); }

 private:
  struct Decoded {
    K key{};
    V value{};
    V previous{};
  };

  /// The objects to decode into. They are made on first use, since most writes decode nothing.
  Decoded& decoded() {
    if (!decoded_) decoded_ = std::make_unique<Decoded>();
    return *decoded_;
  }

  const Definition<K, V>* definition_;
  const K* key_ = nullptr;
  const V* value_ = nullptr;
  const V* previous_ = nullptr;
  std::unique_ptr<Decoded> decoded_;
};

}  // namespace rangeline::detail
