#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/progress_report.hpp"
#include "rangeline/engine/maintenance/verifier.hpp"
#include "rangeline/mirror/detail/typed_writes.hpp"
#include "rangeline/mirror/mirror_stats.hpp"
#include "rangeline/mirror/reader.hpp"
#include "rangeline/mirror/snapshot.hpp"
#include "rangeline/mirror/spare.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline {

/// A table fed by a stream of keyed records: each key's current value, and any other indexes that
/// it was opened with. `Reader` has its reads.
///
/// A cheap, copyable handle that any thread may use. Writes take turns. A write that returns OK has
/// reached every index and the position together, and one that is refused has changed nothing.
template <class K, class V>
class Mirror : public Reader<K, V> {
  static_assert(!detail::Optional<K>,
                "an optional may be part of a key, but not the whole key; wrap it in a std::tuple");
  static_assert(std::semiregular<K> && std::semiregular<V>,
                "a mirror's key and value must be default-constructible and copyable");

 public:
  /// Opens the mirror of that name, and creates it if the store has none. `parts`, in any order,
  /// are:
  ///
  ///  - any number of `RangeIndexProcessor`s, `SecondaryIndexProcessor`s and `Processor`s;
  ///  - at most one each of `PointIndexProcessor`, `MirrorOptions`, `Changelog`, `Migration`,
  ///    `useKeyCodec(codec)` and `useValueCodec(codec)`.
  ///
  /// `FailedPrecondition` if the name is already open, or if the types and indexes are not those
  /// stored. Fields of the value may be added, removed or reordered; `Migration` declares the rest.
  template <class... Parts>
  static absl::StatusOr<Mirror> open(std::shared_ptr<Store> store, const std::string& name,
                                     const Parts&... parts) {
    static_assert(
        (detail::kIsMirrorPart<Parts, K, V> && ...),
        "after the name, Mirror<K, V>::open takes processors over V, MirrorOptions, a Changelog, a "
        "Migration, useKeyCodec() and useValueCodec()");
    auto core = detail::openCore<(std::same_as<Parts, Migration> || ...)>(
        std::move(store), name, detail::Definition<K, V>(parts...));
    if (!core.ok())
      return detail::annotate(core.status(), "cannot open mirror " + detail::quote(name));
    return Mirror(*std::move(core));
  }

  Snapshot<K, V> snapshot() const {
    return detail::Access::make<Snapshot<K, V>>(Reader<K, V>::internals());
  }

  absl::Status put(const detail::KeyArgument<K>& key, const V& value) const {
    return write(key, &value);
  }

  /// Deletes the key's current value. Its history stays, unless an index purges on delete.
  absl::Status erase(const detail::KeyArgument<K>& key) const { return write(key, nullptr); }

  /// Applies the records in order, as one batch. Those whose origin is at or below the position
  /// before this batch are skipped. Offsets may not go down within a batch.
  absl::Status apply(std::span<const Record<K, V>> records) const {
    return core_->apply(*core_, records);
  }
  absl::Status apply(std::initializer_list<Record<K, V>> records) const {
    return apply(std::span(records));
  }

  /// Reads and writes one key with no other write between. `change` gets the current value, or
  /// nothing. To write, it leaves the new value there, or nothing for a delete, and returns true.
  /// To abort, it returns false. That is also the result. It may read mirrors, but not write to
  /// them. A value that would lose under `withLatestBy` is `FailedPrecondition`.
  template <std::predicate<std::optional<V>&> Change>
  absl::StatusOr<bool> update(const detail::KeyArgument<K>& key, Change change) const {
    // `{}` fits a copy or a const reference, and neither `std::optional<V>&` nor `auto&`.
    static_assert(
        !requires { change({}); },
        "update's function must take std::optional<V>&, or its change would be lost");
    RANGELINE_DETAIL_ASSIGN(const K* exact, detail::writableKey<K>(key));
    bool writes = false;
    RANGELINE_DETAIL_TRY(detail::commitBatch(*core_, [&](Stager& stager) -> absl::Status {
      RANGELINE_DETAIL_ASSIGN(std::optional<V> value, this->get(key));
      writes = change(value);
      return writes ? stager.replace(*exact, value ? &*value : nullptr) : absl::OkStatus();
    }));
    return writes;
  }

  /// Moves the position past a message that yields no record. It never moves back.
  absl::Status advanceTo(const Origin& origin) const {
    return detail::commitBatch(
        *core_, [&](Stager& stager) { return stager.draft().admit(origin).status(); });
  }

  /// Forgets a topic's offsets, for one that was created anew. The data stays.
  absl::Status resetTopic(std::string_view topic) const {
    return detail::commitBatch(*core_,
                               [&](Stager& stager) { return stager.draft().resetTopic(topic); });
  }

  /// Erases what the query returns at the moment of the call, and says how much that was. With
  /// `over` it removes rows from that index alone. Without, it deletes keys as `erase` does.
  ///
  /// It works in steps, between which other writes go on; what they write is not erased. After an
  /// error or a crash, call it again. A query with no bound or filter is `InvalidArgument`, so that
  /// a null cutoff cannot wipe a table. A large erasure ends by compacting its keys.
  absl::StatusOr<std::uint64_t> eraseAll(const RangeQuery<K, V>& query,
                                         Spare spare = Spare::kNothing) const {
    return detail::eraseAll(*core_, detail::partsOfQuery(query), spare);
  }

  /// Empties every index, and compacts. The position stays. It works in steps, which readers may
  /// see and for which other writers wait. After an error or a crash, call it again.
  absl::Status clear() const {
    return detail::clearMirror(*core_->engine, detail::keyDeleter(*core_));
  }

  /// Removes the keys from every index, as one batch, and then from the journal and changelog.
  /// After a `compact()` during which nothing reads the store, their bytes are in no file.
  /// It seals the whole tail, so pass many keys at once.
  template <std::ranges::input_range Keys>
    requires std::convertible_to<std::ranges::range_reference_t<Keys>, detail::KeyArgument<K>>
  absl::Status purge(Keys&& keys) const {
    return detail::purgeKeys(*core_, detail::exactKeys<K>(std::forward<Keys>(keys)));
  }
  absl::Status purge(std::initializer_list<detail::KeyArgument<K>> keys) const {
    return purge<decltype(keys)&>(keys);
  }

  /// Seals the tail, and gives back the space of all that is overwritten or erased and that no live
  /// snapshot or cursor can see. Reads go on, and so do writes once the tail is sealed.
  absl::Status compact(const ProgressCallback& onProgress = {}) const {
    return detail::compactMirror(*core_->engine, onProgress);
  }

  /// Reads all that the store holds of the mirror at one moment, past the mirror's cache, and
  /// checks the journal, chunks, stored totals and indexes against each other. `DataLoss` names the
  /// first fault. It changes nothing, and reads and writes go on. It calls the codecs and the
  /// sources of secondary indexes, perhaps while a writer does.
  absl::Status verify(const ProgressCallback& onProgress = {}) const {
    detail::TypedRowDecoder<K, V> decoder(core_->definition);
    return detail::Verifier::run(*core_->engine, decoder, onProgress);
  }

  /// Exact counts, so it visits every key and chunk.
  absl::StatusOr<MirrorStats> stats() const {
    detail::Engine& engine = *core_->engine;
    return detail::measureMirror(engine.schema(), engine.live().view(), engine.skippedRecords());
  }

 private:
  friend struct detail::Access;
  using Core = detail::Core<K, V>;
  using Stager = detail::Stager<K, V>;

  explicit Mirror(std::shared_ptr<const Core> core)
      : Reader<K, V>({core->definition.codec, {core, &core->engine->live()}}),
        core_(std::move(core)) {}

  const std::shared_ptr<const Core>& internals() const { return core_; }

  absl::Status write(const detail::KeyArgument<K>& key, const V* value) const {
    RANGELINE_DETAIL_ASSIGN(const K* exact, detail::writableKey<K>(key));
    return core_->write(*core_, *exact, value);
  }

  std::shared_ptr<const Core> core_;
};

namespace detail {
/// Keeps the mirror open.
template <class K, class V>
std::shared_ptr<Engine> engineOf(const Mirror<K, V>& mirror) {
  const std::shared_ptr<const Core<K, V>>& core = Access::internals(mirror);
  return {core, core->engine.get()};
}
}  // namespace detail

}  // namespace rangeline
