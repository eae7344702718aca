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

/// The `V` that a member pointer or a non-generic callable reads. Other projections have no `type`.
template <class Projection>
struct Subject {};
template <class Projection>
  requires requires { detail::parameterOf(std::function(std::declval<Projection>())); }
struct Subject<Projection>
    : decltype(detail::parameterOf(std::function(std::declval<Projection>()))){};
template <class Member, class V>
struct Subject<Member V::*> : std::type_identity<V> {};

template <class Projection>
using SubjectOf = typename Subject<Projection>::type;

template <class Result, class K, class V>
std::pair<std::remove_cvref_t<K>, std::remove_cvref_t<V>> parametersOf(
    const std::function<Result(K, V)>&);

/// The two types that a non-generic callable of a key and a value takes. A view stands for a
/// string.
template <class Projection,
          class Both = decltype(detail::parametersOf(std::function(std::declval<Projection>())))>
using KeySeenBy = std::conditional_t<std::same_as<typename Both::first_type, std::string_view>,
                                     std::string, typename Both::first_type>;
template <class Projection>
using ValueSeenBy =
    typename decltype(detail::parametersOf(std::function(std::declval<Projection>())))::second_type;

template <class Projection>
concept SeesKey = requires { typename KeySeenBy<Projection>; };

/// Text that is equal for one type only, with no need of run-time type information.
template <class T>
std::string_view identityOfType() {
  return __PRETTY_FUNCTION__;
}

/// `identityOfType` of the key that a projection takes, or empty.
template <class Projection>
std::string_view keyTypeSeenBy() {
  if constexpr (SeesKey<Projection>) {
    return identityOfType<KeySeenBy<Projection>>();
  } else {
    return {};
  }
}

/// What a projection gives for a record. `key` is of the type that the projection takes, if it
/// takes one.
template <class Projection, class V>
decltype(auto) invokeProjection(const Projection& projection, [[maybe_unused]] const void* key,
                                const V& value) {
  if constexpr (SeesKey<Projection>) {
    return std::invoke(projection, *static_cast<const KeySeenBy<Projection>*>(key), value);
  } else {
    return std::invoke(projection, value);
  }
}

/// The type that an index is ordered by, if its projection gives a `Result`.
template <class Result, class Plain = typename WithoutOptional<std::remove_cvref_t<Result>>::type>
using OrderOf = std::conditional_t<std::same_as<Plain, std::string_view>, std::string, Plain>;

template <SeesKey Projection>
using IndexedWithKeyBy =
    OrderOf<std::invoke_result_t<const Projection&, const KeySeenBy<Projection>&,
                                 const ValueSeenBy<Projection>&>>;

/// The `V` that is deduced for an index whose projection does not reveal one. Such an index is left
/// an incomplete type, since compilers then say nothing more about the variable's later uses.
using UnknownSubject =
    Advice<AdviceText{"an index takes a member pointer such as &Price::timestamp, or a callable "
                      "with one parameter, whose type is written out and not auto, that returns "
                      "what to index; a secondary one may take (const K&, const V&)"}>;

/// What a projection gives, without an optional around it.
template <class Projection, class V = SubjectOf<Projection>>
using ResultOf = typename WithoutOptional<
    std::remove_cvref_t<std::invoke_result_t<const Projection&, const V&>>>::type;

/// The type that an index over `Projection` is ordered by.
template <class Projection, class V = SubjectOf<Projection>>
using IndexedBy = OrderOf<std::invoke_result_t<const Projection&, const V&>>;

/// A member pointer or a callable that gives something for a `V`, to be encoded as a key.
template <class Projection, class V>
concept KeyProjection = !std::is_void_v<ResultOf<Projection, V>>;

/// A projection for an index of `V`s that is ordered by `R`.
template <class Projection, class V, class R>
concept ProjectionOf = KeyProjection<Projection, V> && std::same_as<IndexedBy<Projection, V>, R>;

/// A callable of a key and a `V`, for an index that is ordered by `R`.
template <class Projection, class V, class R>
concept ProjectionWithKeyOf = SeesKey<Projection> && std::same_as<ValueSeenBy<Projection>, V> &&
                              std::same_as<IndexedWithKeyBy<Projection>, R>;

/// Takes an indexed value from a `V`, and encodes it as a key.
template <class V>
class FieldProjection {
 public:
  /// An absent projection, which encodes every value as no bytes.
  FieldProjection() = default;

  /// A projection that is only described, as one of that type.
  template <class Projection>
  FieldProjection([[maybe_unused]] const Projection& projection, std::string type)
      : type_(std::move(type)), keyType_(keyTypeSeenBy<Projection>()) {
    if constexpr (std::is_member_object_pointer_v<Projection>) {
      offset_ = offsetOfMember<V>(projection);
      size_ = sizeof(std::invoke_result_t<Projection, const V&>);
    }
  }

  template <class Projection>
    requires(SeesKey<Projection> || KeyProjection<Projection, V>)
  explicit FieldProjection(Projection projection)
      : FieldProjection(
            projection,
            typeName<KeyCodec, OrderOf<decltype(invokeProjection(projection, nullptr,
                                                                 std::declval<const V&>()))>>()) {
    encode_ = [projection = std::move(projection)](const void* key, const V& value,
                                                   std::string& out) {
      return appendResult(invokeProjection(projection, key, value), out);
    };
  }

  /// Whether it can be given the records of a mirror with such keys.
  template <class K>
  bool suitsKey() const {
    return keyType_.empty() || keyType_ == identityOfType<K>();
  }

  explicit operator bool() const { return !type_.empty(); }

  /// Sets `out` to the encoded indexed value, or empties it for an unset optional or no projection.
  absl::Status encode(const void* key, const V& value, std::string& out) const {
    out.clear();
    if (!encode_) return absl::OkStatus();
    RANGELINE_DETAIL_TRY(encode_(key, value, out));
    return checkKeySize(out.size());
  }

  ProjectionSpec describe(const ValueFormat<V>& format) const {
    const FieldPlace* field = format.findField(offset_, size_);
    return {field == nullptr ? "" : field->name, type_};
  }

  /// Whether the projection is a member that the field list leaves out. False under a host's codec,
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
  IndexDeclaration(IndexKind kind, const std::string& name, FieldProjection<V> indexed)
      : spec{.kind = kind, .name = name}, projection(std::move(indexed)) {}

  IndexSpec spec;  ///< lacks the projections, whose descriptions need the mirror's value format
  FieldProjection<V> projection;
  FieldProjection<V> id;

  IndexSpec describe(const ValueFormat<V>& format) const {
    IndexSpec described = spec;
    described.projection = projection.describe(format);
    described.id = id.describe(format);
    return described;
  }
};

}  // namespace rangeline::detail
