#pragma once

#include <leveldb/env.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <string_view>
#include <system_error>

#include "fuzz/target.hpp"
#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/store/detail/leveldb_recovery.hpp"
#include "rangeline/store/detail/store_folder.hpp"
#include "rangeline/store/leveldb_store.hpp"

// The files of a LevelDB folder that rangeline itself reads.

namespace rangeline::fuzz {

/// The same folder for the whole run, emptied by each call.
inline const std::filesystem::path& emptyFolder() {
  static const struct Folder {
    std::filesystem::path path =
        std::filesystem::temp_directory_path() / fmt::format("rangeline-fuzz-{}", ::getpid());
    ~Folder() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
  } kFolder;
  std::filesystem::remove_all(kFolder.path);
  std::filesystem::create_directory(kFolder.path);
  return kFolder.path;
}

inline std::string fileOfNewStore(std::string_view prefix) {
  const std::filesystem::path& folder = emptyFolder();
  requireOk(LevelDbStore::open(folder).value()->write({{"key", "value"}}));
  std::string bytes;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    if (file.filename().string().starts_with(prefix))
      require(leveldb::ReadFileToString(leveldb::Env::Default(), file, &bytes).ok(), prefix);
  }
  return bytes;
}

/// The choice puts a record before the input, so that it ends near the edge of a block.
inline bool runManifest(std::string_view input) {
  using Log = detail::LevelDbLog;
  std::string log;
  if (const std::size_t room = takeChoice(input, 256); room > 0) {
    const std::size_t length = Log::kBlockBytes - Log::kHeaderBytes - (room - 1);
    log.assign(4, '\0');  // Its checksum is never read.
    detail::appendLittleEndian(log, length, 2);
    log.append(1, Log::kWholeRecord).append(length, 'x');
  }
  log.append(input);
  if (!Log::endsWithRecord(log)) return false;
  require(Log::endsWithRecord(log + Log::frame("an edit", log.size())), "a record can follow");
  return true;
}

inline Seeds manifestSeeds() {
  const std::string manifest = fileOfNewStore("MANIFEST-");
  return {choosing(0, manifest), choosing(1, manifest), choosing(255, manifest)};
}

inline constexpr std::array<std::string_view, 4> kLevelDbFiles{"MANIFEST-000002", "000003.log",
                                                               "000004.log", "CURRENT"};

/// The input is a list of pieces. Each is a choice of file, a choice of whether the piece is a
/// record, which then gets its checksum, and its bytes after their length.
inline bool runRecovery(std::string_view input) {
  std::map<std::string_view, std::string> files;
  for (detail::ByteReader in(input); !in.rest().empty();) {
    std::string& file = files[kLevelDbFiles[in.byte() % kLevelDbFiles.size()]];
    const bool isRecord = in.byte() % 2 == 1;
    file += isRecord ? detail::LevelDbLog::frame(in.sized(), file.size()) : std::string(in.sized());
  }
  const std::filesystem::path& folder = emptyFolder();
  for (const auto& [name, bytes] : files) std::ofstream(folder / name, std::ios::binary) << bytes;
  if (detail::LevelDbRecovery(*leveldb::Env::Default(), folder).prepare().ok()) return true;
  for (const auto& [name, bytes] : files)
    require(std::filesystem::file_size(folder / name) == bytes.size(), "a refusal changes nothing");
  return false;
}

inline Seeds recoverySeeds() {
  using Log = detail::LevelDbLog;
  std::string seed;
  const auto add = [&](std::size_t file, bool isRecord, std::string_view bytes) {
    seed += choosing(file, choosing(isRecord ? 1 : 0, ""));
    detail::appendSized(seed, bytes);
  };
  add(3, false, fileOfNewStore("CURRENT"));
  for (std::size_t file = 0; file < 3; ++file) {
    Log::read(fileOfNewStore(kLevelDbFiles[std::min<std::size_t>(file, 1)]),
              Log::Checksums::kVerify, [&](std::string_view record) { add(file, true, record); });
  }
  return {seed};
}

inline bool runMarker(std::string_view input) {
  const std::filesystem::path& folder = emptyFolder();
  std::ofstream(folder / "RANGELINE", std::ios::binary) << input;
  return detail::StoreFolder::claim(folder, detail::FolderUse::kMayCreate).ok();
}

inline Seeds markerSeeds() { return {fileOfNewStore("RANGELINE")}; }

}  // namespace rangeline::fuzz
