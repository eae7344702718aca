#pragma once

// Reaches behind a `LevelDbStore`: its files, the calls that write them, and other processes.

#include <doctest/doctest.h>
#include <leveldb/db.h>
#include <leveldb/env.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <random>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "rangeline/store/leveldb_store.hpp"
#include "store/contents.hpp"
#include "support/status.hpp"

namespace rangeline::testing::leveldb_files {

namespace fs = std::filesystem;

inline std::string readFile(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

inline void writeFile(const fs::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

/// The bytes of every file, by name. Opening LOCK would drop LevelDB's lock on it.
inline Contents filesIn(const fs::path& folder) {
  Contents files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    files[name] = name == "LOCK" ? "" : readFile(entry.path());
  }
  return files;
}

inline std::vector<fs::path> filesHolding(const fs::path& folder, const std::string& part) {
  std::vector<fs::path> found;
  for (const auto& [name, bytes] : filesIn(folder)) {
    if (bytes.find(part) != std::string::npos) found.push_back(folder / name);
  }
  return found;
}

inline fs::path fileHolding(const fs::path& folder, const std::string& part) {
  const std::vector<fs::path> found = filesHolding(folder, part);
  REQUIRE(found.size() == 1);
  return found[0];
}

inline void flipByteOf(const fs::path& folder, const std::string& part) {
  const fs::path path = fileHolding(folder, part);
  std::string bytes = readFile(path);
  bytes[bytes.find(part)] ^= 1;
  writeFile(path, bytes);
}

/// Bytes that compression leaves as they are, so that a search of the files finds them.
inline std::string noise(unsigned seed, std::size_t size = 64) {
  std::mt19937 random(seed);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

inline std::shared_ptr<Store> open(const fs::path& path, LevelDbOptions options = {}) {
  return valueOf(LevelDbStore::open(path, options));
}

/// Leaves the batch in a table of its own, since opening a store flushes its log.
inline void writeTable(const fs::path& path, StoreBatch batch) {
  REQUIRE_OK(open(path)->write(std::move(batch)));
  open(path);
}

inline std::unique_ptr<leveldb::DB> openPlainLevelDb(const fs::path& path) {
  leveldb::Options options;
  options.create_if_missing = true;
  leveldb::DB* db = nullptr;
  REQUIRE(leveldb::DB::Open(options, path.string(), &db).ok());
  return std::unique_ptr<leveldb::DB>(db);
}

/// Runs `body` in a child process and gives its wait status: zero if it returned true.
inline int runChild(const std::function<bool()>& body) {
  const pid_t child = ::fork();
  REQUIRE(child >= 0);
  if (child == 0) ::_exit(body() ? 0 : 1);
  int status = 0;
  REQUIRE(::waitpid(child, &status, 0) == child);
  return status;
}

/// Asks a hook before each "create", "append", "sync" and "rename", which fails if the hook does.
class HookedEnv final : public leveldb::EnvWrapper {
 public:
  using Hook = std::function<leveldb::Status(std::string_view action, const std::string& file)>;

  explicit HookedEnv(Hook hook) : EnvWrapper(leveldb::Env::Default()), hook_(std::move(hook)) {}

  leveldb::Status NewWritableFile(const std::string& name, leveldb::WritableFile** file) override {
    leveldb::Status status = hook_("create", name);
    if (status.ok()) status = target()->NewWritableFile(name, file);
    if (status.ok()) *file = new File(*file, name, hook_);
    return status;
  }

  leveldb::Status RenameFile(const std::string& from, const std::string& to) override {
    const leveldb::Status status = hook_("rename", from);
    return status.ok() ? target()->RenameFile(from, to) : status;
  }

 private:
  class File final : public leveldb::WritableFile {
   public:
    File(leveldb::WritableFile* file, std::string name, Hook hook)
        : file_(file), name_(std::move(name)), hook_(std::move(hook)) {}

    leveldb::Status Append(const leveldb::Slice& bytes) override {
      const leveldb::Status status = hook_("append", name_);
      return status.ok() ? file_->Append(bytes) : status;
    }
    leveldb::Status Sync() override {
      const leveldb::Status status = hook_("sync", name_);
      return status.ok() ? file_->Sync() : status;
    }
    leveldb::Status Flush() override { return file_->Flush(); }
    leveldb::Status Close() override { return file_->Close(); }

   private:
    std::unique_ptr<leveldb::WritableFile> file_;
    std::string name_;
    Hook hook_;
  };

  Hook hook_;
};

/// While `armed`, fails one action on the files with one extension, as a full disk would.
inline HookedEnv::Hook failing(const std::atomic<bool>& armed, std::string_view failedAction,
                               std::string_view extension) {
  return [&armed, failedAction, extension](std::string_view action, const std::string& file) {
    return armed && action == failedAction && file.ends_with(extension)
               ? leveldb::Status::IOError(file, "No space left on device")
               : leveldb::Status::OK();
  };
}

}  // namespace rangeline::testing::leveldb_files
