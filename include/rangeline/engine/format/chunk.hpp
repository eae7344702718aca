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
#include <utility>
#include "rangeline/base/detail/format_version.hpp"

#include "rangeline/base/detail/size_class.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/engine/format/chunk_format.hpp"
#include "rangeline/engine/format/column_packing.hpp"
#include "rangeline/engine/format/key_space.hpp"
#include "rangeline/engine/format/row_layouts.hpp"
#include "rangeline/rows/partition_point.hpp"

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
/// it points to follows it in one allocation, so a reader can load it all at once. Only cells that
/// a widening computes lie apart.
class Chunk {
 public:
  /// Parses an entry of a range index, given its whole store key.
  static absl::StatusOr<ChunkPtr> parse(std::string_view storeKey, std::string_view bytes,
                                        const RowLayouts& layouts, bool hasIds) {
    if (bytes.size() < kWordBytes) return damagedChunk();
    ByteReader in(bytes.substr(0, bytes.size() - kWordBytes));  // The last word is padding.
    const ChunkHeader header = ChunkHeader::read(in);
    if (!in.ok() || bytes.size() + storeKey.size() > kMostBytes || !layouts.has(header.layout) ||
        storeKey.size() <= KeySpace::kPrefixBytes ||
        header.keyBytes >= storeKey.size() - KeySpace::kPrefixBytes) {
      return damagedChunk();
    }
    const std::size_t width = layouts.rowKinds(layouts.current(), hasIds).size();
    ChunkPtr parsed = allocate(storeKey, startOf(storeKey, header), limitOf(storeKey, header),
                               bytes, width, header.packedKeyCount);
    RANGELINE_DETAIL_TRY(parsed.chunk_->read(bytes, header, in.rest(), layouts, hasIds));
    return parsed;
  }

  /// A chunk with no keys, which stands after the last chunk of an index.
  static ChunkPtr end(const KeySpace& space) {
    const std::string last = space.last();
    return allocate(last, last, space.limit(), {}, 0, 0);
  }

  std::string_view storeKey() const { return text(sizeof(Chunk), start_); }
  /// The least store key for which a seek is sure to find this chunk.
  std::string_view start() const { return text(start_, limit_); }
  /// The store key for which a seek finds the next chunk.
  std::string_view limit() const { return text(limit_, bytes_); }
  std::size_t memoryBytes() const { return memoryBytes_; }

  /// The format that a store must have to hold the chunk, which must be of the current layout.
  std::uint64_t format() const {
    const bool hasExceptions = std::any_of(columns(), reinterpret_cast<Column*>(packedKeys()),
                                           [](const Column& each) { return each.hasExceptions(); });
    return hasExceptions ? kRealExceptionsFormat : kFirstFormat;
  }

  /// The key that the chunk is stored under, which is the last of its keys.
  std::string_view key() const {
    return {at<char>(sizeof(Chunk) + KeySpace::kPrefixBytes), keyBytes_};
  }
  const Fence& low() const { return hasLow_ ? fences().low : kNoFence; }
  const Fence& high() const { return hasHigh_ ? fences().high : kNoFence; }
  bool isFirst() const { return !hasLow_; }
  bool isOpen() const { return !hasHigh_; }
  /// Whether it has the whole history of each of its keys.
  bool isWhole() const { return isFirst() && isOpen(); }

  /// Whether `place` lies between the fences. An absent `place` is the end of the history.
  bool covers(const Fence& place) const {
    if (!place) return isOpen();
    return (isFirst() || isBefore(*low(), *place)) && (isOpen() || !isBefore(*high(), *place));
  }

  /// Its keys are numbered from 0, packed keys first.
  std::size_t keyCount() const { return keyCount_; }
  std::string_view keyAt(std::size_t n) const {
    return n + 1 == keyCount_ ? key() : text(packedKeys()[n].keyBegin, packedKeys()[n].keyEnd);
  }
  Run rowsAt(std::size_t n) const {
    return {.key = keyAt(n),
            .columns = columns(),
            .begin = n == 0 ? 0 : packedKeys()[n - 1].endRow,
            .end = n + 1 == keyCount_ ? rows_ : packedKeys()[n].endRow,
            .totals = totals_.encoded.empty() ? nullptr : &totals_};
  }

  /// How many of its keys are less than `key`.
  std::size_t keysBefore(std::string_view key) const {
    return partitionPoint<std::size_t>(
        0, keyCount_, [&](std::size_t n) { return compareBytes(keyAt(n), key) < 0; });
  }

  /// The rows of `key`, which are none if the chunk lacks it.
  Run rows(std::string_view key) const {
    const std::size_t n = keyCount_ == 1 ? 0 : keysBefore(key);
    Run run = n < keyCount_ && keyAt(n) == key ? rowsAt(n) : Run();
    run.key = key;
    return run;
  }

 private:
  friend class ChunkPtr;

  struct PackedKeyEntry {
    std::uint32_t keyBegin;
    std::uint32_t keyEnd;
    std::uint32_t endRow;
  };

  /// The fences lie apart from the other members, since a reader of totals needs neither.
  struct Fences {
    Fence low;
    Fence high;
  };

  /// The largest chunk that is parsed: far above any that is written, and small enough for offsets
  /// of 32 bits.
  static constexpr std::size_t kMostBytes = std::size_t{1} << 28;

  template <class T>
  T* at(std::size_t offset) const {
    return reinterpret_cast<T*>(const_cast<char*>(reinterpret_cast<const char*>(this)) + offset);
  }
  std::string_view text(std::size_t begin, std::size_t end) const {
    return {at<char>(begin), end - begin};
  }
  Fences& fences() const { return *at<Fences>(fences_); }
  Column* columns() const { return at<Column>(fences_ + sizeof(Fences)); }
  PackedKeyEntry* packedKeys() const { return at<PackedKeyEntry>(packedKeys_); }

  [[gnu::cold]] static absl::Status damagedChunk() { return damaged("a chunk of a range index"); }

  static std::string startOf(std::string_view storeKey, const ChunkHeader& header) {
    std::string start(storeKey.substr(0, KeySpace::kPrefixBytes));
    const std::string_view key = storeKey.substr(KeySpace::kPrefixBytes, header.keyBytes);
    if (header.low) {
      appendChunkKey(start, key, placeAfter(*header.low));
    } else {
      start.append(header.packedKeyCount > 0 ? ByteReader(header.packedKeys).sized() : key);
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

  /// Makes a chunk with copies of the four strings, and leaves room for the columns and packed
  /// keys.
  static ChunkPtr allocate(std::string_view storeKey, std::string_view start,
                           std::string_view limit, std::string_view bytes, std::size_t width,
                           std::size_t packedKeyCount) {
    const std::size_t textBytes = storeKey.size() + start.size() + limit.size() + bytes.size();
    const std::size_t fences = sizeof(Chunk) + (textBytes / kWordBytes + 1) * kWordBytes;
    const std::size_t packedKeys = fences + sizeof(Fences) + width * sizeof(Column);
    const std::size_t size = sizeClassOf(packedKeys + packedKeyCount * sizeof(PackedKeyEntry));
    ChunkPtr made;
    Chunk& chunk = *(made.chunk_ = new (::operator new(size)) Chunk);
    std::size_t next = sizeof(Chunk);
    const auto hold = [&](std::string_view part) {
      next += part.copy(chunk.at<char>(next), part.size());
      return static_cast<std::uint32_t>(next);
    };
    chunk.start_ = hold(storeKey);
    chunk.limit_ = hold(start);
    chunk.bytes_ = hold(limit);
    hold(bytes);
    chunk.fences_ = static_cast<std::uint32_t>(fences);
    chunk.packedKeys_ = static_cast<std::uint32_t>(packedKeys);
    chunk.memoryBytes_ = static_cast<std::uint32_t>(size);
    return made;
  }

  [[gnu::noinline]] static void destroy(Chunk* chunk) {
    chunk->~Chunk();
    ::operator delete(chunk);
  }

  /// `header` and `packed`, the columns that follow it, point into `bytes`, of which the chunk has
  /// a copy.
  absl::Status read(std::string_view bytes, ChunkHeader header, std::string_view packed,
                    const RowLayouts& layouts, bool hasIds) {
    const auto inCopy = [&](std::string_view part) {
      return std::string_view(at<char>(bytes_) + (part.data() - bytes.data()), part.size());
    };
    if (header.low) header.low->rest = inCopy(header.low->rest);
    header.packedKeys = inCopy(header.packedKeys);
    header.totals = inCopy(header.totals);
    ByteReader in(inCopy(packed));
    keyBytes_ = static_cast<std::uint32_t>(header.keyBytes);
    rows_ = static_cast<std::uint32_t>(header.rows);
    if (!readFences(header) || !readPackedKeys(header)) return damagedChunk();
    ColumnUnpacker unpacker(in, rows_);
    const std::span<const ColumnKind> kinds = layouts.rowKinds(header.layout, hasIds);
    if (header.layout != layouts.current()) {
      Columns stored;
      for (const ColumnKind kind : kinds) stored.push_back(unpacker.next(kind));
      if (!in.finished()) return damagedChunk();
      RANGELINE_DETAIL_TRY(layouts.upgrade(header.layout, stored, rows_, widened_));
      std::uninitialized_copy_n(stored.data(), stored.size(), columns());
      memoryBytes_ += static_cast<std::uint32_t>(std::min(widened_.memoryBytes(), kMostBytes));
      return absl::OkStatus();
    }
    Column* column = columns();
    for (const ColumnKind kind : kinds) new (column++) Column(unpacker.next(kind));
    if (!in.finished()) return damagedChunk();
    const Column& heads = columns()[kHeadColumn];
    if (rows_ > 0) totals_ = {header.totals, rows_, heads.word(0), heads.word(rows_ - 1)};
    return absl::OkStatus();
  }

  /// Whether `placeAfter` can pass the fence. A walk along the chain would otherwise never end.
  static bool hasPlaceAfter(const Fence& fence) {
    return !fence || fence->sequence <= kLastSequence;
  }

  bool readFences(const ChunkHeader& header) {
    const std::string_view suffix = storeKey().substr(KeySpace::kPrefixBytes + keyBytes_);
    const auto& [low, high] =
        *new (at<Fences>(fences_)) Fences{header.low, readPlace(suffix.substr(1))};
    hasLow_ = low.has_value();
    hasHigh_ = high.has_value();
    return (hasHigh_ ? suffix[0] == '\0' : suffix == "\1") && hasPlaceAfter(low) &&
           hasPlaceAfter(high);
  }

  /// Also checks that the keys ascend, which a walk in either direction relies on.
  bool readPackedKeys(const ChunkHeader& header) {
    keyCount_ = static_cast<std::uint32_t>(header.packedKeyCount + 1);
    ByteReader in(header.packedKeys);
    std::uint64_t endRow = 0;
    std::string_view last;
    for (std::size_t n = 0; n < header.packedKeyCount; ++n) {
      const PackedKey packed = PackedKey::read(in);
      if (packed.rows == 0 || packed.rows >= rows_ - endRow ||
          (n > 0 && compareBytes(last, packed.key) >= 0))
        return false;
      endRow += packed.rows;
      last = packed.key;
      const auto begin = static_cast<std::uint32_t>(last.data() - at<char>(0));
      new (packedKeys() + n) PackedKeyEntry{begin, begin + static_cast<std::uint32_t>(last.size()),
                                            static_cast<std::uint32_t>(endRow)};
    }
    return in.finished() &&
           (keyCount_ == 1 || (last < key() && isWhole() && header.totals.empty()));
  }

  std::atomic<std::uint32_t> owners_ = 1;
  // Where the parts begin, counted from the chunk. The store key is the first.
  std::uint32_t start_ = 0;
  std::uint32_t limit_ = 0;
  std::uint32_t bytes_ = 0;
  std::uint32_t fences_ = 0;  ///< the columns follow them
  std::uint32_t packedKeys_ = 0;
  std::uint32_t memoryBytes_ = 0;

  std::uint32_t keyBytes_ = 0;
  std::uint32_t keyCount_ = 0;
  std::uint32_t rows_ = 0;
  bool hasLow_ = false;
  bool hasHigh_ = false;
  RunTotals totals_;
  WidenedCells widened_;
};

inline ChunkPtr::ChunkPtr(const ChunkPtr& other) noexcept : chunk_(other.chunk_) {
  if (chunk_ != nullptr) chunk_->owners_.fetch_add(1, std::memory_order_relaxed);
}

inline ChunkPtr::~ChunkPtr() {
  if (chunk_ != nullptr) release();
}

inline void ChunkPtr::release() {
  if (chunk_->owners_.fetch_sub(1, std::memory_order_acq_rel) == 1) Chunk::destroy(chunk_);
}

}  // namespace rangeline::detail
