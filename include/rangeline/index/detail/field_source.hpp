#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/engine/boundary.hpp"
#include "rangeline/query/detail/byte_range.hpp"

namespace rangeline::detail {

/// The `V` that a member pointer or a non-generic callable reads.
template <class Source>
struct Subject : Subject<decltype(std::function(std::declval<Source>()))> {};
template <class Result, class V>
struct Subject<std::function<Result(V)>> : std::remove_cvref<V> {};
template <class Member, class V>
struct Subject<Member V::*> : std::type_identity<V> {};

template <class Source>
using SubjectOf = typename Subject<Source>::type;

/// What a source gives, without an optional around it.
template <class Source, class V = SubjectOf<Source>>
using ResultOf = typename WithoutOptional<
    std::remove_cvref_t<std::invoke_result_t<const Source&, const V&>>>::type;

/// The type that an index over `Source` is ordered by.
template <class Source, class V = SubjectOf<Source>>
using IndexedBy = std::conditional_t<std::same_as<ResultOf<Source, V>, std::string_view>,
                                     std::string, ResultOf<Source, V>>;

template <class Source, class V, class R>
concept SourceOf = std::invocable<const Source&, const V&> && std::same_as<IndexedBy<Source, V>, R>;

/// Takes an indexed value from a `V`, and encodes it as a key.
template <class V>
class FieldSource {
 public:
  /// No source.
  FieldSource() = default;

  template <std::invocable<const V&> Source>
  explicit FieldSource(Source source) : type_(typeName<KeyCodec, IndexedBy<Source, V>>()) {
    if constexpr (std::is_member_object_pointer_v<Source>) {
      offset_ = offsetOfMember<V>(source);
      size_ = sizeof(std::invoke_result_t<Source, const V&>);
    }
    encode_ = [source = std::move(source)](const V& value, std::string& out) {
      return appendResult(std::invoke(source, value), out);
    };
  }

  explicit operator bool() const { return !type_.empty(); }

  /// Sets `out`, which is left empty for an unset optional or no source.
  absl::Status encode(const V& value, std::string& out) const {
    out.clear();
    if (!encode_) return absl::OkStatus();
    RANGELINE_DETAIL_TRY(encode_(value, out));
    return checkKeySize(out.size());
  }

  SourceSpec describe(const ValueFormat<V>& format) const {
    const FieldPlace* field = format.findField(offset_, size_);
    return {field == nullptr ? "" : field->name, type_};
  }

  /// Whether it is a member that the field list leaves out. What a host's codec stores is unknown.
  bool isUnstoredMember(const ValueFormat<V>& format) const {
    return size_ != 0 && !format.fields().front().name.empty() &&
           format.findField(offset_, size_) == nullptr;
  }

 private:
  template <class Result>
  static absl::Status appendResult(const Result& result, std::string& out) {
    if constexpr (Optional<Result>) {
      return result ? appendIndexed(*result, out) : absl::OkStatus();
    } else {
      return appendIndexed(result, out);
    }
  }

  /// An optional here is part of the indexed type, and is encoded as bounds on it are.
  template <class Result>
  static absl::Status appendIndexed(const Result& result, std::string& out) {
    if constexpr (std::same_as<Result, std::string_view>) {
      appendTerminated(out, result);
      return absl::OkStatus();
    } else {
      return appendKey(result, out);
    }
  }

  std::function<absl::Status(const V&, std::string&)> encode_;
  std::string type_;
  std::size_t offset_ = 0;
  std::size_t size_ = 0;  ///< 0 for a callable
};

/// A built-in processor, as the host declared it.
template <class V>
struct IndexDeclaration {
  IndexSpec spec;  ///< but for the sources, which need the mirror's value format
  FieldSource<V> source;
  FieldSource<V> id;

  IndexSpec describe(const ValueFormat<V>& format) const {
    IndexSpec described = spec;
    described.source = source.describe(format);
    described.id = id.describe(format);
    return described;
  }
};

}  // namespace rangeline::detail
