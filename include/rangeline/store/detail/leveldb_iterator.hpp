#pragma once

#include <absl/status/status.h>
#include <leveldb/iterator.h>

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/store/detail/leveldb_database.hpp"
#include "rangeline/store/store.hpp"

namespace rangeline::detail {

/// Walks the state that the database had when the iterator was made.
class LevelDbIterator final : public StoreIterator {
 public:
  explicit LevelDbIterator(std::shared_ptr<LevelDbDatabase> database)
      : database_(std::move(database)), handle_(database_->openIterator()) {}
  LevelDbIterator(const LevelDbIterator&) = delete;
  LevelDbIterator& operator=(const LevelDbIterator&) = delete;
  ~LevelDbIterator() override { database_->closeIterator(handle_); }

  absl::Status seek(std::string_view key) override {
    return moveBy([&](leveldb::Iterator& it) { it.Seek(toSlice(key)); });
  }
  absl::Status seekBefore(std::string_view key) override {
    return moveBy([&](leveldb::Iterator& it) {
      it.Seek(toSlice(key));
      if (it.Valid()) {
        it.Prev();
      } else if (it.status().ok()) {
        it.SeekToLast();
      }
    });
  }
  absl::Status next() override {
    return moveBy([](leveldb::Iterator& it) { it.Next(); });
  }
  absl::Status previous() override {
    return moveBy([](leveldb::Iterator& it) { it.Prev(); });
  }

  bool valid() const override { return valid_; }
  std::string_view key() const override { return key_; }
  std::string_view value() const override { return value_; }

 private:
  template <class Step>
  absl::Status moveBy(const Step& step) {
    valid_ = false;
    const std::lock_guard lock(handle_->mutex);
    // The error shares nothing, since ThreadSanitizer cannot see how a built abseil counts shares.
    if (!handle_->iterator) return {handle_->absence.code(), handle_->absence.message()};
    leveldb::Iterator& it = *handle_->iterator;
    step(it);
    // LevelDB skips a bad block and stays valid, on what may be an overwritten value.
    RANGELINE_DETAIL_TRY(database_->check(it.status()));
    if (it.Valid()) {
      key_.assign(it.key().data(), it.key().size());
      value_.assign(it.value().data(), it.value().size());
      valid_ = true;
    }
    return absl::OkStatus();
  }

  std::shared_ptr<LevelDbDatabase> database_;
  LevelDbDatabase::IteratorHandle handle_;
  bool valid_ = false;
  // Copies, because another thread may close the database while they are being read.
  std::string key_;
  std::string value_;
};

}  // namespace rangeline::detail
