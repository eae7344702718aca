#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/engine/format/chunk.hpp"
#include "rangeline/engine/read/table.hpp"

namespace rangeline::detail {

/// Finds the chunks of one range index in one view, which must outlive it. It is fastest when asked
/// for them in ascending order.
class ChunkReader {
 public:
  /// Without `wantsRows` the caller expects the chunks' totals to do.
  ChunkReader(const TableView& view, const StoredIndex& index, bool wantsRows = true)
      : view_(&view),
        index_(&index),
        prefetchBytes_(wantsRows ? kPrefetchedBytes : ChunkCache::kHeaderBytes),
        iterator_(*view.stored, index.space) {}

  const StoredIndex& index() const { return *index_; }
  std::uint64_t chunksRead() const { return chunksRead_; }

  /// Lifts the limit on what this reader adds to the cache, for a caller that comes back to the
  /// same chunks.
  void cacheAll() { cachesAll_ = true; }

  /// Undoes a false `wantsRows`.
  void expectRows() { prefetchBytes_ = kPrefetchedBytes; }

  /// The last chunk that was found.
  const ChunkPtr& chunk() const { return found_.chunk; }

  /// Starts to load what a `find` of `key` looks at first, while the caller does something else.
  void expect(std::string_view key) {
    aimAt(key);
    cache().chunks().prefetchPlace(target_);
  }

  /// Finds the chunk of `key` that covers `place`. If the key has no rows, that is one which lacks
  /// it, or the end.
  absl::Status find(std::string_view key, const Fence& place) {
    aimAt({});
    appendChunkKey(target_, key, place);
    RANGELINE_DETAIL_TRY(seek(!place, prefetchBytes_));
    const Chunk& found = *chunk();
    if (found.key() != key || found.keyCount() == 0) return found.low() ? brokenChain() : ok();
    return found.covers(place) ? ok() : brokenChain();
  }

  /// Finds the first chunk that has a key at or after `bound`, or the end.
  absl::Status findFrom(std::string_view bound) {
    aimAt(bound);
    return seek(false, ChunkCache::kHeaderBytes);
  }

  /// Finds the chunk after `last`, or the end.
  absl::Status findNext(const Chunk& last) {
    if (&last == chunk().get() && nextAhead_ < ahead_.size() && isNext(ahead_[nextAhead_])) {
      takeNextAhead();
      return ok();
    }
    target_ = last.limit();
    return seek(false, prefetchBytes_);
  }

  /// As `findNext` for the last chunk found, which has a high fence.
  absl::Status findNextInChain() {
    // Held, since `findNext` lets go of it.
    const ChunkPtr last = chunk();
    RANGELINE_DETAIL_TRY(findNext(*last));
    return chunk()->start() == last->limit() && !chunk()->isFirst() ? ok() : brokenChain();
  }

  /// Finds the last chunk whose own key is before `bound`, or the last of all. If there is none,
  /// it finds the end.
  absl::Status findBefore(const std::string* bound) {
    const KeySpace& space = index_->space;
    target_ = bound != nullptr ? space.storeKey(*bound) : space.last();
    if (ChunkPtr cached = cache().chunks().findBefore(target_, epoch())) {
      take({std::move(cached)});
      return ok();
    }
    RANGELINE_DETAIL_TRY(bound != nullptr ? iterator_.seekBefore(*bound) : iterator_.seekLast());
    target_ = space.last();
    return loadFromIterator();
  }

  /// Counts the last chunk found as read, once.
  void noteRead() {
    if (!std::exchange(isCounted_, true) && chunk()->keyCount() > 0) ++chunksRead_;
  }

  [[gnu::cold]] absl::Status brokenChain() const {
    return damaged(fmt::format("the chain of chunks in index {} of mirror {}",
                               quote(index_->spec.name), quote(view_->table->name)));
  }

 private:
  static constexpr std::size_t kPrefetchedBytes = 2560;
  static constexpr std::size_t kMostAhead = 16;
  static constexpr std::size_t kWarmedBytes = std::size_t{64} << 10;

  static absl::Status ok() { return absl::OkStatus(); }
  SealedCache& cache() const { return *view_->table->cache; }
  std::uint64_t epoch() const { return view_->state->epoch; }

  void aimAt(std::string_view key) {
    // It has room for a place too, so that it grows once at most.
    const std::size_t bytes = KeySpace::kPrefixBytes + key.size() + 4 * kWordBytes;
    if (target_.capacity() < bytes) target_.reserve(bytes);
    target_.clear();
    target_.append(index_->space.prefix()).append(key);
  }

  void take(FoundChunk&& found) {
    found_ = std::move(found);
    isCounted_ = false;
  }

  absl::Status seek(bool isOpenChunk, std::size_t prefetchBytes) {
    return found_.answers(target_) || takeAhead() || takeCached(prefetchBytes) ? ok()
                                                                               : load(isOpenChunk);
  }

  bool takeAhead() {
    while (nextAhead_ < ahead_.size() && ahead_[nextAhead_].chunk->storeKey() < target_)
      ++nextAhead_;
    if (nextAhead_ == ahead_.size() || target_ < ahead_[nextAhead_].from()) return false;
    takeNextAhead();
    return true;
  }

  bool isNext(const FoundChunk& later) const {
    const std::string_view limit = chunk()->limit();
    const int order = later.from().compare(limit);
    return order == 0 || (order < 0 && limit <= later.chunk->storeKey());
  }

  void takeNextAhead() {
    prefetchBeyond();
    take(std::move(ahead_[nextAhead_++]));
    cache().countHit();
    ++streak_;
    if (nextAhead_ < ahead_.size() && prefetchBytes_ > ChunkCache::kHeaderBytes)
      ahead_[nextAhead_].prefetch(prefetchBytes_);
  }

  /// Each chunk that is taken prefetches one that the next look at the cache will give. A burst of
  /// prefetches there would stall.
  void prefetchBeyond() const {
    if (ahead_.size() == kMostAhead && beyond_[nextAhead_] != nullptr)
      prefetch(beyond_[nextAhead_], ChunkCache::kHeaderBytes);
  }

  /// Looks for `target_` in the cache. It takes more chunks ahead each time that the last ones turn
  /// out to be needed.
  bool takeCached(std::size_t prefetchBytes) {
    if (2 * streak_ < ahead_.size()) aheadCount_ = 0;
    const std::size_t most = aheadCount_ / 2;
    aheadCount_ = std::min(2 * kMostAhead, aheadCount_ + most + 1);
    ahead_.clear();
    nextAhead_ = streak_ = 0;
    if (!cache().chunks().find(target_, epoch(), prefetchBytes, found_, most, ahead_,
                               std::span(beyond_).first(most == kMostAhead ? most : 0)))
      return false;
    cache().countHit();
    isCounted_ = false;
    return true;
  }

  [[gnu::noinline]] absl::Status load(bool isOpenChunk) {
    cache().countMiss();
    if (isOpenChunk && !iterator_.isOpen()) {
      // An open chunk's key is known, so bloom filters spare the search most of the files.
      RANGELINE_DETAIL_ASSIGN(const auto bytes, view_->stored->get(target_));
      if (bytes) return parse(target_, *bytes);
    }
    // The end of an index is the one target outside its prefix.
    if (!target_.starts_with(index_->space.prefix())) return keepEnd();
    const bool isFirstSeek = !iterator_.isOpen();
    RANGELINE_DETAIL_TRY(
        iterator_.advanceTo(std::string_view(target_).substr(KeySpace::kPrefixBytes)));
    RANGELINE_DETAIL_TRY(loadFromIterator());
    if (isFirstSeek && iterator_.valid()) warmCache();
    return ok();
  }

  /// A seek costs several steps, so while the cache has room each brings in the chunks that follow.
  /// Nobody has asked for those, so their errors are for whoever does.
  void warmCache() {
    ChunkPtr last = chunk();
    for (std::size_t bytes = last->memoryBytes();
         bytes < kWarmedBytes && cache().wants(last->limit(), epoch());
         bytes += last->memoryBytes()) {
      if (!iterator_.step(false).ok()) return iterator_.close();
      if (!iterator_.valid()) return;
      absl::StatusOr<ChunkPtr> next = parseEntry(iterator_.storeKey(), iterator_.value());
      if (!next.ok()) return;
      cache().addChunk(FoundChunk::bySeek(last->limit(), *next), epoch());
      last = *std::move(next);
    }
  }

  absl::Status loadFromIterator() {
    if (iterator_.valid()) return parse(iterator_.storeKey(), iterator_.value());
    return keepEnd();
  }

  absl::Status keepEnd() {
    keep(Chunk::end(index_->space));
    return ok();
  }

  absl::StatusOr<ChunkPtr> parseEntry(std::string_view storeKey, std::string_view bytes) const {
    return Chunk::parse(storeKey, bytes, view_->table->layouts, index_->replacement.hasLastCell());
  }

  absl::Status parse(std::string_view storeKey, std::string_view bytes) {
    RANGELINE_DETAIL_ASSIGN(ChunkPtr parsed, parseEntry(storeKey, bytes));
    keep(std::move(parsed));
    return ok();
  }

  void keep(ChunkPtr loaded) {
    take(FoundChunk::bySeek(target_, std::move(loaded)));
    addedBytes_ += found_.memoryBytes;
    if (cachesAll_ || addedBytes_ <= cache().readerBytes()) cache().addChunk(found_, epoch());
  }

  const TableView* view_;
  const StoredIndex* index_;
  std::size_t prefetchBytes_;
  SpaceIterator iterator_;
  std::string target_;  ///< a store key
  FoundChunk found_;
  bool isCounted_ = false;
  bool cachesAll_ = false;
  std::uint64_t chunksRead_ = 0;
  std::size_t addedBytes_ = 0;

  std::vector<FoundChunk> ahead_;
  std::array<const void*, kMostAhead> beyond_{};  ///< of use only while `ahead_` is full
  std::size_t nextAhead_ = 0;
  std::size_t streak_ = 0;      ///< how many of `ahead_` were needed
  std::size_t aheadCount_ = 0;  ///< twice what the next look at the cache takes
};

}  // namespace rangeline::detail
