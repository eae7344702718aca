#pragma once

#include <leveldb/env.h>
#include <leveldb/status.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "rangeline/store/detail/leveldb_log.hpp"

// LevelDB's MANIFEST is a log of edits, which names every key that has bounded a table. Opening the
// database replaces it by the current state, but that includes a "compaction pointer" for each
// level: the last key merged out of it, erased or not. No call resets those, so one more edit does.

namespace rangeline::detail {

/// Reads the MANIFEST that the CURRENT file names.
[[gnu::cold]] inline leveldb::Status readManifest(leveldb::Env& env,
                                                  const std::filesystem::path& folder,
                                                  std::string& path, std::string& bytes) {
  constexpr std::string_view kStart = "MANIFEST-";
  std::string name;
  leveldb::Status status = leveldb::ReadFileToString(&env, folder / "CURRENT", &name);
  if (!status.ok()) return status;
  if (!name.starts_with(kStart) || !name.ends_with('\n') ||
      name.find_first_not_of("0123456789", kStart.size()) != name.size() - 1)
    return leveldb::Status::Corruption("CURRENT does not name a MANIFEST");
  name.pop_back();
  path = folder / name;
  return leveldb::ReadFileToString(&env, path, &bytes);
}

/// Points every level of a closed database at the empty key.
[[gnu::cold]] inline leveldb::Status resetCompactionPointers(leveldb::Env& env,
                                                             const std::filesystem::path& folder) {
  constexpr char kLevels = 7;
  constexpr char kPointerTag = 5;
  constexpr char kEmptyKeyBytes = 8;  // its sequence number and type
  std::string edit;
  for (char level = 0; level < kLevels; ++level)
    edit.append({kPointerTag, level, kEmptyKeyBytes}).append(kEmptyKeyBytes, '\0');

  std::string path;
  std::string log;
  leveldb::Status status = readManifest(env, folder, path, log);
  if (!status.ok()) return status;
  // LevelDB ignores a torn record only while it is the last.
  if (!LevelDbLog::endsWithRecord(log)) return leveldb::Status::IOError(path, "a write failed");

  leveldb::WritableFile* opened = nullptr;
  status = env.NewAppendableFile(path, &opened);
  const std::unique_ptr<leveldb::WritableFile> file(opened);
  if (status.ok()) status = file->Append(LevelDbLog::frame(edit, log.size()));
  if (status.ok()) status = file->Sync();
  return status.ok() ? file->Close() : status;
}

}  // namespace rangeline::detail
