#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "rangeline/engine/catalog/catalog.hpp"

// What is dropped is first listed as garbage in one atomic write, and then deleted in steps. After
// a crash the list is still there, and the next opening goes on with it.

namespace rangeline::detail {

/// Deletes the entries with keys in [`from`, `to`) in bounded steps, and says how many there were.
inline absl::StatusOr<std::uint64_t> deleteEntries(Store& store, const std::string& from,
                                                   const std::string& to) {
  constexpr std::size_t kStepEntries = 1000;
  const std::unique_ptr<StoreIterator> entry = store.snapshot()->iterator();
  RANGELINE_DETAIL_TRY(entry->seek(from));
  for (std::uint64_t deleted = 0;;) {
    StoreBatch batch;
    while (entry->valid() && entry->key() < to && batch.size() < kStepEntries) {
      batch.push_back({std::string(entry->key()), std::nullopt});
      RANGELINE_DETAIL_TRY(entry->next());
    }
    if (batch.empty()) return deleted;
    deleted += batch.size();
    RANGELINE_DETAIL_TRY(store.write(std::move(batch)));
  }
}

[[gnu::cold]] inline absl::Status reclaim(Store& store, const std::string& from,
                                          const std::string& to) {
  RANGELINE_DETAIL_TRY(deleteEntries(store, from, to).status());
  return store.compact(from, to);
}

[[gnu::cold]] inline absl::Status deleteDroppedIndexes(const NameClaim& claim, Schema& schema) {
  if (schema.garbage.empty()) return absl::OkStatus();
  StoreBatch cutoffs;
  for (const std::uint64_t part : std::exchange(schema.garbage, {})) {
    for (const std::string& key :
         {schema.cutoffKey(part), schema.retentionKey(part), schema.expiredKey(part)})
      cutoffs.push_back({key, std::nullopt});
    RANGELINE_DETAIL_TRY(
        reclaim(*claim.store(), schema.space(part).first(), schema.space(part).limit()));
  }
  return writeSchema(claim, schema, std::move(cutoffs));
}

[[gnu::cold]] inline absl::Status deleteDroppedMirrors(const NameClaim& claim) {
  Store& store = *claim.store();
  RANGELINE_DETAIL_ASSIGN(const CatalogHeader before, CatalogHeader::read(*store.snapshot()));
  for (const std::uint64_t id : before.dropped) {
    if (id == 0 || id >= before.nextMirror) return damaged("the store's catalog");
    RANGELINE_DETAIL_TRY(
        reclaim(store, KeySpace(id, 0).first(), KeySpace(id, KeySpace::kMaxPart).limit()));
    const std::lock_guard lock(claim.headerMutex());
    RANGELINE_DETAIL_ASSIGN(CatalogHeader header, CatalogHeader::read(*store.snapshot()));
    std::erase(header.dropped, id);
    StoreBatch batch;
    header.addTo(batch);
    RANGELINE_DETAIL_TRY(store.write(std::move(batch)));
  }
  return absl::OkStatus();
}

/// Drops the mirror of that name, and then deletes its entries.
[[gnu::cold]] inline absl::Status dropSchema(std::shared_ptr<Store> owned,
                                             const std::string& name) {
  RANGELINE_DETAIL_ASSIGN(const auto claim,
                          NameClaim::take(std::move(owned), name,
                                          "it is open; destroy every copy of its Mirror first"));
  const std::shared_ptr<Store>& store = claim->store();
  RANGELINE_DETAIL_ASSIGN(const auto schema, readSchema(*store->snapshot(), name));
  if (schema) {
    const std::lock_guard lock(claim->headerMutex());
    RANGELINE_DETAIL_ASSIGN(auto header, CatalogHeader::read(*store->snapshot()));
    header.dropped.push_back(schema->id);
    StoreBatch batch{{schemaKey(name), std::nullopt}};
    header.addTo(batch);
    RANGELINE_DETAIL_TRY(store->write(std::move(batch)));
  }
  RANGELINE_DETAIL_TRY(deleteDroppedMirrors(*claim));
  return schema ? absl::OkStatus() : notFound("the store has no mirror of that name");
}

}  // namespace rangeline::detail
