#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <leveldb/db.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/base/detail/format_version.hpp"
#include "rangeline/base/detail/status.hpp"
#include "rangeline/store/detail/leveldb_compaction.hpp"
#include "rangeline/store/detail/leveldb_database.hpp"
#include "rangeline/store/detail/leveldb_image.hpp"
#include "rangeline/store/detail/leveldb_writer.hpp"
#include "rangeline/store/leveldb_store.hpp"  // NOLINT(misc-header-include-cycle): it declares these

// The members of `LevelDbStore`. They are no part of compiled.hpp, which must link without LevelDB.

#ifdef RANGELINE_DETAIL_COMPILED_LEVELDB
#define RANGELINE_DETAIL_LEVELDB_LINKAGE
#else
#define RANGELINE_DETAIL_LEVELDB_LINKAGE inline
#endif

namespace rangeline {

// NOLINTBEGIN(misc-definitions-in-headers): they are inline, or else in one source file

RANGELINE_DETAIL_LEVELDB_LINKAGE absl::StatusOr<std::shared_ptr<LevelDbStore>>
LevelDbStore::openWithSizes(const std::filesystem::path& path, LevelDbOptions options,
                            detail::LevelDbSizes sizes) {
  if (options.readOnly) {
    RANGELINE_DETAIL_ASSIGN(
        auto image, detail::LevelDbImage::open(path, *options.env, options.blockCacheBytes));
    return std::shared_ptr<LevelDbStore>(new LevelDbStore(std::move(image)));
  }
  auto database = std::make_shared<detail::LevelDbDatabase>(path);
  RANGELINE_DETAIL_TRY(database->open(
      options.blockCacheBytes, options.env, sizes,
      options.mustExist ? detail::FolderUse::kMustExist : detail::FolderUse::kMayCreate));
  return std::shared_ptr<LevelDbStore>(new LevelDbStore(std::make_shared<detail::LevelDbWriter>(
      std::move(database), options.sync, sizes.writeBufferBytes)));
}

RANGELINE_DETAIL_LEVELDB_LINKAGE std::shared_ptr<const StoreSnapshot> LevelDbStore::snapshot()
    const {
  return image_ ? image_ : writer_->snapshot();
}

RANGELINE_DETAIL_LEVELDB_LINKAGE absl::Status LevelDbStore::sync() {
  RANGELINE_DETAIL_TRY(checkOpen());
  return image_ ? absl::OkStatus() : detail::LevelDbCompaction(*writer_, "", "").flush();
}

RANGELINE_DETAIL_LEVELDB_LINKAGE absl::Status LevelDbStore::compact(std::string_view from,
                                                                    std::string_view to) {
  RANGELINE_DETAIL_TRY(checkOpen());
  if (image_) return detail::storeIsReadOnly();
  if (from >= to) return absl::OkStatus();
  absl::Status status = detail::LevelDbCompaction(*writer_, from, to).run();
  RANGELINE_DETAIL_TRY(checkOpen());
  return status;
}

RANGELINE_DETAIL_LEVELDB_LINKAGE absl::StatusOr<std::uint64_t> LevelDbStore::approximateBytes(
    std::string_view from, std::string_view to) const {
  if (image_) return image_->approximateBytes(from, to);
  const leveldb::Range range(detail::toSlice(from), detail::toSlice(to));
  std::uint64_t bytes = 0;
  RANGELINE_DETAIL_TRY(writer_->database().use([&](leveldb::DB& db) {
    db.GetApproximateSizes(&range, 1, &bytes);
    return leveldb::Status::OK();
  }));
  return bytes;
}

RANGELINE_DETAIL_LEVELDB_LINKAGE absl::Status LevelDbStore::commit(StoreBatch batch) {
  std::size_t bytes = 0;
  for (const auto& [key, value] : batch) {
    if (value) bytes += value->size();
    // The folder's marker follows the catalog's header, also through a store that wraps this one.
    if (key != detail::kCatalogHeaderKey || !value) continue;
    const std::uint64_t format = detail::ByteReader(*value).varint();
    if (format <= detail::kNewestFormat)
      RANGELINE_DETAIL_TRY(writer_->database().raiseFormat(format));
  }
  RANGELINE_DETAIL_TRY(writer_->write(std::move(batch)));
  // Later writes would soon wait for a huge memtable to be flushed. Waiting here frees it before
  // the caller takes more memory.
  constexpr std::size_t kHugeBytes = std::size_t{64} << 20;
  return bytes < kHugeBytes ? absl::OkStatus()
                            : detail::LevelDbCompaction(*writer_, "", "").flush();
}

RANGELINE_DETAIL_LEVELDB_LINKAGE void LevelDbStore::release() {
  image_ ? image_->close() : writer_->database().close();
}

// NOLINTEND(misc-definitions-in-headers)

}  // namespace rangeline
