#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/codec/detail/value_encoding.hpp"
#include "rangeline/sql/detail/scalar.hpp"
#include "rangeline/tabular/detail/stored_type.hpp"

namespace rangeline::detail::sql {

using tabular::StoredType;

/// Shows a stored container as JSON, which SQLite's `json_each` and `->>` can take apart.
class JsonWriter {
 public:
  /// The JSON text of `bytes`, which is the cell of a container or array of type `list`.
  static absl::StatusOr<SqlValue> show(const StoredType& list, std::string_view bytes) {
    JsonWriter writer;
    if (!writer.writeItems(list, bytes)) return damaged("a stored container");
    return SqlValue::ofText(std::move(writer.out_));
  }

 private:
  using Form = StoredType::Form;

  bool writeItems(const StoredType& list, std::string_view bytes) {
    if (++depth_ > kMaxContainerDepth) return false;
    ByteReader in(bytes);
    out_ += '[';
    for (bool isFirst = true; !in.rest().empty(); isFirst = false) {
      if (!isFirst) out_ += ',';
      write(list.parts.front(), in);
    }
    out_ += ']';
    --depth_;
    return in.ok();
  }

  void write(const StoredType& type, ByteReader& in) {
    EncodedCells cells(in);
    if (type.form == Form::kScalar) {
      writeScalar(readValuePart(type.scalar, cells));
    } else if (type.form == Form::kProduct) {
      writeProduct(type, in);
    } else if (type.form == Form::kOptional) {
      // An unset optional is followed by the cells of a blank value.
      const bool isSet = cells.nextUnsigned() != 0;
      const std::size_t start = out_.size();
      write(type.parts.front(), in);
      if (!isSet) out_.erase(start).append("null");
    } else if (type.form == Form::kEnclosing) {
      writeEnclosing(type.count, in);
    } else if (!writeItems(type, cells.nextBytes())) {
      in.fail();
    }
  }

  void writeProduct(const StoredType& product, ByteReader& in) {
    const bool isStruct = product.isStruct();
    if (isStruct) structs_.push_back(&product);
    out_ += isStruct ? '{' : '[';
    for (const StoredType& part : product.parts) {
      if (isStruct) {
        writeString(part.label);
        out_ += ':';
      }
      write(part, in);
      out_ += ',';
    }
    out_.back() = isStruct ? '}' : ']';
    if (isStruct) structs_.pop_back();
  }

  void writeEnclosing(std::size_t outward, ByteReader& in) {
    if (outward == 0 || outward > structs_.size()) return in.fail();
    const std::vector<const StoredType*> all = structs_;
    structs_.resize(all.size() - outward);
    write(*all[structs_.size()], in);
    structs_ = all;
  }

  void writeScalar(const SqlValue& value) {
    if (value.type == SQLITE_NULL) {
      out_ += "null";
    } else if (value.type == SQLITE_INTEGER) {
      out_ += fmt::to_string(value.integer);
    } else if (value.type == SQLITE_TEXT) {
      writeString(value.bytes);
    } else if (value.type == SQLITE_BLOB) {
      writeString(absl::BytesToHexString(value.bytes));
    } else if (std::isinf(value.real)) {
      out_ += value.real < 0 ? "-9e999" : "9e999";
    } else {
      // Without a point or an exponent, SQLite would read an integer.
      const std::string digits = fmt::to_string(value.real);
      out_ += digits.find_first_of(".e") == digits.npos ? digits + ".0" : digits;
    }
  }

  void writeString(std::string_view text) {
    out_ += '"';
    for (const char character : text) {
      if (static_cast<unsigned char>(character) < 0x20) {
        out_ += fmt::format("\\u{:04x}", int{character});
        continue;
      }
      if (character == '"' || character == '\\') out_ += '\\';
      out_ += character;
    }
    out_ += '"';
  }

  std::string out_;
  std::vector<const StoredType*> structs_;  ///< the structs being written, outermost first
  int depth_ = 0;
};

}  // namespace rangeline::detail::sql
