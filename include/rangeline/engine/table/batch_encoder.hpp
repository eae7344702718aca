#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/read/secondary_source.hpp"
#include "rangeline/engine/table/pending_commit.hpp"
#include "rangeline/engine/table/write_lock.hpp"
#include "rangeline/mirror/detail/definition.hpp"
#include "rangeline/query/detail/query_parts.hpp"

namespace rangeline::detail {

template <class K, class V>
struct Core;
template <class K, class V>
absl::Status applyRecords(const Core<K, V>& core, std::span<const Record<K, V>> records);
template <class K, class V>
absl::Status writeRecord(const Core<K, V>& core, const K& key, const V* value);

/// An open mirror with its types. The handles share one.
template <class K, class V>
struct Core {
  using Index = typename Definition<K, V>::Index;

  Core(Definition<K, V> given, std::unique_ptr<Engine> opened)
      : definition(std::move(given)), engine(std::move(opened)) {
    for (const StoredIndex& index : engine->table().ranges)
      ranges.push_back(&definition.find(index.spec.name));
    for (const StoredIndex& index : engine->table().others)
      others.push_back(&definition.find(index.spec.name));
  }

  Definition<K, V> definition;
  std::unique_ptr<Engine> engine;
  std::vector<const Index*> ranges;  ///< these two by slot
  std::vector<const Index*> others;

  // Through pointers, only a source file that opens a mirror compiles its writes and sealing.
  absl::Status (*apply)(const Core&, std::span<const Record<K, V>>) = &applyRecords<K, V>;
  absl::Status (*write)(const Core&, const K&, const V*) = &writeRecord<K, V>;
  absl::Status (*commitAll)(std::span<PendingCommit* const>) = &PendingCommit::commitAll;
};

[[gnu::cold]] inline absl::Status inIndex(const absl::Status& status, std::string_view index) {
  return annotate(status, index.empty() ? "the point index" : "index " + quote(index));
}

/// Runs a mirror's codecs and processors over records, and adds what they make to a draft.
template <class K, class V>
class Stager {
 public:
  /// `core` must outlive it, and its `WriteLock` be held.
  explicit Stager(const Core<K, V>& core)
      : core_(&core), codec_(core.definition.codec.get()), draft_(*core.engine) {}

  PendingCommit& draft() { return draft_; }

  absl::Status add(std::span<const Record<K, V>> records) {
    for (const Record<K, V>& record : records) {
      const absl::Status status = add(record.key, record.value ? &*record.value : nullptr,
                                      record.origin ? &*record.origin : nullptr);
      if (!status.ok()) [[unlikely]]
        return annotate(status, fmt::format("record {} of the batch", &record - records.data()));
    }
    return absl::OkStatus();
  }

  /// No `value` deletes the key.
  absl::Status add(const K& key, const V* value, const Origin* origin = nullptr,
                   unsigned flags = 0) {
    if (origin != nullptr) {
      RANGELINE_DETAIL_ASSIGN(const bool isNew, draft_.admit(*origin));
      if (!isNew) {
        draft_.countSkipped();
        return absl::OkStatus();
      }
    } else {
      draft_.noteRecordWithoutOrigin();
    }
    WriteBuffers& buffers = draft_.buffers();
    buffers.key.clear();
    RANGELINE_DETAIL_TRY(encodeKey(*codec_->key, key, buffers.key));
    JournalRecord record{flags | JournalRecord::kIsLatest, buffers.key};
    if (value != nullptr) RANGELINE_DETAIL_TRY(encode(*value, record));
    const Interest interest = draft_.interestIn(record.key);
    if (origin != nullptr && isNumbered_) addOrigin(*origin, record);
    if (interest.isWatched) record.flags |= JournalRecord::kIsLogged;
    const bool needsPrevious =
        interest.needsPrevious || core_->definition.point.source || !core_->others.empty();
    if (needsPrevious) RANGELINE_DETAIL_TRY(addWithPrevious(key, value, record));
    return draft_.add(record, needsPrevious);
  }

  /// As `add`, but the record must become the key's current value, and keeps its dormant fields.
  absl::Status replace(const K& key, const V* value) {
    keepsDormantFields_ = true;
    RANGELINE_DETAIL_TRY(add(key, value));
    if (!hasLateRecord_) return absl::OkStatus();
    return failedPrecondition(
        "the update would lose to the current value under withLatestBy; do not lower that field, "
        "or add a late record with put");
  }

  /// Deletes the key with those bytes.
  absl::Status erase(std::string_view encodedKey, unsigned flags) {
    K key{};
    RANGELINE_DETAIL_TRY(codec_->key->read(encodedKey, key));
    return add(key, nullptr, nullptr, flags);
  }

  /// Call it once, after the last record and before the draft commits.
  absl::Status finish() {
    for (IndexWriter& writer : std::exchange(writers_, {})) {
      for (StoreWrite& write : Access::internals(writer))
        RANGELINE_DETAIL_TRY(draft_.add(std::move(write)));
    }
    return absl::OkStatus();
  }

  absl::Status commit() {
    RANGELINE_DETAIL_TRY(finish());
    PendingCommit* const draft = &draft_;
    return core_->commitAll({&draft, 1});
  }

 private:
  absl::Status encode(const V& value, JournalRecord& record) {
    WriteBuffers& buffers = draft_.buffers();
    buffers.row.clear();
    if (const absl::Status status = codec_->value->append(value, buffers.row); !status.ok())
      return annotate(status, "value");
    if (layouts_->hasDormantFields()) RANGELINE_DETAIL_TRY(addDormantCells(record.key));
    if (buffers.row.size() > kMaxValueBytes) {
      return invalidArgument("the value takes {} bytes encoded, and the limit is {}",
                             buffers.row.size(), kMaxValueBytes);
    }
    buffers.effects.clear();
    RANGELINE_DETAIL_TRY(addEffect(core_->definition.point.source, value, ""));
    for (const auto* index : core_->ranges) {
      RANGELINE_DETAIL_TRY(addEffect(index->builtIn.source, value, index->name));
      if (index->builtIn.id) RANGELINE_DETAIL_TRY(addEffect(index->builtIn.id, value, index->name));
    }
    record.flags |= JournalRecord::kHasValue;
    record.row = buffers.row;
    record.effects = buffers.effects;
    return absl::OkStatus();
  }

  absl::Status addDormantCells(std::string_view key) {
    const Column* values = layouts_->defaults().data();
    if (keepsDormantFields_) {
      RANGELINE_DETAIL_ASSIGN(const std::string_view entry, draft_.findLatest(key));
      if (!entry.empty()) {
        RANGELINE_DETAIL_TRY(row_.parse(entry, *layouts_));
        values = row_.values();
      }
    }
    layouts_->appendDormantCells(draft_.buffers().row, values);
    return absl::OkStatus();
  }

  absl::Status addEffect(const FieldSource<V>& source, const V& value, std::string_view index) {
    WriteBuffers& buffers = draft_.buffers();
    if (const absl::Status status = source.encode(value, buffers.field); !status.ok())
      return inIndex(status, index);
    appendSized(buffers.effects, buffers.field);
    return absl::OkStatus();
  }

  void addOrigin(const Origin& origin, JournalRecord& record) {
    std::string& bytes = draft_.buffers().origin;
    bytes.clear();
    RecordOrigin::of(origin, draft_.numberInMessage(origin)).appendTo(bytes);
    record.origin = bytes;
  }

  /// The work that depends on the key's current value.
  [[gnu::noinline]] absl::Status addWithPrevious(const K& key, const V* value,
                                                 JournalRecord& record) {
    RANGELINE_DETAIL_ASSIGN(const std::string_view entry, draft_.findLatest(record.key));
    record.previous = entry;
    const V* previous = nullptr;
    if (!entry.empty() && (core_->definition.point.source || !core_->others.empty())) {
      RANGELINE_DETAIL_TRY(row_.parse(entry, *layouts_));
      if (value != nullptr && ByteReader(record.effects).sized() < row_.rank())
        record.flags &= ~JournalRecord::kIsLatest;
      hasLateRecord_ |= !record.has(JournalRecord::kIsLatest);
      if (!core_->others.empty()) {
        previous = previous_ ? &*previous_ : &previous_.emplace();
        RANGELINE_DETAIL_TRY(codec_->value->read(row_.values(), 0, *previous_));
      }
    }
    const ProcessedRecord<K, V> processed{key, value, previous,
                                          record.has(JournalRecord::kIsLatest),
                                          record.has(JournalRecord::kIsPurge)};
    for (const StoredIndex& stored : core_->engine->table().others) {
      const auto& index = *core_->others[stored.slot];
      const absl::Status status =
          index.host ? index.host->process(processed, writerFor(stored))
                     : moveEntry(index.builtIn.source, stored, record.key, processed);
      if (!status.ok()) return inIndex(status, index.name);
    }
    return absl::OkStatus();
  }

  absl::Status moveEntry(const FieldSource<V>& source, const StoredIndex& index,
                         std::string_view key, const ProcessedRecord<K, V>& record) {
    if (!record.isLatest) return absl::OkStatus();
    std::string from;
    std::string to;
    if (record.previous != nullptr) RANGELINE_DETAIL_TRY(source.encode(*record.previous, from));
    if (record.value != nullptr) RANGELINE_DETAIL_TRY(source.encode(*record.value, to));
    if (from == to) return absl::OkStatus();
    if (!from.empty())
      RANGELINE_DETAIL_TRY(draft_.add({secondaryEntry(index.space, from, key).key, std::nullopt}));
    return to.empty() ? absl::OkStatus() : draft_.add(secondaryEntry(index.space, to, key));
  }

  IndexWriter& writerFor(const StoredIndex& index) {
    if (writers_.empty()) {
      for (const StoredIndex& other : core_->engine->table().others) {
        writers_.push_back(Access::make<IndexWriter>(draft_.view().stored, other.space));
      }
    }
    return writers_[index.slot];
  }

  const Core<K, V>* core_;
  const RecordCodec<K, V>* codec_;
  PendingCommit draft_;
  bool isNumbered_ = core_->engine->changelog() || core_->engine->feed()->hasSubscribers();
  const RowLayouts* layouts_ = &core_->engine->table().layouts;
  bool keepsDormantFields_ = false;
  bool hasLateRecord_ = false;
  LatestRow row_;
  std::optional<V> previous_;
  std::vector<IndexWriter> writers_;  ///< by slot
};

/// Commits what `stage(stager)` adds, as one batch.
template <class K, class V, class Stage>
absl::Status commitBatch(const Core<K, V>& core, const Stage& stage) {
  const WriteLock lock(*core.engine);
  RANGELINE_DETAIL_TRY(lock.status());
  Stager<K, V> stager(core);
  RANGELINE_DETAIL_TRY(stage(stager));
  return stager.commit();
}

template <class K, class V>
absl::Status applyRecords(const Core<K, V>& core, std::span<const Record<K, V>> records) {
  return commitBatch(core, [&](Stager<K, V>& stager) { return stager.add(records); });
}

/// No `value` deletes the key.
template <class K, class V>
absl::Status writeRecord(const Core<K, V>& core, const K& key, const V* value) {
  return commitBatch(core, [&](Stager<K, V>& stager) { return stager.add(key, value); });
}

}  // namespace rangeline::detail
