#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/arrow/detail/buffer.hpp"
#include "rangeline/arrow/detail/owned.hpp"
#include "rangeline/arrow/detail/scalar_type.hpp"
#include "rangeline/base/detail/utf8.hpp"
#include "rangeline/codec/detail/block_decoding.hpp"
#include "rangeline/rows/run.hpp"
#include "rangeline/tabular/detail/stored_type.hpp"

namespace rangeline::detail::columnar {

/// Builds the Arrow arrays of one scalar, list or struct, a batch at a time.
///
/// An `append` that returns false has met a value that does not fit, or damaged bytes. The builder
/// is then of no more use, but for `misfit`.
class ArrayBuilder {
  using Form = ScalarType::Form;
  using StoredType = tabular::StoredType;

 public:
  /// `InvalidArgument` for a type that holds itself.
  static absl::StatusOr<ArrayBuilder> of(const StoredType& type, std::string name, bool isNullable,
                                         TimeUnit timeUnit) {
    if (type.form == StoredType::Form::kOptional) {
      RANGELINE_DETAIL_ASSIGN(ArrayBuilder held,
                              of(type.parts.front(), std::move(name), true, timeUnit));
      ++held.optionals_;
      return held;
    }
    if (type.form == StoredType::Form::kEnclosing)
      return invalidArgument("its type holds itself, which no Arrow type can");
    const bool isStruct = type.form == StoredType::Form::kProduct;
    ArrayBuilder builder(isStruct             ? Shape::kStruct
                         : type.parts.empty() ? Shape::kScalar
                                              : Shape::kList,
                         {type.scalar, timeUnit}, std::move(name), isNullable);
    for (const StoredType& part : type.parts) {
      std::string label = !isStruct            ? "item"
                          : part.label.empty() ? std::to_string(builder.children_.size())
                                               : part.label;
      RANGELINE_DETAIL_ASSIGN(ArrayBuilder child,
                              of(part, std::move(label), isStruct && isNullable, timeUnit));
      builder.children_.push_back(std::move(child));
    }
    return builder;
  }

  /// The struct of a table's columns. Append to each of `children()`, and then call `countRows`.
  static ArrayBuilder ofColumns(std::vector<ArrayBuilder> columns) {
    ArrayBuilder table(Shape::kStruct, {{}, {}}, "", false);
    table.children_ = std::move(columns);
    return table;
  }

  std::vector<ArrayBuilder>& children() { return children_; }
  void countRows(std::size_t rows) { length_ += rows; }
  std::size_t length() const { return length_; }

  /// The type that a value did not fit, or null if the bytes were damaged instead.
  const ScalarType* misfit() const {
    for (const ArrayBuilder& child : children_) {
      if (const ScalarType* type = child.misfit()) return type;
    }
    return hasMisfit_ ? &type_ : nullptr;
  }

  /// Appends the rows of `run`, whose cells start at `cells`. `presence` is null unless they lie in
  /// an optional. Returns how many it appended before one that failed.
  std::size_t appendRun(const Run& run, const Column* cells, const Column* presence) {
    const std::size_t count = run.size();
    if (shape_ == Shape::kScalar) {
      // The cells of an unset optional are zeros, which these forms take as they are.
      const Form form = type_.form();
      const bool isNumber = form == Form::kInteger || form == Form::kReal;
      const bool isBytes = form == Form::kText || form == Form::kBinary;
      if (isNumber || isBytes || form == Form::kTime) {
        const std::size_t done = isNumber  ? putNumbers(run, *cells)
                                 : isBytes ? putStrings(run, *cells)
                                           : putTimes(run, cells, presence);
        hasMisfit_ = done < count;
        if (presence == nullptr) endValues(count, true);
        for (std::size_t n = 0; presence != nullptr && n < count; ++n)
          endValues(1, presence->word(run.row(n)) != 0);
        return done;
      }
    }
    for (std::size_t n = 0; n < count; ++n) {
      ColumnCells in(cells, run.row(n));
      if (!appendCells(in, presence == nullptr || presence->word(run.row(n)) != 0)) return n;
    }
    return count;
  }

  /// Reads a part of a key, and appends it `count` times. With no `in` it appends nulls.
  bool appendKeyPart(ByteReader* in, std::size_t count) {
    const Scalar& scalar = type_.scalar();
    if (scalar.hasOrdinal()) {
      return appendFixed(in ? Cells::ofOrdinal(scalar, readOrdinal(scalar, *in)) : Cells(),
                         in != nullptr, count);
    }
    keyBytes_.clear();
    if (in != nullptr) readKeyBytes(scalar, *in, keyBytes_);
    return appendString(keyBytes_, in != nullptr, count);
  }

  void exportType(ArrowSchema& out) const {
    auto owned = std::make_unique<OwnedSchema>(children_.size());
    owned->format = shape_ == Shape::kScalar ? type_.format()
                    : shape_ == Shape::kList ? "+l"
                                             : "+s";
    owned->name = name_;
    for (std::size_t n = 0; n < children_.size(); ++n) children_[n].exportType(owned->children[n]);
    out = {.format = owned->format.c_str(),
           .name = owned->name.c_str(),
           .metadata = nullptr,
           .flags = isNullable_ ? ARROW_FLAG_NULLABLE : 0,
           .n_children = owned->children.count(),
           .children = owned->children.pointers(),
           .dictionary = nullptr,
           .release = releaseOwned<OwnedSchema>,
           .private_data = owned.release()};
  }

  /// Hands over the values so far, and starts the next batch.
  void exportValues(ArrowArray& out) {
    auto owned = std::make_unique<OwnedArray>(children_.size());
    Buffer::Bytes validity = validity_.release();
    owned->add(nulls_ > 0 ? std::move(validity) : nullptr);
    if (hasOffsets()) {
      extendOffsets(0);
      owned->add(offsets_.release());
    }
    if (shape_ == Shape::kScalar) owned->add(values_.release());
    for (std::size_t n = 0; n < children_.size(); ++n)
      children_[n].exportValues(owned->children[n]);
    out = {.length = static_cast<std::int64_t>(std::exchange(length_, 0)),
           .null_count = static_cast<std::int64_t>(std::exchange(nulls_, 0)),
           .offset = 0,
           .n_buffers = static_cast<std::int64_t>(owned->pointers.size()),
           .n_children = owned->children.count(),
           .buffers = owned->pointers.data(),
           .children = owned->children.pointers(),
           .dictionary = nullptr,
           .release = releaseOwned<OwnedArray>,
           .private_data = owned.release()};
  }

 private:
  enum class Shape : std::uint8_t { kScalar, kList, kStruct };

  ArrayBuilder(Shape shape, ScalarType type, std::string name, bool isNullable)
      : shape_(shape), type_(std::move(type)), name_(std::move(name)), isNullable_(isNullable) {}

  bool hasOffsets() const {
    return shape_ == Shape::kList || (shape_ == Shape::kScalar && !type_.scalar().hasOrdinal());
  }

  /// Adds room for where `count` more values end. The first offset, 0, precedes them all.
  std::int32_t* extendOffsets(std::size_t count) {
    if (offsets_.size() == 0) *offsets_.extend<std::int32_t>(1) = 0;
    return offsets_.extend<std::int32_t>(count);
  }

  /// Counts values whose data has been put.
  void endValues(std::size_t count, bool isSet) {
    for (std::size_t n = 0; isNullable_ && n < count; ++n) validity_.appendBit(length_ + n, isSet);
    length_ += count;
    nulls_ += isSet ? 0 : count;
  }

  // One value at a time.

  /// Appends a scalar or list from `ColumnCells` or `EncodedCells`, or reads past it and appends a
  /// null.
  template <class In>
  bool appendCells(In& in, bool isSet) {
    if (!hasOffsets()) return appendFixed(Cells::read(type_.scalar(), in), isSet, 1);
    const std::string_view bytes = in.nextBytes();
    if (shape_ == Shape::kScalar) return appendString(isSet ? bytes : "", isSet, 1);
    ArrayBuilder& items = children_.front();
    for (ByteReader itemBytes(isSet ? bytes : ""); !itemBytes.rest().empty();) {
      if (!items.appendItem(itemBytes, true) || !itemBytes.ok()) return false;
    }
    *extendOffsets(1) = static_cast<std::int32_t>(items.length_);
    endValues(1, isSet);
    return true;
  }

  /// Appends an item of a container. An unset optional is followed by the cells of a blank value.
  bool appendItem(ByteReader& bytes, bool isSet) {
    EncodedCells in(bytes);
    for (std::size_t n = 0; n < optionals_; ++n) isSet &= in.nextUnsigned() != 0;
    if (shape_ != Shape::kStruct) return appendCells(in, isSet);
    endValues(1, isSet);
    return std::all_of(children_.begin(), children_.end(),
                       [&](ArrayBuilder& part) { return part.appendItem(bytes, isSet); });
  }

  bool appendFixed(Cells cells, bool isSet, std::size_t count) {
    if (type_.form() == Form::kBool) {
      for (std::size_t n = 0; n < count; ++n) values_.appendBit(length_ + n, cells.first != 0);
    } else {
      const std::size_t bytes = count * type_.width();
      char* const out = values_.extend<char>(bytes);
      hasMisfit_ = !type_.convert(cells, out) && isSet;
      repeat(out, type_.width(), bytes);
    }
    endValues(count, isSet);
    return !hasMisfit_;
  }

  bool appendString(std::string_view bytes, bool isSet, std::size_t count) {
    hasMisfit_ = type_.form() == Form::kText && !isUtf8(bytes);
    std::int32_t* const ends = extendOffsets(count);
    for (std::size_t n = 0, end = values_.size(); n < count; ++n)
      ends[n] = static_cast<std::int32_t>(end += bytes.size());
    char* const out = values_.extend<char>(count * bytes.size());
    putBytes(out, bytes);
    repeat(out, bytes.size(), count * bytes.size());
    endValues(count, isSet);
    return !hasMisfit_;
  }

  /// Fills `total` bytes with copies of their first `filled`.
  static void repeat(char* bytes, std::size_t filled, std::size_t total) {
    for (; filled < total; filled *= 2)
      std::memcpy(bytes + filled, bytes, std::min(filled, total - filled));
  }

  // A column at a time. These put the data of a run, and return how many of its rows fit.

  std::size_t putNumbers(const Run& run, const Column& column) {
    const std::size_t width = type_.width();
    if (type_.form() == Form::kReal)
      return width == 8 ? putAs<double>(run, column) : putAs<float>(run, column);
    if (width >= 4)
      return width == 8 ? putAs<std::uint64_t>(run, column) : putAs<std::uint32_t>(run, column);
    return width == 2 ? putAs<std::uint16_t>(run, column) : putAs<std::uint8_t>(run, column);
  }

  template <class T>
  std::size_t putAs(const Run& run, const Column& column) {
    constexpr std::ptrdiff_t kStride = sizeof(T);
    T* const out = values_.extend<T>(run.size());
    readNumbers(column, {run.begin, run.size(), run.backward ? -kStride : kStride},
                out[run.backward ? run.size() - 1 : 0]);
    return run.size();
  }

  std::size_t putTimes(const Run run, const Column* cells, const Column* presence) {
    const Column seconds = cells[0];
    const Column fractions = cells[1];
    const TimeUnit unit = type_.timeUnit();
    std::int64_t* const out = values_.extend<std::int64_t>(run.size());
    for (std::size_t n = 0; n < run.size(); ++n) {
      const std::size_t row = run.row(n);
      if (countTime({seconds.word(row), fractions.word(row)}, unit, out[n])) continue;
      if (presence == nullptr || presence->word(row) != 0) return n;
      out[n] = 0;
    }
    return run.size();
  }

  std::size_t putStrings(const Run run, const Column column) {
    const std::size_t start = values_.size();
    std::int32_t* const ends = extendOffsets(run.size());
    std::size_t end = start;
    for (std::size_t n = 0; n < run.size(); ++n)
      ends[n] = static_cast<std::int32_t>(end += column.bytes(run.row(n)).size());
    char* const first = values_.extend<char>(end - start);
    char* out = first;
    for (std::size_t n = 0; n < run.size(); ++n) out = putBytes(out, column.bytes(run.row(n)));
    if (type_.form() != Form::kText || isAscii({first, end - start})) return run.size();
    std::size_t valid = 0;
    while (valid < run.size() && isUtf8(column.bytes(run.row(valid)))) ++valid;
    return valid;
  }

  Shape shape_;
  ScalarType type_;  ///< of use only for a scalar
  std::string name_;
  bool isNullable_;
  bool hasMisfit_ = false;
  std::size_t optionals_ = 0;  ///< how many flags precede the value, as an item of a container
  std::vector<ArrayBuilder> children_;
  std::size_t length_ = 0;
  std::size_t nulls_ = 0;
  Buffer validity_;
  Buffer offsets_;
  Buffer values_;
  std::string keyBytes_;
};

}  // namespace rangeline::detail::columnar
