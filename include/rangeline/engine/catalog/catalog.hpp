#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rangeline/base/detail/format_version.hpp"
#include "rangeline/engine/format/schema_encoding.hpp"
#include "rangeline/engine/format/widening.hpp"
#include "rangeline/store/store.hpp"

// The catalog is the space of mirror 0: a header, and each mirror's schema under its name.

namespace rangeline::detail {

/// The sole right to one mirror name in one store.
class NameClaim {
 public:
  /// Claims `name`. `refusal` is the message if the name is taken.
  static absl::StatusOr<std::shared_ptr<const NameClaim>> take(
      std::shared_ptr<Store> store, std::string name,
      std::string_view refusal =
          "it is already open; use a copy of that Mirror, or drop every copy first") {
    if (!store) return invalidArgument("the store is null");
    if (name.empty() || name.size() > kMaxKeyBytes) {
      return invalidArgument("a mirror's name must have from 1 to {} bytes", kMaxKeyBytes);
    }
    RANGELINE_DETAIL_TRY(store->checkOpen());
    if (const std::lock_guard lock(store->catalogMutex_);
        !store->openMirrors_.insert(name).second) {
      return failedPrecondition("{}", refusal);
    }
    return std::shared_ptr<const NameClaim>(new NameClaim(std::move(store), std::move(name)));
  }

  NameClaim(const NameClaim&) = delete;
  NameClaim& operator=(const NameClaim&) = delete;
  ~NameClaim() {
    const std::lock_guard lock(store_->catalogMutex_);
    store_->openMirrors_.erase(name_);
  }

  const std::shared_ptr<Store>& store() const { return store_; }
  const std::string& name() const { return name_; }
  /// The mutex to hold from reading the catalog's header to writing it.
  static std::mutex& headerMutex(Store& store) { return store.catalogMutex_; }
  std::mutex& headerMutex() const { return headerMutex(*store_); }

 private:
  NameClaim(std::shared_ptr<Store> store, std::string name)
      : store_(std::move(store)), name_(std::move(name)) {}

  std::shared_ptr<Store> store_;
  std::string name_;
};

inline KeySpace catalogSpace() { return {0, 0}; }
inline constexpr std::string_view kSchemaPrefix = "m";
inline std::string schemaKey(std::string_view name) {
  return catalogSpace().storeKey(kSchemaPrefix).append(name);
}

struct CatalogHeader {
  /// The whole header of a backup until its last write: format 0.
  static constexpr std::string_view kUnfinishedBackup{"\0", 1};

  std::uint64_t format = kFirstFormat;
  std::uint64_t nextMirror = 1;
  std::vector<std::uint64_t> dropped;  ///< mirrors whose entries are still to be deleted

  /// Refuses an unfinished backup, and a format that is newer than this release.
  [[gnu::cold]] static absl::StatusOr<CatalogHeader> read(const StoreSnapshot& stored) {
    RANGELINE_DETAIL_ASSIGN(const auto bytes, stored.get(kCatalogHeaderKey));
    CatalogHeader header;
    if (!bytes) return header;
    if (*bytes == kUnfinishedBackup) {
      return dataLoss("the store is an unfinished backup; use a finished one, or back up again");
    }
    ByteReader in(*bytes);
    header.format = in.varint();
    if (header.format > kNewestFormat) {
      return failedPrecondition(
          "the store has format {}, and this release of rangeline reads up to {}; use a newer "
          "release",
          header.format, kNewestFormat);
    }
    header.nextMirror = in.varint();
    SchemaSerializer::read(in, header.dropped);
    if (!in.finished() || header.format == 0 || header.nextMirror == 0)
      return damaged("the store's catalog");
    return header;
  }

  [[gnu::cold]] void addTo(StoreBatch& batch) const {
    std::string bytes;
    appendVarint(bytes, format);
    appendVarint(bytes, nextMirror);
    SchemaSerializer::append(bytes, dropped);
    catalogSpace().create(batch);
    batch.push_back({std::string(kCatalogHeaderKey), std::move(bytes)});
  }
};

/// Raises the store to at least `format`, so that older releases refuse it. Batches survive a crash
/// in order, so no later one can be there without this one.
[[gnu::cold]] inline absl::Status raiseFormat(Store& store, std::uint64_t format) {
  const std::lock_guard lock(NameClaim::headerMutex(store));
  RANGELINE_DETAIL_ASSIGN(CatalogHeader header, CatalogHeader::read(*store.snapshot()));
  if (header.format >= format) return absl::OkStatus();
  header.format = format;
  StoreBatch batch;
  header.addTo(batch);
  return store.write(std::move(batch));
}

[[gnu::cold]] inline absl::StatusOr<std::optional<Schema>> readSchema(const StoreSnapshot& stored,
                                                                      std::string_view name) {
  RANGELINE_DETAIL_TRY(CatalogHeader::read(stored).status());
  RANGELINE_DETAIL_ASSIGN(const auto bytes, stored.get(schemaKey(name)));
  if (!bytes) return std::optional<Schema>();
  RANGELINE_DETAIL_ASSIGN(std::optional<Schema> schema, decodeSchema(*bytes));
  return schema;
}

/// The names of the store's mirrors, in order.
[[gnu::cold]] inline absl::StatusOr<std::vector<std::string>> listSchemas(
    const StoreSnapshot& stored) {
  RANGELINE_DETAIL_TRY(CatalogHeader::read(stored).status());
  const KeySpace catalog = catalogSpace();
  SpaceIterator entry(stored, catalog);
  std::vector<std::string> names;
  RANGELINE_DETAIL_TRY(entry.seek(kSchemaPrefix));
  while (entry.valid() && entry.key().starts_with(kSchemaPrefix)) {
    names.emplace_back(entry.key().substr(kSchemaPrefix.size()));
    RANGELINE_DETAIL_TRY(entry.step(false));
  }
  return names;
}

[[gnu::cold]] inline absl::Status writeSchema(const NameClaim& claim, const Schema& schema,
                                              StoreBatch batch = {}) {
  std::uint64_t format = kFirstFormat;
  for (std::size_t id = 0; id < schema.fields.size(); ++id)
    format = std::max(format, formatOfWidening(schema.fields, id));
  if (format > kFirstFormat) RANGELINE_DETAIL_TRY(raiseFormat(*claim.store(), format));
  batch.push_back({schemaKey(claim.name()), encodeSchema(schema)});
  return claim.store()->write(std::move(batch));
}

/// As `readSchema`, but a missing mirror is `NotFound`, with the names of some that are there.
[[gnu::cold]] inline absl::StatusOr<Schema> readExistingSchema(const StoreSnapshot& stored,
                                                               std::string_view name) {
  RANGELINE_DETAIL_ASSIGN(std::optional<Schema> schema, readSchema(stored, name));
  if (schema) return *std::move(schema);
  RANGELINE_DETAIL_ASSIGN(const std::vector<std::string> names, listSchemas(stored));
  return notFound("the store has no mirror of that name; it has {}", quoteChoices(names));
}

}  // namespace rangeline::detail
