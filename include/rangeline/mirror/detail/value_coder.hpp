#pragma once

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/engine/boundary/table_writer.hpp"

namespace rangeline::detail {

/// The part of a `TypedCoder` that needs no key type, as a fold sees it.
template <class V>
class ValueCoder : public RecordCoder {
 public:
  /// The record's key, for a projection that was checked to take its type.
  const void* key() const { return key_; }

  /// The record's value, or null for a delete.
  const V* value() const { return value_; }
  /// The value that `decodePrevious` last gave the key, or null.
  const V* previous() const { return previous_; }

  /// Gives the record a value, which must last until the next.
  void holdValue(const V* held) { value_ = held; }

  virtual const ValueFormat<V>& format() const = 0;

  bool hasValue() const final { return value_ != nullptr; }

 protected:
  const void* key_ = nullptr;
  const V* value_ = nullptr;
  const V* previous_ = nullptr;
};

}  // namespace rangeline::detail
