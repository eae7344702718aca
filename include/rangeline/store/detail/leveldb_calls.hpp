#pragma once

#include <absl/status/status.h>
#include <fmt/format.h>
#include <leveldb/options.h>
#include <leveldb/slice.h>
#include <leveldb/status.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include "rangeline/base/detail/status.hpp"
#include "rangeline/store/detail/store_folder.hpp"

namespace rangeline::detail {

// What every call into LevelDB needs: its bytes, its options for reading and its errors.

inline leveldb::Slice toSlice(std::string_view bytes) { return {bytes.data(), bytes.size()}; }
inline std::string_view fromSlice(leveldb::Slice bytes) { return {bytes.data(), bytes.size()}; }

/// By default LevelDB returns damaged bytes as data.
inline leveldb::ReadOptions verifiedRead() {
  leveldb::ReadOptions options;
  options.verify_checksums = true;
  return options;
}

/// LevelDB tells the kinds of I/O error apart only in its text.
[[gnu::cold]] inline absl::Status fromLevelDb(const leveldb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  const std::string text = status.ToString();
  const auto causeIs = [&](int number) {
    return text.ends_with(": " + std::generic_category().message(number));
  };
  const bool tableIsCutShort = causeIs(EINVAL) && text.find(".ldb: ") != std::string::npos;
  if (status.IsCorruption() || status.IsNotFound() || tableIsCutShort) {
    return damaged(fmt::format("a file ({})", text));
  }
  if (text.starts_with("IO error: lock ")) return folderInUse();
  if (!status.IsIOError()) return failedPrecondition("LevelDB refuses it ({})", text);
  for (const int number : {ENOSPC, EDQUOT, EFBIG, EMFILE, EACCES, EROFS}) {
    if (causeIs(number)) return {codeOfErrno(number), text};
  }
  return absl::InternalError(text);
}

/// The same error, with the store's folder before its message.
inline absl::Status inStore(const std::filesystem::path& folder, const absl::Status& status) {
  return status.ok() ? status : annotate(status, "store " + quote(folder.string()));
}

}  // namespace rangeline::detail
