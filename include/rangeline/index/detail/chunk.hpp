#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/index/detail/chunk_format.hpp"
#include "rangeline/index/detail/column_packing.hpp"
#include "rangeline/index/detail/key_space.hpp"
#include "rangeline/index/detail/row_layouts.hpp"

namespace rangeline::detail {

class Chunk;

/// A share in a chunk, or null. Unlike `std::shared_ptr`, it keeps its count in the chunk, which
/// saves each reader a cache miss.
class ChunkPtr {
 public:
  ChunkPtr() = default;
  ChunkPtr(const ChunkPtr& other) noexcept;
  ChunkPtr(ChunkPtr&& other) noexcept : chunk_(std::exchange(other.chunk_, nullptr)) {}
  ChunkPtr& operator=(ChunkPtr other) noexcept {
    std::swap(chunk_, other.chunk_);
    return *this;
  }
  ~ChunkPtr();

  explicit operator bool() const { return chunk_ != nullptr; }
  const Chunk* get() const { return chunk_; }
  const Chunk& operator*() const { return *chunk_; }
  const Chunk* operator->() const { return chunk_; }

 private:
  friend class Chunk;

  inline void release();

  Chunk* chunk_ = nullptr;
};

/// A chunk, checked and ready for random access; its rows stay packed. It never changes. All that
/// it points to follows it in one allocation, so a reader can load it all at once.
class Chunk {
 public:
  /// Parses an entry of a range index, given its whole store key.
  static absl::StatusOr<ChunkPtr> parse(std::string_view storeKey, std::string_view bytes,
                                        const RowLayouts& layouts, bool hasIds) {
    ByteReader in(bytes);
    const ChunkHeader header = ChunkHeader::read(in);
    if (!in.ok() || !layouts.has(header.layout) || storeKey.size() <= KeySpace::kPrefixBytes ||
        header.keyBytes >= storeKey.size() - KeySpace::kPrefixBytes) {
      return damagedChunk();
    }
    const std::size_t width = layouts.rowKinds(layouts.current(), hasIds).size();
    ChunkPtr parsed =
        allocate(storeKey, startOf(storeKey, header), limitOf(storeKey, header), bytes,
                 width * sizeof(Column) + header.lodgerCount * sizeof(HeldLodger));
    if (!parsed.chunk_->read(layouts, hasIds, width)) return damagedChunk();
    return parsed;
  }

  /// Stands after the last chunk of an index, and has no keys.
  static ChunkPtr end(const KeySpace& space) {
    const std::string last = space.last();
    return allocate(last, last, space.limit(), {}, 0);
  }

  std::string_view storeKey() const { return storeKey_; }
  /// A seek for any store key from this one up to its own finds it.
  std::string_view start() const { return start_; }
  /// A seek for this store key finds the next chunk.
  std::string_view limit() const { return limit_; }
  std::size_t memoryBytes() const { return memoryBytes_; }

  /// Its own key, which is its last.
  std::string_view key() const { return key_; }
  const Fence& low() const { return low_; }
  const Fence& high() const { return high_; }
  /// Whether it has the whole history of each of its keys.
  bool isWhole() const { return !low_ && !high_; }

  /// No `place` stands for the end of the history.
  bool covers(const Fence& place) const {
    if (!place) return !high_;
    return (!low_ || isBefore(*low_, *place)) && (!high_ || !isBefore(*high_, *place));
  }

  /// Its keys are numbered from 0, lodgers first.
  std::size_t keyCount() const { return keyCount_; }
  std::string_view keyAt(std::size_t n) const {
    if (n + 1 == keyCount_) return key_;
    return {bytes_.data() + lodgers_[n].keyOffset, lodgers_[n].keyBytes};
  }
  Run rowsAt(std::size_t n) const {
    return {.key = keyAt(n),
            .columns = columns_,
            .begin = n == 0 ? 0 : lodgers_[n - 1].endRow,
            .end = n + 1 == keyCount_ ? rows_ : lodgers_[n].endRow,
            .totals = totals_.encoded.empty() ? nullptr : &totals_};
  }

  /// How many of its keys are less than `key`.
  std::size_t rank(std::string_view key) const {
    std::size_t low = 0;
    for (std::size_t high = keyCount_; low < high;) {
      const std::size_t middle = (low + high) / 2;
      if (keyAt(middle) < key) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /// None if it lacks the key.
  Run rows(std::string_view key) const {
    const std::size_t n = keyCount_ == 1 ? 0 : rank(key);
    Run run = n < keyCount_ && keyAt(n) == key ? rowsAt(n) : Run();
    run.key = key;
    return run;
  }

 private:
  friend class ChunkPtr;

  struct HeldLodger {
    std::uint32_t keyOffset;
    std::uint32_t keyBytes;
    std::uint32_t endRow;
  };

  static absl::Status damagedChunk() { return damaged("a chunk of a range index"); }

  static std::string startOf(std::string_view storeKey, const ChunkHeader& header) {
    std::string start(storeKey.substr(0, KeySpace::kPrefixBytes));
    const std::string_view key = storeKey.substr(KeySpace::kPrefixBytes, header.keyBytes);
    if (header.low) {
      appendChunkKey(start, key, placeAfter(*header.low));
    } else {
      start.append(header.lodgerCount > 0 ? ByteReader(header.lodgers).sized() : key);
    }
    return start;
  }

  static std::string limitOf(std::string_view storeKey, const ChunkHeader& header) {
    std::string limit(storeKey.substr(0, KeySpace::kPrefixBytes + header.keyBytes));
    if (const Fence high = readPlace(storeKey.substr(limit.size() + 1))) {
      appendChunkKey(limit, {}, placeAfter(*high));
    } else {
      skipExtensions(limit);
    }
    return limit;
  }

  /// Copies the four, and leaves `spareBytes` at `columns_`.
  static ChunkPtr allocate(std::string_view storeKey, std::string_view start,
                           std::string_view limit, std::string_view bytes, std::size_t spareBytes) {
    const std::size_t textBytes = storeKey.size() + start.size() + limit.size() + bytes.size();
    const std::size_t spareOffset = sizeof(Chunk) + (textBytes / kWordBytes + 1) * kWordBytes;
    char* const memory = static_cast<char*>(::operator new(spareOffset + spareBytes));
    ChunkPtr made;
    Chunk* const chunk = made.chunk_ = new (memory) Chunk;
    char* next = memory + sizeof(Chunk);
    const auto hold = [&](std::string_view text) {
      next += text.copy(next, text.size());
      return std::string_view(next - text.size(), text.size());
    };
    chunk->storeKey_ = hold(storeKey);
    chunk->start_ = hold(start);
    chunk->limit_ = hold(limit);
    chunk->bytes_ = hold(bytes);
    chunk->columns_ = reinterpret_cast<Column*>(memory + spareOffset);
    chunk->memoryBytes_ = spareOffset + spareBytes;
    return made;
  }

  bool read(const RowLayouts& layouts, bool hasIds, std::size_t width) {
    if (bytes_.size() < kWordBytes) return false;
    ByteReader in(bytes_.substr(0, bytes_.size() - kWordBytes));
    const ChunkHeader header = ChunkHeader::read(in);
    key_ = storeKey_.substr(KeySpace::kPrefixBytes, header.keyBytes);
    low_ = header.low;
    rows_ = header.rows;
    if (!in.ok() || !readHigh(storeKey_.substr(KeySpace::kPrefixBytes + key_.size())) ||
        !hasPlaceAfter(low_) || !hasPlaceAfter(high_) || !readLodgers(header, width)) {
      return false;
    }
    Columns columns;
    ColumnUnpacker unpacker(in, rows_);
    for (const ColumnKind kind : layouts.rowKinds(header.layout, hasIds))
      columns.push_back(unpacker.next(kind));
    if (!in.finished()) return false;
    layouts.upgrade(header.layout, columns);
    std::uninitialized_copy_n(columns.data(), width, columns_);
    if (header.layout == layouts.current() && rows_ > 0) {
      totals_ = {header.totals, rows_, columns[kHeadColumn].word(0),
                 columns[kHeadColumn].word(rows_ - 1)};
    }
    return true;
  }

  /// A walk along the chain goes on from there, and would otherwise go round in circles.
  static bool hasPlaceAfter(const Fence& fence) {
    return !fence || fence->sequence <= kLastSequence;
  }

  bool readHigh(std::string_view suffix) {
    if (suffix == "\1") return true;
    high_ = readPlace(suffix.substr(1));
    return suffix[0] == '\0' && high_;
  }

  /// A walk in either direction relies on their order.
  bool readLodgers(const ChunkHeader& header, std::size_t width) {
    lodgers_ = reinterpret_cast<HeldLodger*>(columns_ + width);
    keyCount_ = header.lodgerCount + 1;
    ByteReader in(header.lodgers);
    std::uint64_t endRow = 0;
    std::string_view last;
    for (std::size_t n = 0; n < header.lodgerCount; ++n) {
      const Lodger lodger = Lodger::read(in);
      if (lodger.rows == 0 || lodger.rows >= rows_ - endRow || (n > 0 && lodger.key <= last))
        return false;
      endRow += lodger.rows;
      last = lodger.key;
      new (lodgers_ + n)
          HeldLodger{static_cast<std::uint32_t>(last.data() - bytes_.data()),
                     static_cast<std::uint32_t>(last.size()), static_cast<std::uint32_t>(endRow)};
    }
    return in.finished() && (keyCount_ == 1 || (last < key_ && isWhole() && header.totals.empty()));
  }

  std::atomic<std::size_t> owners_ = 1;
  std::string_view storeKey_;
  std::string_view start_;
  std::string_view limit_;
  std::string_view key_;
  std::string_view bytes_;
  Fence low_;
  Fence high_;
  RunTotals totals_;
  Column* columns_ = nullptr;
  HeldLodger* lodgers_ = nullptr;
  std::size_t keyCount_ = 0;
  std::size_t rows_ = 0;
  std::size_t memoryBytes_ = 0;
};

inline ChunkPtr::ChunkPtr(const ChunkPtr& other) noexcept : chunk_(other.chunk_) {
  if (chunk_ != nullptr) chunk_->owners_.fetch_add(1, std::memory_order_relaxed);
}

inline ChunkPtr::~ChunkPtr() {
  if (chunk_ != nullptr) release();
}

inline void ChunkPtr::release() {
  static_assert(std::is_trivially_destructible_v<Chunk>);
  if (chunk_->owners_.fetch_sub(1, std::memory_order_acq_rel) == 1) ::operator delete(chunk_);
}

}  // namespace rangeline::detail
