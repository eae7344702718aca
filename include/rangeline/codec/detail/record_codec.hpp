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
    for (std::size_t n = 0; n < block.count; ++n) {
      if (!read(keys.at(block.first + n, room), block.target(first, n)).ok()) return false;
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

/// One stored field of a value. Nested structs are flattened to dotted names, and a value that is
/// no struct is one field with an empty name.
struct FieldSpec {
  std::string name;
  std::string type;
  ColumnKinds kinds;
  std::string fallback;  ///< the encoded default, for rows that are older than the field
  /// Of a declared field: see `appendMemberDefaults`. They are not stored.
  std::vector<std::string> memberDefaults = {};
  /// Of a stored field that took the place of a narrower one: an encoded `Widening`.
  std::string widening = {};

  /// Whether this field equals `other` in name and type.
  bool isSameField(const FieldSpec& other) const {
    return name == other.name && type == other.type && kinds == other.kinds;
  }

  friend bool operator==(const FieldSpec&, const FieldSpec&) = default;
};

/// Where a field lies in the C++ value and among its columns.
struct FieldPlace {
  std::string name;
  std::size_t offset = 0;
  std::size_t size = 0;
  std::size_t firstColumn = 0;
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
class ValueFormat {
 public:
  virtual ~ValueFormat() = default;
  virtual absl::Status append(const V& value, std::string& out) const = 0;
  virtual absl::Status read(const Column* columns, std::size_t row, V& value) const = 0;
  /// Decodes many rows at once. False if the rows must be read one by one, which also finds the one
  /// that has an error.
  virtual bool readBlock(const Column* /*columns*/, const RowBlock& /*block*/, V& /*first*/) const {
    return false;
  }

  const std::vector<FieldSpec>& fields() const { return fields_; }

  /// The kinds of all the value's columns, in order.
  ColumnKinds kinds() const {
    ColumnKinds all;
    for (const FieldSpec& field : fields_)
      all.insert(all.end(), field.kinds.begin(), field.kinds.end());
    return all;
  }

  /// Whether members are stored by name. They are not in a value that has a codec of its own.
  bool storesMembers() const { return !places_.empty(); }

  /// The field at that byte offset and size in a `V`, or null if none is stored by name.
  const FieldPlace* findField(std::size_t offset, std::size_t size) const {
    for (const FieldPlace& place : places_) {
      if (place.offset == offset && place.size == size) return &place;
    }
    return nullptr;
  }

 protected:
  std::vector<FieldSpec> fields_;
  std::vector<FieldPlace> places_;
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
    if (!path.empty()) {
      this->places_.push_back({path, offsetIn(defaults, field), sizeof(T), columns_});
    }
    if constexpr (HasFields<T> && !HostCoded<T, ValueCodec>) {
      forEachField(field, [&](std::string_view name, const auto& member) {
        this->describe(defaults, path + (path.empty() ? "" : ".") + std::string(name), member);
      });
    } else {
      FieldSpec spec{path, typeName<ValueCodec, T>(), columnKindsOf<T>(), encodedDefault(field)};
      appendMemberDefaults<T>(field, spec.memberDefaults);
      columns_ += spec.kinds.size();
      this->fields_.push_back(std::move(spec));
    }
  }

  std::size_t columns_ = 0;
};

template <class V, class C>
class HostValueFormat final : public ValueFormat<V> {
 public:
  explicit HostValueFormat(C codec) : codec_(std::move(codec)) {
    this->fields_.push_back({"", codecName(codec_), {ColumnKind::kBytes}, {}});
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
