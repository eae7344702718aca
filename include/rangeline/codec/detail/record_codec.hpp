#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "rangeline/codec/detail/block_decoding.hpp"
#include "rangeline/codec/detail/key_column.hpp"
#include "rangeline/codec/detail/member_defaults.hpp"
#include "rangeline/codec/detail/stored_fields.hpp"
#include "rangeline/codec/key_codec.hpp"
#include "rangeline/codec/value_codec.hpp"

// The codecs of one mirror, chosen when it opens. They are virtual so that there is one
// `Mirror<K, V>` type whatever the codecs, and so that a type which is given its own codec needs no
// default one.

namespace rangeline::detail {

/// Encodes and decodes the keys of one mirror.
template <class K>
class KeyFormat {
 public:
  virtual ~KeyFormat() = default;
  virtual std::string typeName() const = 0;
  /// Appends `key`, or only its first `parts` parts, as `appendKey` does.
  virtual absl::Status append(const K& key, std::string& out, std::size_t parts) const = 0;
  virtual absl::Status read(std::string_view bytes, K& key) const = 0;

  /// Decodes the keys of many rows at once. False as `ValueFormat::readBlock` is.
  virtual bool readBlock(const KeyColumn& /*keys*/, const RowBlock& /*block*/, K& /*first*/) const {
    return false;
  }
};

template <class K>
class DefaultKeyFormat final : public KeyFormat<K> {
 public:
  std::string typeName() const override { return detail::typeName<KeyCodec, K>(); }
  absl::Status append(const K& key, std::string& out, std::size_t parts) const override {
    return appendKey(key, out, parts);
  }
  absl::Status read(std::string_view bytes, K& key) const override {
    ByteReader in(bytes);
    RANGELINE_DETAIL_TRY(readKey(in, key));
    return in.finished() ? absl::OkStatus() : damaged("a stored key");
  }

  [[gnu::flatten]] bool readBlock(const KeyColumn& keys, const RowBlock& block,
                                  K& first) const override {
    if constexpr (Integer<K> && !HostCoded<K, KeyCodec>) {
      if (keys.numberBytes == sizeof(K)) {
        Column numbers = keys.cells;
        if (std::is_signed_v<K>) numbers.base += kTopBit<K>;
        readNumbers(numbers, block, first);
        return true;
      }
    }
    KeyBytes room;
    const KeyColumn column = keys;  // Copies stay in registers while the keys are written.
    const RowBlock rows = block;
    for (std::size_t n = 0; n < rows.count; ++n) {
      if (!read(column.at(rows.first + n, room), rows.target(first, n)).ok()) return false;
    }
    return true;
  }
};

template <class K, class C>
class HostKeyFormat final : public KeyFormat<K> {
 public:
  explicit HostKeyFormat(C codec) : codec_(std::move(codec)) {}
  std::string typeName() const override { return codecName(codec_); }
  absl::Status append(const K& key, std::string& out, std::size_t parts) const override {
    if (parts != kWhole) return invalidArgument("a key with its own codec has no prefixes");
    return appendHostKey(codec_, key, out);
  }
  absl::Status read(std::string_view bytes, K& key) const override {
    ByteReader in(bytes);
    RANGELINE_DETAIL_TRY(readHostKey(codec_, in, key));
    return in.finished() ? absl::OkStatus() : damaged("a stored key");
  }

 private:
  C codec_;
};

/// How far into `whole` its `part` lies.
template <class T, class Part>
std::size_t offsetIn(const T& whole, const Part& part) {
  return static_cast<std::size_t>(reinterpret_cast<const char*>(std::addressof(part)) -
                                  reinterpret_cast<const char*>(std::addressof(whole)));
}

template <class V, class Member>
std::size_t offsetOfMember(Member member) {
  const V probe{};
  return offsetIn(probe, probe.*member);
}

/// Encodes and decodes the values of one mirror, and lists their fields.
template <class V>
class ValueFormat : public StoredFields {
 public:
  virtual absl::Status append(const V& value, std::string& out) const = 0;
  virtual absl::Status read(const Column* columns, std::size_t row, V& value) const = 0;
  /// Decodes many rows at once. False if the rows must be read one by one, which also finds the one
  /// that has an error.
  virtual bool readBlock(const Column* /*columns*/, const RowBlock& /*block*/, V& /*first*/) const {
    return false;
  }
};

template <class V>
class DefaultValueFormat final : public ValueFormat<V> {
 public:
  DefaultValueFormat() {
    const V defaults{};
    describe(defaults, "", defaults);
  }
  absl::Status append(const V& value, std::string& out) const override {
    return appendValue(value, out);
  }
  absl::Status read(const Column* columns, std::size_t row, V& value) const override {
    ColumnCells cells(columns, row);
    return readValue(cells, value);
  }
  bool readBlock([[maybe_unused]] const Column* columns, [[maybe_unused]] const RowBlock& block,
                 [[maybe_unused]] V& first) const override {
    if constexpr (std::is_trivially_destructible_v<V>) {
      return detail::readBlock(columns, block, first).ok();
    } else {
      return false;
    }
  }

 private:
  template <class T>
  void describe(const V& defaults, const std::string& path, const T& field) {
    this->addPlace(path, offsetIn(defaults, field), sizeof(T));
    if constexpr (HasFields<T> && !HostCoded<T, ValueCodec>) {
      forEachField(field, [&](std::string_view name, const auto& member) {
        this->describe(defaults, StoredFields::pathOf(path, name), member);
      });
    } else {
      FieldSpec& spec = this->addField(path, typeName<ValueCodec, T>(), columnKindsOf<T>());
      spec.fallback = encodedDefault(field);
      appendMemberDefaults<T>(field, spec.memberDefaults);
    }
  }
};

template <class V, class C>
class HostValueFormat final : public ValueFormat<V> {
 public:
  explicit HostValueFormat(C codec) : codec_(std::move(codec)) {
    this->addField("", codecName(codec_), {ColumnKind::kBytes});
  }
  absl::Status append(const V& value, std::string& out) const override {
    return appendHostValue(codec_, value, out);
  }
  absl::Status read(const Column* columns, std::size_t row, V& value) const override {
    return readHostValue(codec_, columns->bytes(row), value);
  }

 private:
  C codec_;
};

template <class K, class V>
struct RecordCodec {
  std::shared_ptr<const KeyFormat<K>> key;
  std::unique_ptr<const ValueFormat<V>> value;
};

}  // namespace rangeline::detail
