#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "rangeline/base/detail/advice.hpp"
#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/engine/boundary.hpp"
#include "rangeline/scan/byte_range.hpp"

namespace rangeline::detail {

template <class Result, class V>
std::remove_cvref<V> parameterOf(const std::function<Result(V)>&);

/// The `V` that a member pointer or a non-generic callable reads. Other sources have no `type`.
template <class Source>
struct Subject {};
template <class Source>
  requires requires { detail::parameterOf(std::function(std::declval<Source>())); }
struct Subject<Source> : decltype(detail::parameterOf(std::function(std::declval<Source>()))){};
template <class Member, class V>
struct Subject<Member V::*> : std::type_identity<V> {};

template <class Source>
using SubjectOf = typename Subject<Source>::type;

template <class Result, class K, class V>
std::pair<std::remove_cvref_t<K>, std::remove_cvref_t<V>> parametersOf(
    const std::function<Result(K, V)>&);

/// The two types that a non-generic callable of a key and a value takes. A view stands for a
/// string.
template <class Source,
          class Both = decltype(detail::parametersOf(std::function(std::declval<Source>())))>
using KeySeenBy = std::conditional_t<std::same_as<typename Both::first_type, std::string_view>,
                                     std::string, typename Both::first_type>;
template <class Source>
using ValueSeenBy =
    typename decltype(detail::parametersOf(std::function(std::declval<Source>())))::second_type;

template <class Source>
concept SeesKey = requires { typename KeySeenBy<Source>; };

/// Text that is equal for one type only, with no need of run-time type information.
template <class T>
std::string_view identityOfType() {
  return __PRETTY_FUNCTION__;
}

/// `identityOfType` of the key that a source takes, or empty.
template <class Source>
std::string_view keyTypeSeenBy() {
  if constexpr (SeesKey<Source>) {
    return identityOfType<KeySeenBy<Source>>();
  } else {
    return {};
  }
}

/// What a source gives for a record. `key` is of the type that the source takes, if it takes one.
template <class Source, class V>
decltype(auto) invokeSource(const Source& source, [[maybe_unused]] const void* key,
                            const V& value) {
  if constexpr (SeesKey<Source>) {
    return std::invoke(source, *static_cast<const KeySeenBy<Source>*>(key), value);
  } else {
    return std::invoke(source, value);
  }
}

/// The type that an index is ordered by, if its source gives a `Result`.
template <class Result, class Plain = typename WithoutOptional<std::remove_cvref_t<Result>>::type>
using OrderOf = std::conditional_t<std::same_as<Plain, std::string_view>, std::string, Plain>;

template <SeesKey Source>
using IndexedWithKeyBy = OrderOf<
    std::invoke_result_t<const Source&, const KeySeenBy<Source>&, const ValueSeenBy<Source>&>>;

/// The `V` that is deduced for an index whose source does not reveal one. Such an index is left an
/// incomplete type, since compilers then say nothing more about the variable's later uses.
using UnknownSubject =
    Advice<AdviceText{"an index takes a member pointer such as &Price::timestamp, or a callable "
                      "with one parameter, whose type is written out and not auto, that returns "
                      "what to index; a secondary one may take (const K&, const V&)"}>;

/// What a source gives, without an optional around it.
template <class Source, class V = SubjectOf<Source>>
using ResultOf = typename WithoutOptional<
    std::remove_cvref_t<std::invoke_result_t<const Source&, const V&>>>::type;

/// The type that an index over `Source` is ordered by.
template <class Source, class V = SubjectOf<Source>>
using IndexedBy = OrderOf<std::invoke_result_t<const Source&, const V&>>;

/// A member pointer or a callable that gives something for a `V`, to be encoded as a key.
template <class Source, class V>
concept KeySource = !std::is_void_v<ResultOf<Source, V>>;

/// A source for an index of `V`s that is ordered by `R`.
template <class Source, class V, class R>
concept SourceOf = KeySource<Source, V> && std::same_as<IndexedBy<Source, V>, R>;

/// A callable of a key and a `V`, for an index that is ordered by `R`.
template <class Source, class V, class R>
concept SourceWithKeyOf = SeesKey<Source> && std::same_as<ValueSeenBy<Source>, V> &&
                          std::same_as<IndexedWithKeyBy<Source>, R>;

/// Takes an indexed value from a `V`, and encodes it as a key.
template <class V>
class FieldSource {
 public:
  /// An absent source, which encodes every value as no bytes.
  FieldSource() = default;

  /// A source that is only described, as one of that type.
  template <class Source>
  FieldSource([[maybe_unused]] const Source& source, std::string type)
      : type_(std::move(type)), keyType_(keyTypeSeenBy<Source>()) {
    if constexpr (std::is_member_object_pointer_v<Source>) {
      offset_ = offsetOfMember<V>(source);
      size_ = sizeof(std::invoke_result_t<Source, const V&>);
    }
  }

  template <class Source>
    requires(SeesKey<Source> || KeySource<Source, V>)
  explicit FieldSource(Source source)
      : FieldSource(source,
                    typeName<KeyCodec, OrderOf<decltype(invokeSource(
                                           source, nullptr, std::declval<const V&>()))>>()) {
    encode_ = [source = std::move(source)](const void* key, const V& value, std::string& out) {
      return appendResult(invokeSource(source, key, value), out);
    };
  }

  /// Whether it can be given the records of a mirror with such keys.
  template <class K>
  bool suitsKey() const {
    return keyType_.empty() || keyType_ == identityOfType<K>();
  }

  explicit operator bool() const { return !type_.empty(); }

  /// Sets `out` to the encoded indexed value, or empties it for an unset optional or no source.
  absl::Status encode(const void* key, const V& value, std::string& out) const {
    out.clear();
    if (!encode_) return absl::OkStatus();
    RANGELINE_DETAIL_TRY(encode_(key, value, out));
    return checkKeySize(out.size());
  }

  SourceSpec describe(const ValueFormat<V>& format) const {
    const FieldPlace* field = format.findField(offset_, size_);
    return {field == nullptr ? "" : field->name, type_};
  }

  /// Whether the source is a member that the field list leaves out. False under a host's codec,
  /// since what that stores is unknown.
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

  std::function<absl::Status(const void*, const V&, std::string&)> encode_;
  std::string type_;
  std::string_view keyType_;  ///< see `keyTypeSeenBy`
  std::size_t offset_ = 0;
  std::size_t size_ = 0;  ///< the size of the member, or 0 for a callable
};

/// A built-in processor, as the host declared it.
template <class V>
struct IndexDeclaration {
  IndexDeclaration() = default;
  IndexDeclaration(IndexKind kind, const std::string& name, FieldSource<V> indexed)
      : spec{.kind = kind, .name = name}, source(std::move(indexed)) {}

  IndexSpec spec;  ///< lacks the sources, whose descriptions need the mirror's value format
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
