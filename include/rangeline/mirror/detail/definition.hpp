#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/codec/detail/record_codec.hpp"
#include "rangeline/engine/format/schema.hpp"
#include "rangeline/index/point_index_processor.hpp"
#include "rangeline/index/processor.hpp"
#include "rangeline/index/range_index_processor.hpp"
#include "rangeline/index/secondary_index_processor.hpp"
#include "rangeline/mirror/migration.hpp"
#include "rangeline/mirror/mirror_options.hpp"

namespace rangeline::detail {

template <class Part, class K, class V>
inline constexpr bool kIsMirrorPart =
    std::same_as<Part, MirrorOptions> || std::same_as<Part, Migration> ||
    std::same_as<Part, Changelog> || std::same_as<Part, PointIndexProcessor<V>> ||
    std::derived_from<Part, Processor<K, V>> ||
    std::convertible_to<Part, std::shared_ptr<const Processor<K, V>>>;
template <class R, class K, class V>
inline constexpr bool kIsMirrorPart<RangeIndexProcessor<V, R>, K, V> = true;
template <class R, class K, class V>
inline constexpr bool kIsMirrorPart<SecondaryIndexProcessor<V, R>, K, V> = true;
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
    if constexpr (kIsInstance<Part, KeyCodecChoice>) {
      codec->key = std::make_unique<HostKeyFormat<K, decltype(Part::codec)>>(part.codec);
    } else if constexpr (kIsInstance<Part, ValueCodecChoice>) {
      codec->value = std::make_unique<HostValueFormat<V, decltype(Part::codec)>>(part.codec);
    }
  };
  (take(parts), ...);
  return codec;
}

/// All that the host passed to `Mirror::open`.
template <class K, class V>
struct Definition {
  struct Index {
    std::string name;
    IndexDeclaration<V> builtIn;
    std::shared_ptr<const Processor<K, V>> host;  ///< if set, `builtIn` is unused
  };

  std::shared_ptr<const RecordCodec<K, V>> codec;
  IndexDeclaration<V> point;
  std::vector<Index> indexes;
  MirrorOptions options;
  MigrationPlan migration;
  std::optional<Changelog> changelog;

  template <class... Parts>
  explicit Definition(const Parts&... parts) : codec(makeRecordCodec<K, V>(parts...)) {
    static_assert(kCountOf<MirrorOptions, Parts...> <= 1 && kCountOf<Changelog, Parts...> <= 1 &&
                      kCountOf<Migration, Parts...> <= 1 &&
                      kCountOf<PointIndexProcessor<V>, Parts...> <= 1,
                  "Mirror::open takes at most one MirrorOptions, Changelog, Migration and "
                  "PointIndexProcessor");
    (add(parts), ...);
  }

  absl::StatusOr<TableSpec> declare() const {
    TableSpec declared{codec->key->typeName(),
                       codec->value->fields(),
                       point.describe(*codec->value),
                       {},
                       changelog};
    for (const Index& index : indexes) {
      if (index.name.empty())
        return invalidArgument("an index has no name, or its processor is null");
      if (&find(index.name) != &index)
        return invalidArgument("two indexes are named {}", quote(index.name));
      // The entry to remove is found from the stored value.
      if (index.builtIn.spec.kind == IndexKind::kSecondary &&
          index.builtIn.source.isUnstoredMember(*codec->value)) {
        return invalidArgument(
            "secondary index {} is over a member that is not stored; add it to the field list",
            quote(index.name));
      }
      declared.indexes.push_back(index.host ? IndexSpec{.kind = IndexKind::kCustom,
                                                        .name = index.name,
                                                        .version = index.host->version()}
                                            : index.builtIn.describe(*codec->value));
    }
    return declared;
  }

  /// The index must exist.
  const Index& find(std::string_view name) const {
    const Index* index = indexes.data();
    while (index->name != name) ++index;
    return *index;
  }

 private:
  template <class T, class... Parts>
  static constexpr int kCountOf = (0 + ... + int{std::same_as<T, Parts>});

  void add(const MirrorOptions& given) { options = given; }
  void add(const Changelog& given) { changelog = given; }
  void add(const Migration& given) { migration = Access::internals(given); }
  void add(const PointIndexProcessor<V>& given) { point = Access::internals(given); }
  template <class R>
  void add(const RangeIndexProcessor<V, R>& given) {
    indexes.push_back({given.name(), Access::internals(given), nullptr});
  }
  template <class R>
  void add(const SecondaryIndexProcessor<V, R>& given) {
    indexes.push_back({given.name(), Access::internals(given), nullptr});
  }
  void add(const std::shared_ptr<const Processor<K, V>>& given) {
    indexes.push_back({given ? given->name() : "", {}, given});
  }
  template <std::derived_from<Processor<K, V>> Derived>
  void add(const Derived& given) {
    add(std::shared_ptr<const Processor<K, V>>(std::make_shared<Derived>(given)));
  }
  template <class C>
  void add(const KeyCodecChoice<C>& /*taken*/) {}
  template <class C>
  void add(const ValueCodecChoice<C>& /*taken*/) {}
};

}  // namespace rangeline::detail
