#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/compilation.hpp"
#include "rangeline/codec/detail/column.hpp"

namespace rangeline::detail {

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

/// The fields of a value, without its type.
class StoredFields {
 public:
  RANGELINE_DETAIL_LINKAGE StoredFields();
  StoredFields(const StoredFields&) = delete;
  StoredFields& operator=(const StoredFields&) = delete;
  RANGELINE_DETAIL_LINKAGE virtual ~StoredFields();

  const std::vector<FieldSpec>& fields() const { return fields_; }

  /// The kinds of all the value's columns, in order.
  RANGELINE_DETAIL_LINKAGE ColumnKinds kinds() const;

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
  /// Adds a field that lies at `offset` in the value, and has no columns of its own if it is a
  /// struct.
  RANGELINE_DETAIL_LINKAGE void addPlace(const std::string& path, std::size_t offset,
                                         std::size_t size);

  /// Returns the field, to be given its defaults.
  RANGELINE_DETAIL_LINKAGE FieldSpec& addField(const std::string& path, std::string type,
                                               ColumnKinds kinds);

  RANGELINE_DETAIL_LINKAGE static std::string pathOf(const std::string& whole,
                                                     std::string_view member);

 private:
  std::vector<FieldSpec> fields_;
  std::vector<FieldPlace> places_;
  std::size_t columns_ = 0;
};

}  // namespace rangeline::detail

#ifndef RANGELINE_SEPARATE_COMPILATION
// NOLINTNEXTLINE(misc-header-include-cycle): it defines the above
#include "rangeline/codec/detail/stored_fields_definitions.hpp"
#endif
