#pragma once

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <leveldb/env.h>
#include <leveldb/status.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "rangeline/base/detail/bytes.hpp"
#include "rangeline/store/detail/leveldb_log.hpp"
#include "rangeline/store/detail/leveldb_manifest.hpp"
#include "rangeline/store/detail/leveldb_split_keys.hpp"

namespace rangeline::detail {

/// Makes sure, before LevelDB opens a folder, that it will find a prefix of the batches written.
/// Left to itself it replays whatever logs there are, and never looks for a gap:
///
///  - It does not sync a log when it starts the next, so a power loss can take the end of the first
///    and leave the second. The second is then removed.
///  - It takes a MANIFEST that is cut short for an earlier one, whose log is gone, and deletes the
///    tables that this lacks. That is refused, as is any other loss of that log.
///  - It passes over zeros within a log. They are refused.
///  - It may append to a MANIFEST after a write to it failed halfway, and then cannot read it. It
///    deletes nothing after such an error, so the MANIFEST is cut back to its last good edit.
class LevelDbRecovery {
 public:
  LevelDbRecovery(leveldb::Env& env, std::filesystem::path folder)
      : env_(&env), folder_(std::move(folder)) {}

  /// The keys that must be written again before any compaction, once `prepare` has run.
  const std::set<std::string>& splitKeys() const { return splitKeys_; }

  /// Checks the folder, and mends what can be mended. A refusal changes nothing.
  [[gnu::cold]] leveldb::Status prepare() {
    std::string path;
    std::string manifest;
    leveldb::Status status = readManifest(*env_, folder_, path, manifest);
    if (!status.ok()) return status;
    LevelDbVersion version;
    const LevelDbLog::Extent edits = LevelDbLog::read(
        manifest, Checksums::kVerify, [&](std::string_view edit) { version.apply(edit); });
    splitKeys_ = version.splitKeys();
    const std::optional<std::uint64_t>& oldestLog = version.oldestLog();
    if (!oldestLog) return leveldb::Status::Corruption(path, "it names no log");

    std::set<std::uint64_t> logs;
    if (status = listLogs(*oldestLog, logs); !status.ok()) return status;
    // A new database has no log yet, and names number 0.
    if (*oldestLog != 0 && !logs.contains(*oldestLog)) {
      if (edits.isDamaged) return leveldb::Status::Corruption(path, "an edit cannot be read");
      return leveldb::Status::Corruption(pathOf(*oldestLog),
                                         "it is missing, or the MANIFEST has lost its end");
    }
    if (status = closeGap(logs); !status.ok() || !edits.isDamaged) return status;
    std::error_code error;
    std::filesystem::resize_file(path, edits.bytes, error);
    return error ? leveldb::Status::IOError(path, error.message()) : status;
  }

 private:
  using Checksums = LevelDbLog::Checksums;

  /// The sequence numbers of a log's batches, from `first` up to `limit`.
  struct Batches {
    std::optional<std::uint64_t> first;
    std::optional<std::uint64_t> limit;
  };

  std::string pathOf(std::uint64_t log) const { return folder_ / fmt::format("{:06}.log", log); }

  leveldb::Status listLogs(std::uint64_t oldest, std::set<std::uint64_t>& logs) const {
    std::vector<std::string> names;
    leveldb::Status status = env_->GetChildren(folder_, &names);
    for (const std::string& name : names) {
      std::uint64_t number = 0;
      if (name.ends_with(".log") && absl::SimpleAtoi(name.substr(0, name.size() - 4), &number) &&
          number >= oldest)
        logs.insert(number);
    }
    return status;
  }

  leveldb::Status readLog(std::uint64_t log, Checksums checksums, Batches& batches) const {
    std::string bytes;
    leveldb::Status status = leveldb::ReadFileToString(env_, pathOf(log), &bytes);
    const auto note = [&](std::string_view batch) {
      ByteReader in(batch);
      const std::uint64_t sequence = in.littleEndian();
      if (!batches.first) batches.first = sequence;
      batches.limit = sequence + in.littleEndian(4);
    };
    if (!status.ok() || !LevelDbLog::read(bytes, checksums, note).isDamaged) return status;
    return leveldb::Status::Corruption(pathOf(log), "a record fails its checksum");
  }

  /// Removes the logs from the first that does not go on where the one before it ends. A log that
  /// another follows was never empty; see `LevelDbWriter`.
  leveldb::Status closeGap(const std::set<std::uint64_t>& logs) const {
    auto log = logs.begin();
    for (Batches before; log != logs.end(); ++log) {
      Batches batches;
      if (auto status = readLog(*log, Checksums::kSkip, batches); !status.ok()) return status;
      if (log != logs.begin() && batches.first && batches.first != before.limit) break;
      before = batches;
    }
    if (log == logs.end()) return leveldb::Status::OK();

    // Damage could look like a gap.
    for (const std::uint64_t each : logs) {
      Batches batches;
      if (auto status = readLog(each, Checksums::kVerify, batches); !status.ok()) return status;
    }
    leveldb::Status status;
    for (auto last = logs.end(); last != log && status.ok();)
      status = env_->RemoveFile(pathOf(*--last));
    return status;
  }

  leveldb::Env* env_;
  std::filesystem::path folder_;
  std::set<std::string> splitKeys_;
};

}  // namespace rangeline::detail
