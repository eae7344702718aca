#pragma once

#include <concepts>
#include <memory>
#include <vector>
#include "rangeline/index/fold_processor.hpp"

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/engine/boundary.hpp"
#include "rangeline/index/point_index_processor.hpp"
#include "rangeline/index/processor.hpp"
#include "rangeline/index/range_index_processor.hpp"
#include "rangeline/index/secondary_index_processor.hpp"
#include "rangeline/mirror/changelog.hpp"
#include "rangeline/mirror/memory_budget.hpp"
#include "rangeline/mirror/migration.hpp"
#include "rangeline/mirror/mirror_options.hpp"

namespace rangeline::detail {

/// Whether `Mirror<K, V>::open` takes a `Part` after the name.
template <class Part, class K, class V>
inline constexpr bool kIsMirrorPart =
    std::same_as<Part, MirrorOptions> || std::same_as<Part, MemoryBudget> ||
    std::same_as<Part, Migration> || std::same_as<Part, Changelog> ||
    std::same_as<Part, PointIndexProcessor<V>> || std::same_as<Part, FoldProcessor<V>> ||
    std::derived_from<Part, Processor<K, V>> ||
    std::convertible_to<Part, std::shared_ptr<const Processor<K, V>>>;
template <class R, class K, class V>
inline constexpr bool kIsMirrorPart<RangeIndexProcessor<V, R>, K, V> = true;
template <class R, class Seen, class K, class V>
inline constexpr bool kIsMirrorPart<SecondaryIndexProcessor<V, R, Seen>, K, V> =
    std::is_void_v<Seen> || std::same_as<Seen, K>;
template <class C, class K, class V>
inline constexpr bool kIsMirrorPart<KeyCodecChoice<C>, K, V> = CodecOf<C, K>;
template <class C, class K, class V>
inline constexpr bool kIsMirrorPart<ValueCodecChoice<C>, K, V> = CodecOf<C, V>;

/// The codecs that `parts` choose, or else the default ones.
template <class K, class V, class... Parts>
std::shared_ptr<const RecordCodec<K, V>> makeRecordCodec(const Parts&... parts) {
  constexpr int kKeyCodecs = (0 + ... + int{kIsInstance<Parts, KeyCodecChoice>});
  constexpr int kValueCodecs = (0 + ... + int{kIsInstance<Parts, ValueCodecChoice>});
  static_assert(kKeyCodecs <= 1 && kValueCodecs <= 1,
                "pass at most one key codec and one value codec");
  auto codec = std::make_shared<RecordCodec<K, V>>();
  if constexpr (kKeyCodecs == 0) codec->key = std::make_unique<DefaultKeyFormat<K>>();
  if constexpr (kValueCodecs == 0) codec->value = std::make_unique<DefaultValueFormat<V>>();
  [[maybe_unused]] const auto take = [&]<class Part>([[maybe_unused]] const Part& part) {
    if constexpr (kIsInstance<Part, KeyCodecChoice> && kIsMirrorPart<Part, K, V>) {
      codec->key = std::make_unique<HostKeyFormat<K, decltype(Part::codec)>>(part.codec);
    } else if constexpr (kIsInstance<Part, ValueCodecChoice> && kIsMirrorPart<Part, K, V>) {
      codec->value = std::make_unique<HostValueFormat<V, decltype(Part::codec)>>(part.codec);
    }
  };
  (take(parts), ...);
  return codec;
}

/// All that a program passed to `Mirror::open`: its code, and what the engine is told of it.
template <class K, class V>
struct Definition {
  /// The program's code for one index. A custom processor has no projections, and the others have
  /// no `processor`.
  struct Index {
    FieldProjection<V> projection;
    FieldProjection<V> id;
    std::shared_ptr<const Processor<K, V>> processor;
  };

  std::shared_ptr<const RecordCodec<K, V>> codec;
  std::vector<Index> indexes;  ///< by their numbers in `declared.spec`
  std::shared_ptr<TableDeclaration> declared = newDeclaration();

  template <class... Parts>
  [[gnu::cold]] explicit Definition(const Parts&... parts)
      : codec(makeRecordCodec<K, V>(parts...)), indexes(1 + sizeof...(Parts)) {
    static_assert(
        kCountOf<MirrorOptions, Parts...> <= 1 && kCountOf<Changelog, Parts...> <= 1 &&
            kCountOf<Migration, Parts...> <= 1 && kCountOf<MemoryBudget, Parts...> <= 1 &&
            kCountOf<PointIndexProcessor<V>, Parts...> <= 1,
        "Mirror::open takes at most one MirrorOptions, MemoryBudget, Changelog, Migration and "
        "PointIndexProcessor");
    declared->spec.setTypes(codec->key->typeName(), *codec->value);
    add(MirrorOptions());
    (add(parts), ...);
    if constexpr (kCountOf<FoldProcessor<V>, Parts...> > 0)
      declared->firstError.Update(describeFolds(*declared));
  }

 private:
  template <class T, class... Parts>
  static constexpr int kCountOf = (0 + ... + int{std::same_as<T, Parts>});

  void add(const MirrorOptions& given) {
    declared->memoryBytes = given.memoryBytes;
    declared->chunkRows = given.chunkRows;
  }
  void add(const MemoryBudget& given) { declared->pool = Access::internals(given); }
  void add(const Changelog& given) {
    declared->spec.changelog = {given.maxBytes, given.maxChanges};
  }
  void add(const Migration& given) { declared->migration = Access::internals(given); }
  void add(const PointIndexProcessor<V>& given) {
    const IndexDeclaration<V>& point = Access::internals(given);
    declared->spec.point = point.describe(*codec->value);
    indexes[TableSpec::kPointIndex].projection = point.projection;
  }
  template <class R>
  void add(const RangeIndexProcessor<V, R>& given) {
    addIndex(Access::internals(given));
  }
  template <class R, class Seen>
    requires kIsMirrorPart<SecondaryIndexProcessor<V, R, Seen>, K, V>
  void add(const SecondaryIndexProcessor<V, R, Seen>& given) {
    checkKeyOf(Access::internals(given).projection, given.name());
    // The entry to remove is found from the stored value.
    if (Access::internals(given).projection.isUnstoredMember(*codec->value)) {
      declared->firstError.Update(invalidArgument(
          "secondary index {} is over a member that is not stored; add it to the field list",
          quote(given.name())));
    }
    addIndex(Access::internals(given));
  }
  void add(const FoldProcessor<V>& given) {
    const auto [fold, groupOf, version] = Access::internals(given);
    declared->spec.add({.kind = IndexKind::kFold,
                        .name = fold->target()->info().name,
                        .projection = groupOf.describe(*codec->value),
                        .version = version});
    declared->folds.push_back(fold);
    checkKeyOf(groupOf, fold->target()->info().name);
    // The group to leave is found from the stored value.
    if (groupOf.isUnstoredMember(*codec->value)) {
      declared->firstError.Update(invalidArgument(
          "the fold into {} groups by a member that is not stored; add it to the field list",
          quote(fold->target()->info().name)));
    }
  }
  void add(const std::shared_ptr<const Processor<K, V>>& given) {
    const std::size_t number = declared->spec.add({.kind = IndexKind::kCustom,
                                                   .name = given ? given->name() : "",
                                                   .version = given ? given->version() : 1});
    indexes[number].processor = given;
  }
  template <std::derived_from<Processor<K, V>> Derived>
  void add(const Derived& given) {
    add(std::shared_ptr<const Processor<K, V>>(std::make_shared<Derived>(given)));
  }
  /// `makeRecordCodec` has taken the codecs, and `Mirror::open` has reported any wrong part.
  template <class Part>
    requires(kIsInstance<Part, KeyCodecChoice> || kIsInstance<Part, ValueCodecChoice> ||
             !kIsMirrorPart<Part, K, V>)
  void add(const Part& /*ignored*/) {}

  void checkKeyOf(const FieldProjection<V>& projection, const std::string& index) {
    if (projection.template suitsKey<K>()) return;
    declared->firstError.Update(
        invalidArgument("the projection of {} takes another key than the mirror's; give it the "
                        "parameters (const K&, const V&)",
                        quote(index)));
  }

  [[gnu::cold]] void addIndex(const IndexDeclaration<V>& index) {
    Index& added = indexes[declared->spec.add(index.describe(*codec->value))];
    added.projection = index.projection;
    added.id = index.id;
  }
};

}  // namespace rangeline::detail
