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

#include "rangeline/base/detail/advice.hpp"
#include "rangeline/base/mirror_metrics.hpp"
#include "rangeline/base/progress_report.hpp"
#include "rangeline/mirror/detail/measure_mirror.hpp"
#include "rangeline/mirror/detail/typed_mirror.hpp"
#include "rangeline/mirror/detail/typed_times.hpp"
#include "rangeline/mirror/mirror_stats.hpp"
#include "rangeline/mirror/reader.hpp"
#include "rangeline/mirror/snapshot.hpp"
#include "rangeline/mirror/spare.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline {

RANGELINE_DETAIL_BEGIN_MODE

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
  ///  - any number of `RangeIndexProcessor`s, `SecondaryIndexProcessor`s, `FoldProcessor`s and
  ///  `Processor`s;
  ///  - at most one each of `PointIndexProcessor`, `MirrorOptions`, `MemoryBudget`, `Changelog`,
  ///    `Migration`, `useKeyCodec(codec)` and `useValueCodec(codec)`.
  ///
  /// `FailedPrecondition` if the name is already open, or if the types and indexes are not those
  /// stored. Fields of the value may be added, removed or reordered; `Migration` declares the rest.
  template <class... Parts>
  static absl::StatusOr<Mirror> open(std::shared_ptr<Store> store, const std::string& name,
                                     const Parts&... parts) {
    static_assert((detail::kIsMirrorPart<Parts, K, V> && ...),
                  "after the name, Mirror<K, V>::open takes only indexes and processors over its "
                  "own V and K, MirrorOptions, a MemoryBudget, a Changelog, a Migration, and "
                  "useKeyCodec() or "
                  "useValueCodec() with a CodecOf K or V");
    const auto mirror = std::make_shared<Typed>(parts...);
    const detail::TableDeclaration& declared = *mirror->definition.declared;
    Coder coder = mirror->coder();
    if constexpr ((std::same_as<Parts, Migration> || ...)) {
      RANGELINE_DETAIL_ASSIGN(mirror->table,
                              detail::migrateTable(std::move(store), name, declared, coder));
    } else {
      RANGELINE_DETAIL_ASSIGN(mirror->table,
                              detail::openTable(std::move(store), name, declared, coder));
    }
    return Mirror(mirror);
  }

  /// The mirror as it is now, for several reads that must agree; see also `snapshotOf`.
  Snapshot<K, V> snapshot() const {
    const detail::TypedReads<K, V>& live = Reader<K, V>::internals();
    return detail::Access::make<Snapshot<K, V>>(live, live.table->view());
  }

  /// Writes one record, with no origin, to every index.
  absl::Status put(const detail::KeyArgument<K>& key, const V& value) const {
    return write(key, &value, nullptr);
  }

  /// Writes one record, unless the mirror has passed its `origin`.
  absl::Status put(const detail::KeyArgument<K>& key, const V& value, const Origin& origin) const {
    return write(key, &value, &origin);
  }

  /// Deletes the key's current value. Its history stays, unless an index purges on delete. A mirror
  /// with a versioned index needs `eraseAt` instead.
  absl::Status erase(const detail::KeyArgument<K>& key) const {
    return write(key, nullptr, nullptr);
  }

  /// Deletes the key's current value, unless the mirror has passed `origin`.
  absl::Status erase(const detail::KeyArgument<K>& key, const Origin& origin) const {
    return write(key, nullptr, &origin);
  }

  /// Applies the records in order, as one batch. Those whose origin is at or below the position
  /// before this batch are skipped. Offsets may not go down within a batch.
  absl::Status apply(std::span<const Record<K, V>> records) const {
    Coder coder = mirror_->coder();
    return table().commit(coder, [&](Builder& batch) { return coder.addAll(records, batch); });
  }
  /// Applies the listed records in order, as one batch.
  absl::Status apply(std::initializer_list<Record<K, V>> records) const {
    return apply(std::span(records));
  }

  /// Reads and writes one key with no other write between. `change` gets the current value, or
  /// nothing. To write, it leaves the new value there, or nothing for a delete, and returns true.
  /// To abort, it returns false. That is also the result. It may read mirrors, but not write to
  /// them. A value that would lose under `withLatestBy`, or to a later version, is
  /// `FailedPrecondition`.
  ///
  /// An `origin`, here and below, is as in a `Record`: a replay is skipped and gives false, and the
  /// position moves even if nothing changes.
  template <std::predicate<std::optional<V>&> Change>
  absl::StatusOr<bool> update(const detail::KeyArgument<K>& key, Change change,
                              const std::optional<Origin>& origin = {}) const {
    return writeIf(key, [&](Coder& coder, const K& exact, Builder& batch) {
      return coder.update(exact, change, origin, batch);
    });
  }
  RANGELINE_DETAIL_REFUSE(absl::StatusOr<bool> update(const detail::KeyArgument<K>&, ...) const,
                          "the function of update must take std::optional<V>& and return bool: "
                          "true to write, false to abort");

  /// Writes a delete as the key's version at `time`, in a versioned index. It is never a row, but
  /// ends the version before it, and an older put does not bring the key back.
  template <class R>
  absl::Status eraseAt(const detail::KeyArgument<K>& key, const RangeIndexRef<V, R>& index,
                       const std::type_identity_t<detail::KeyArgument<R>>& time,
                       const std::optional<Origin>& origin = {}) const {
    RANGELINE_DETAIL_ASSIGN(const K* exact, detail::writableKey<K>(key));
    Coder coder = mirror_->coder();
    return table().commit(coder, [&](Builder& batch) {
      return coder.template eraseAt<R>(*exact, *detail::identityOf(index), time, origin, batch);
    });
  }

  /// Takes back the last row to arrive in `index` whose stored fields equal `value`, from every
  /// range index, and says whether there was one. If it was the current value, the key's remaining
  /// row with the greatest range value takes its place, or none. A row that it replaced does not
  /// come back, and a deleted key stays deleted.
  template <class R>
  absl::StatusOr<bool> retract(const detail::KeyArgument<K>& key, const V& value,
                               const RangeIndexRef<V, R>& index,
                               const std::optional<Origin>& origin = {}) const {
    return writeIf(key, [&](Coder& coder, const K& exact, Builder& batch) {
      return coder.retract(exact, value, *detail::identityOf(index), origin, batch);
    });
  }

  /// Drops the rows of `index` below `cutoff`. They leave every range at once, and later writes or
  /// `compact` free their space. The cutoff is stored, and a lower or null one does nothing.
  ///
  /// Each key's row in force at the cutoff is kept for `asOf`, `sample`, joins and `versions`, to
  /// which an earlier moment is `OutOfRange`. Current values, other indexes and windows stay. A
  /// cutoff over 100 times the greatest of an index's times is `InvalidArgument`, as a slip of
  /// units.
  template <class R>
  absl::Status trim(const RangeIndexRef<V, R>& index,
                    const std::type_identity_t<Bound<R>>& cutoff) const {
    const detail::IndexIdentity& identity = *detail::identityOf(index);
    RANGELINE_DETAIL_ASSIGN(const detail::Cutoff encoded, detail::encodeCutoff(identity, cutoff));
    return detail::trim(table(), identity, encoded);
  }

  /// As `trim`, and each key whose newest row is below the cutoff goes altogether: its current
  /// value and its rows in every index. Says how many went. Subscribers see removals and groups
  /// follow, but windows stay. A record below that cutoff then creates no key.
  ///
  /// It visits every key, in steps between which other writes go on. After an error or a crash,
  /// call it again.
  template <class R>
  absl::StatusOr<std::uint64_t> expire(const RangeIndexRef<V, R>& index,
                                       const std::type_identity_t<Bound<R>>& cutoff) const {
    const detail::IndexIdentity& identity = *detail::identityOf(index);
    RANGELINE_DETAIL_ASSIGN(const detail::Cutoff encoded, detail::encodeCutoff(identity, cutoff));
    Coder coder = mirror_->coder();
    return detail::expire(table(), coder, identity, encoded);
  }

  /// The least clock among the partitions that have given `index` a row or, with none, that of the
  /// records with no origin. Nothing before the first row. It needs a fold with a grace.
  template <class R>
  absl::StatusOr<std::optional<R>> streamTime(const RangeIndexRef<V, R>& index) const {
    return detail::decodeTime<R>(
        detail::streamTimeOf(table().reader(), *detail::identityOf(index)));
  }

  /// Raises each clock of `index` to at least `time`, and closes the windows that this closes. Call
  /// it from a timer while a stream is quiet. It needs a fold with a grace.
  template <class R>
  absl::Status advanceTime(const RangeIndexRef<V, R>& index,
                           const std::type_identity_t<detail::KeyArgument<R>>& time) const {
    const detail::IndexIdentity& identity = *detail::identityOf(index);
    RANGELINE_DETAIL_ASSIGN(const std::string encoded, detail::encodeTime<R>(identity, time));
    Coder coder = mirror_->coder();
    return detail::advanceTime(table(), coder, identity, encoded);
  }

  /// Lowers each clock of `index`, and its cutoff, to at most `time`: the way back from a wrong
  /// time. Rows that were trimmed stay gone, and final windows stay final.
  template <class R>
  absl::Status rewindTime(const RangeIndexRef<V, R>& index,
                          const std::type_identity_t<detail::KeyArgument<R>>& time) const {
    const detail::IndexIdentity& identity = *detail::identityOf(index);
    RANGELINE_DETAIL_ASSIGN(const std::string encoded, detail::encodeTime<R>(identity, time));
    Coder coder = mirror_->coder();
    return detail::rewindTime(table(), coder, identity, {{encoded, {}}, detail::magnitudeOf<R>});
  }

  /// Moves the position past a message that yields no record. It never moves back.
  absl::Status advanceTo(const Origin& origin) const {
    Coder coder = mirror_->coder();
    return table().commit(coder, [&](Builder& batch) { return batch.advanceTo(origin); });
  }

  /// Forgets a topic's offsets and clocks, for one that was created anew. The data stays.
  absl::Status resetTopic(std::string_view topic) const {
    Coder coder = mirror_->coder();
    return table().commit(coder, [&](Builder& batch) { return batch.resetTopic(topic); });
  }

  /// Erases what the query returns at the moment of the call, and says how much that was. With
  /// `over` it removes rows from that index alone. Without, it deletes keys as `erase` does.
  ///
  /// It works in steps, between which other writes go on; what they write is not erased. After an
  /// error or a crash, call it again. A query with no bound or filter is `InvalidArgument`, and so
  /// is one with a range whose ends are both null, so that a null cutoff cannot wipe a table.
  /// A large erasure ends by compacting its keys.
  absl::StatusOr<std::uint64_t> eraseAll(const RangeQuery<K, V>& query,
                                         Spare spare = Spare::kNothing) const {
    RANGELINE_DETAIL_ASSIGN(detail::Erasure erasure,
                            mirror_->erasureOf(detail::partsOfQuery(query), spare));
    Coder coder = mirror_->coder();
    return detail::eraseAll(table(), coder, std::move(erasure));
  }

  /// Empties every index and every target of a fold, and compacts. The position stays. It works in
  /// steps, which readers may see and for which other writers wait. After an error or a crash, call
  /// it again.
  absl::Status clear() const {
    Coder coder = mirror_->coder();
    return detail::clear(table(), coder);
  }

  /// Removes the keys from every index as one batch, their windows and any group that they leave
  /// empty from every target, and then all those from the journals and changelogs. After a
  /// `compact()` during which nothing reads the store, their bytes are in no file. It seals the
  /// whole tail, so pass many keys at once.
  template <std::ranges::input_range Keys>
    requires std::convertible_to<std::ranges::range_reference_t<Keys>, detail::KeyArgument<K>>
  absl::Status purge(Keys&& keys) const {
    RANGELINE_DETAIL_ASSIGN(const auto encoded, mirror_->encodeKeys(std::forward<Keys>(keys)));
    Coder coder = mirror_->coder();
    return detail::purge(table(), coder, encoded);
  }
  /// Removes the listed keys from every index, and then from the journal and changelog.
  absl::Status purge(std::initializer_list<detail::KeyArgument<K>> keys) const {
    return purge<decltype(keys)&>(keys);
  }

  /// Seals the tail, and gives back the space of all that is overwritten, erased, trimmed or of a
  /// removed field, and that no live snapshot or cursor can see. It does the same to the targets of
  /// its folds. Reads go on, and so do writes once the tail is sealed.
  absl::Status compact(const ProgressCallback& onProgress = {}) const {
    return detail::compact(table(), onProgress);
  }

  /// Reads all that the store holds of the mirror at one moment, past the mirror's cache, and
  /// checks the journal, pages, stored totals and indexes against each other. `DataLoss` names the
  /// first fault. It changes nothing, and reads and writes go on. It calls the codecs and the
  /// projections of secondary indexes, perhaps while a writer does.
  absl::Status verify(const ProgressCallback& onProgress = {}) const {
    Coder coder = mirror_->coder();
    return detail::verify(table(), coder, onProgress);
  }

  /// Measures the mirror. The counts are exact, so it visits every key and page.
  absl::StatusOr<MirrorStats> stats() const {
    RANGELINE_DETAIL_ASSIGN(MirrorStats measured, detail::measureMirror(*table().reader().view()));
    measured.skippedRecords = metrics().recordsSkipped;
    return measured;
  }

  /// Counters and gauges, in constant time. It waits for no writer, and works on a closed store.
  MirrorMetrics metrics() const { return detail::metricsOf(table()); }

 private:
  friend struct detail::Access;
  using Typed = detail::TypedMirror<K, V>;
  using Coder = detail::TypedCoder<K, V>;
  using Builder = detail::BatchBuilder;

  explicit Mirror(std::shared_ptr<const Typed> mirror)
      : Reader<K, V>({mirror->definition.codec, {mirror, &mirror->table->reader()}}),
        mirror_(std::move(mirror)) {}

  const std::shared_ptr<const Typed>& internals() const { return mirror_; }
  detail::TableWriter& table() const { return *mirror_->table; }

  absl::Status write(const detail::KeyArgument<K>& key, const V* value,
                     const Origin* origin) const {
    RANGELINE_DETAIL_ASSIGN(const K* exact, detail::writableKey<K>(key));
    Coder coder = mirror_->coder();
    coder.hold(*exact, value);
    return table().commit(coder, [&](Builder& batch) { return batch.add(origin); });
  }

  /// Commits what `add(coder, key, batch)` adds, and returns whether that says it wrote.
  template <class Add>
  absl::StatusOr<bool> writeIf(const detail::KeyArgument<K>& key, const Add& add) const {
    RANGELINE_DETAIL_ASSIGN(const K* exact, detail::writableKey<K>(key));
    absl::StatusOr<bool> wrote = false;
    Coder coder = mirror_->coder();
    RANGELINE_DETAIL_TRY(table().commit(
        coder, [&](Builder& batch) { return (wrote = add(coder, *exact, batch)).status(); }));
    return wrote;
  }

  std::shared_ptr<const Typed> mirror_;
};

RANGELINE_DETAIL_END_MODE

namespace detail {
/// The mirror without its types. It keeps the mirror open.
template <class K, class V>
std::shared_ptr<TableWriter> tableOf(const Mirror<K, V>& mirror) {
  const std::shared_ptr<const TypedMirror<K, V>>& typed = Access::internals(mirror);
  return {typed, typed->table.get()};
}

}  // namespace detail

}  // namespace rangeline
