#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "rangeline/engine/read/open_source.hpp"
#include "rangeline/engine/seal/history_builder.hpp"
#include "rangeline/mirror/detail/definition.hpp"
#include "rangeline/query/detail/fold.hpp"

namespace rangeline::detail {

/// Runs one new index's processor over stored rows, in bounded steps; see `FillIndex`.
template <class K, class V>
class IndexFiller {
 public:
  /// `definition` and `source` must outlive it.
  IndexFiller(const Definition<K, V>& definition, const TableView& source,
              const std::shared_ptr<const Table>& target)
      : definition_(&definition),
        source_(&source),
        target_(target),
        stored_(target->ranges.empty() ? &target->others.front() : &target->ranges.front()),
        index_(&definition.find(stored_->spec.name)),
        histories_(target, definition.options.chunkRows) {}

  absl::Status run() {
    constexpr std::size_t kMostStepBytes = std::size_t{4} << 20;
    const std::size_t stepBytes = std::min(kMostStepBytes, definition_->options.memoryBytes / 8);
    RANGELINE_DETAIL_ASSIGN(report_.total, countRows(openRows()));
    RowStream rows = openRows();
    while (rows.next().ok() && !rows.run().empty()) {
      for (std::size_t row = rows.run().begin; row < rows.run().end; ++row) {
        if (bytes_ > stepBytes) RANGELINE_DETAIL_TRY(finishStep());
        RANGELINE_DETAIL_TRY(add(rows.run(), row));
        ++report_.done;
      }
    }
    RANGELINE_DETAIL_TRY(rows.error());
    return finishStep();
  }

 private:
  RowStream openRows() const {
    const std::optional<std::string>& from = definition_->migration.fills.at(index_->name);
    return openAll(*source_, from ? *source_->table->findIndex(IndexKind::kRange, *from) : nullptr);
  }

  absl::Status add(const Run& run, std::size_t at) {
    const RecordCodec<K, V>& codec = *definition_->codec;
    RANGELINE_DETAIL_TRY(codec.value->read(run.values(), at, entry_.value));
    HistoryBuilder::Row row{std::string(run.key), placeOf(run.columns, at).sequence};
    appendEncodedRow(row.value, target_->layouts.valueKinds(target_->layouts.current()),
                     run.values(), at);
    RANGELINE_DETAIL_TRY(index_->builtIn.source.encode(entry_.value, row.range));
    RANGELINE_DETAIL_TRY(index_->builtIn.id.encode(entry_.value, row.id));
    bytes_ += sizeof(row) + row.key.size() + row.range.size() + row.id.size() + row.value.size();
    if (index_->host) return process(row);
    if (row.range.empty()) return absl::OkStatus();
    if (stored_->spec.kind == IndexKind::kSecondary) {
      writes_.push_back(secondaryEntry(stored_->space, row.range, row.key));
    } else {
      histories_.add(std::move(row));
    }
    return absl::OkStatus();
  }

  absl::Status process(const HistoryBuilder::Row& row) {
    if (row.key != key_) {
      key_ = row.key;
      RANGELINE_DETAIL_TRY(definition_->codec->key->read(key_, entry_.key));
      std::string buffer;
      RANGELINE_DETAIL_ASSIGN(const auto latest, source_->findLatest(key_, nullptr, buffer));
      latestSequence_ = sequenceOfLatest(latest);
    }
    if (!writer_)
      writer_.emplace(Access::make<IndexWriter>(target_->store->snapshot(), stored_->space));
    return index_->host->process(
        {entry_.key, &entry_.value, nullptr, row.sequence == latestSequence_, false}, *writer_);
  }

  absl::Status finishStep() {
    if (writer_) writes_ = Access::internals(*writer_);
    if (stored_->spec.kind == IndexKind::kRange) {
      RANGELINE_DETAIL_ASSIGN(writes_, histories_.takeWrites());
    }
    writer_.reset();
    bytes_ = 0;
    RANGELINE_DETAIL_TRY(target_->store->write(std::exchange(writes_, {})));
    report_.subject = index_->name;
    if (definition_->migration.onProgress) definition_->migration.onProgress(report_);
    return absl::OkStatus();
  }

  const Definition<K, V>* definition_;
  const TableView* source_;
  std::shared_ptr<const Table> target_;
  const StoredIndex* stored_;
  const typename Definition<K, V>::Index* index_;

  HistoryBuilder histories_;
  StoreBatch writes_;
  std::optional<IndexWriter> writer_;
  std::size_t bytes_ = 0;
  ProgressReport report_;

  Entry<K, V> entry_{};
  std::string key_;
  std::uint64_t latestSequence_ = 0;
};

}  // namespace rangeline::detail
