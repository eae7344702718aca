#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/key_numbers.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/engine/format/edit.hpp"
#include "rangeline/engine/format/journal_entry.hpp"
#include "rangeline/engine/format/journal_record.hpp"
#include "rangeline/engine/read/current_reader.hpp"
#include "rangeline/engine/read/table.hpp"
#include "rangeline/engine/table/engine.hpp"
#include "rangeline/engine/tail/tail_writer.hpp"

namespace rangeline::detail {

/// Reads a mirror as the records of a commit that is being prepared will leave it. It does no work
/// for a record until a read needs it.
class PendingRecords {
 public:
  /// The records are those in the engine's `WriteBuffers`.
  explicit PendingRecords(Engine& engine) : engine_(&engine) {}

  /// A view of the mirror as it was before the commit.
  const TableView& before() {
    if (!before_) before_ = engine_->view();
    return *before_;
  }

  /// Lets go of the views, so that the commit need not copy what they share.
  void release() {
    before_.reset();
    after_.reset();
  }

  /// Sets `row` to the key's current value. It lasts until a record is added.
  absl::Status findCurrent(std::string_view key, CurrentRow& row) {
    return findUnsealed(key, row) ? absl::OkStatus() : findSealed(key, row);
  }

  /// `findCurrent`, for a key of which `findUnsealed` knows nothing.
  absl::Status findSealed(std::string_view key, CurrentRow& row) {
    if (findInCache(engine_->table(), engine_->live().state().epoch, key, row))
      return absl::OkStatus();
    return CurrentReader(before()).load(key, row);
  }

  /// As `findCurrent`, if the records so far or the tail settle the matter. It says whether they
  /// do.
  bool findUnsealed(std::string_view key, CurrentRow& row) {
    const OfKey* written = find(key);
    if (written == nullptr || written->lastLatest == 0)
      return findInTail(engine_->live().state().tails.front(), key, row);
    ByteReader in(bytesOf(written->lastLatest));
    const Table& table = engine_->table();
    Edit edit(table);
    edit.resolve(JournalRecord::read(in));
    row.clear();
    if (edit.hasValue) {
      row.hold(table.layouts, table.layouts.current(),
               engine_->nextEntry().sequenceBefore + written->lastLatest, edit.value, edit.rank)
          .IgnoreError();  // Only stored bytes can be damaged.
    }
    return true;
  }

  /// A view in which `key` has its records so far. Other keys may lack theirs.
  const TableView& viewOf(std::string_view key) {
    OfKey* written = find(key);
    if (written == nullptr) return before();
    apply(*written);
    return after_->view;
  }

  /// A place past which `key` is known to have no row in `index`, for the caller to read and to
  /// set. Any record of the key but a retraction resets it.
  std::optional<Place>& knownEnd(std::string_view key, const StoredIndex& index) {
    indexRecords();
    auto& ends = knownEnds_[std::string(key)];
    ends.resize(engine_->table().ranges.size());
    return ends[index.numberInKind];
  }

  /// A view with all the records so far.
  const TableView& viewOfAll() {
    indexRecords();
    for (; allApplied_ < records_.size(); ++allApplied_) apply(keys_[records_[allApplied_].key]);
    return after_ ? after_->view : before();
  }

 private:
  // Records are numbered from 1, and 0 is none.

  struct Indexed {
    std::size_t end = 0;      ///< where its bytes end
    std::size_t key = 0;      ///< its key's number
    std::size_t earlier = 0;  ///< the record before it of that key
  };

  struct OfKey {
    std::size_t last = 0;
    std::size_t lastLatest = 0;   ///< the last that won the point index
    std::size_t lastApplied = 0;  ///< the last that `after_` has
  };

  struct After {
    explicit After(const TableView& before) : view(before), writer(*before.table) {}

    TableView view;
    TailWriter writer;
  };

  std::string_view allBytes() const { return engine_->buffers().records; }
  std::size_t endOf(std::size_t number) const { return number == 0 ? 0 : records_[number - 1].end; }

  std::string_view bytesOf(std::size_t number) const {
    return allBytes().substr(endOf(number - 1), endOf(number) - endOf(number - 1));
  }

  void indexRecords() {
    for (ByteReader in(allBytes().substr(endOf(records_.size()))); !in.rest().empty();) {
      const JournalRecord record = JournalRecord::read(in);
      const std::size_t number = numbers_.insert(record.key);
      OfKey& key = number < keys_.size() ? keys_[number] : keys_.emplace_back();
      records_.push_back({allBytes().size() - in.rest().size(), number, key.last});
      key.last = records_.size();
      if (record.has(JournalRecord::kIsLatest)) key.lastLatest = key.last;
      if (!knownEnds_.empty() && !record.has(JournalRecord::kIsRetraction))
        knownEnds_.erase(std::string(record.key));
    }
  }

  OfKey* find(std::string_view key) {
    indexRecords();
    const std::optional<std::size_t> number = numbers_.find(key);
    return number ? &keys_[*number] : nullptr;
  }

  [[gnu::noinline]] void apply(OfKey& key) {
    if (!after_) after_ = std::make_unique<After>(before());
    std::vector<std::size_t> unapplied;
    for (std::size_t n = key.last; n > key.lastApplied; n = records_[n - 1].earlier)
      unapplied.push_back(n);
    key.lastApplied = key.last;
    for (; !unapplied.empty(); unapplied.pop_back()) {
      JournalEntry entry = engine_->nextEntry();
      TableState& state = after_->view.state.edit();
      state.commitPoint.sequence = entry.sequenceBefore += unapplied.back() - 1;
      entry.recordCount = 1;
      entry.records = bytesOf(unapplied.back());
      after_->writer.apply(entry, state).IgnoreError();  // Only stored bytes can be damaged.
    }
  }

  Engine* engine_;
  std::optional<TableView> before_;
  std::unique_ptr<After> after_;
  KeyNumbers numbers_;
  std::vector<OfKey> keys_;  ///< by their numbers
  std::vector<Indexed> records_;
  std::map<std::string, std::vector<std::optional<Place>>>
      knownEnds_;               ///< by key and `numberInKind`
  std::size_t allApplied_ = 0;  ///< `after_` has at least the records up to this one
};

}  // namespace rangeline::detail
