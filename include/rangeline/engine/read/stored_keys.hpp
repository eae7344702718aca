#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "rangeline/engine/format/key_space.hpp"
#include "rangeline/engine/read/chunk_reader.hpp"

// The keys that the store holds of one index, in either direction. `start` stops on the first key
// inside the near end of a range, and the caller watches for the far end.

namespace rangeline::detail {

/// The stored keys of the point index. The snapshot and the space must outlive it.
class LatestKeys {
 public:
  LatestKeys(const StoreSnapshot& snapshot, const KeySpace& space) : entry_(snapshot, space) {}

  absl::Status start(const ByteRange& keys, bool backward) {
    return entry_.seekStart(keys, backward);
  }
  absl::Status step(bool backward) { return entry_.step(backward); }

  bool valid() const { return entry_.valid(); }
  /// Whether `step` may ask the store.
  static bool mayRead(bool /*backward*/) { return true; }
  std::string_view key() const { return entry_.key(); }
  std::string_view entry() const { return entry_.value(); }

 private:
  SpaceIterator entry_;
};

/// The stored keys of a range index. Others may use `chunks` between steps.
class HistoryKeys {
 public:
  explicit HistoryKeys(ChunkReader& chunks) : chunks_(&chunks) {}

  absl::Status start(const ByteRange& keys, bool backward) {
    if (backward && !keys.to) return enterBefore(nullptr);
    const std::string& bound = backward ? *keys.to : keys.from;
    RANGELINE_DETAIL_TRY(chunks_->findFrom(bound));
    chunk_ = chunks_->chunk();
    at_ = chunk_->keysBefore(bound);
    if (!backward) return chunk_->low() ? chunks_->brokenChain() : absl::OkStatus();
    return at_-- > 0 ? absl::OkStatus() : enterBefore(&bound);
  }

  absl::Status step(bool backward) {
    if (mayRead(backward)) return leaveChunk(backward);
    at_ = backward ? at_ - 1 : at_ + 1;
    return absl::OkStatus();
  }

  /// Steps forward if the chunk has another key, and `accept` likes it.
  template <class Accept>
  bool stepInChunk(Accept accept) {
    if (mayRead(false) || !accept(chunk_->keyAt(at_ + 1))) return false;
    ++at_;
    return true;
  }

  bool valid() const { return at_ < chunk_->keyCount(); }
  bool mayRead(bool backward) const { return backward ? at_ == 0 : at_ + 1 == chunk_->keyCount(); }
  std::string_view key() const { return chunk_->keyAt(at_); }

  /// Whether `rows()` are all the key's sealed rows.
  bool hasAllRows() const { return chunk_->isWhole(); }
  Run rows() const { return chunk_->rowsAt(at_); }

 private:
  absl::Status leaveChunk(bool backward) {
    if (backward) {
      const std::string bound(key());
      return enterBefore(&bound);
    }
    // The reader has often followed the key's chain to its end.
    const Chunk& read = *chunks_->chunk();
    if (chunk_->isOpen() || (read.isOpen() && read.key() == chunk_->key())) {
      RANGELINE_DETAIL_TRY(chunks_->findNext(chunk_->isOpen() ? *chunk_ : read));
    } else if (std::string bound(key()); skipExtensions(bound)) {
      RANGELINE_DETAIL_TRY(chunks_->findFrom(bound));
    } else {
      at_ = chunk_->keyCount();
      return absl::OkStatus();
    }
    return enterFirstKey();
  }

  absl::Status enterFirstKey() {
    const ChunkPtr last = std::exchange(chunk_, chunks_->chunk());
    at_ = 0;
    const bool follows = !valid() || (chunk_->isFirst() && compareBytes(last->key(), key()) < 0);
    return follows ? absl::OkStatus() : chunks_->brokenChain();
  }

  absl::Status enterBefore(const std::string* bound) {
    RANGELINE_DETAIL_TRY(chunks_->findBefore(bound));
    chunk_ = chunks_->chunk();
    at_ = chunk_->keyCount() - 1;
    return chunk_->high() ? chunks_->brokenChain() : absl::OkStatus();
  }

  ChunkReader* chunks_;
  ChunkPtr chunk_;
  std::size_t at_ = 0;
};

}  // namespace rangeline::detail
