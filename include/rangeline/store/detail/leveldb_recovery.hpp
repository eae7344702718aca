#pragma once

#include <absl/functional/function_ref.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <leveldb/env.h>
#include <leveldb/status.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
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
  using VisitBatch = absl::FunctionRef<void(std::string_view)>;

  LevelDbRecovery(leveldb::Env& env, std::filesystem::path folder)
      : env_(&env), folder_(std::move(folder)) {}

  /// Checks the folder, and mends what can be mended. A refusal changes nothing.
  [[gnu::cold]] leveldb::Status prepare() {
    leveldb::Status status = readVersion();
    if (status.ok()) status = readLogs();
    for (auto log = logsPastGap_.rbegin(); log != logsPastGap_.rend() && status.ok(); ++log)
      status = env_->RemoveFile(pathOf(*log));
    logs_.clear();
    if (!status.ok() || !edits_.isDamaged) return status;
    std::error_code error;
    std::filesystem::resize_file(manifestPath_, edits_.bytes, error);
    return error ? leveldb::Status::IOError(manifestPath_, error.message()) : status;
  }

  // The first two steps of `prepare`, which only read, and what they find.

  [[gnu::cold]] leveldb::Status readVersion() {
    std::string manifest;
    leveldb::Status status = readManifest(*env_, folder_, manifestPath_, manifest);
    if (!status.ok()) return status;
    edits_ = LevelDbLog::read(manifest, Checksums::kVerify,
                              [&](std::string_view edit) { version_.apply(edit); });
    return version_.oldestLog() ? status
                                : leveldb::Status::Corruption(manifestPath_, "it names no log");
  }

  [[gnu::cold]] leveldb::Status readLogs() {
    const std::uint64_t oldest = version_.oldestLog().value_or(0);
    leveldb::Status status = listLogs(oldest);
    if (!status.ok()) return status;
    // A new database has no log yet, and names number 0.
    if (oldest != 0 && !logs_.contains(oldest)) {
      if (edits_.isDamaged)
        return leveldb::Status::Corruption(manifestPath_, "an edit cannot be read");
      return leveldb::Status::Corruption(pathOf(oldest),
                                         "it is missing, or the MANIFEST has lost its end");
    }
    for (auto& [log, bytes] : logs_) {
      if (status = leveldb::ReadFileToString(env_, pathOf(log), &bytes); !status.ok())
        return status;
    }
    return findGap();
  }

  const LevelDbVersion& version() const { return version_; }

  /// Whether both have read the same edits of one MANIFEST.
  bool hasEditsOf(const LevelDbRecovery& other) const {
    return manifestPath_ == other.manifestPath_ && edits_.bytes == other.edits_.bytes;
  }

  /// Visits the batches of the logs in order, and checks their checksums.
  leveldb::Status forEachBatch(VisitBatch visit) const {
    leveldb::Status status;
    for (auto log = logs_.begin(); log != logs_.end() && status.ok(); ++log)
      status = readLog(log->first, Checksums::kVerify, visit);
    return status;
  }

 private:
  using Checksums = LevelDbLog::Checksums;

  std::string pathOf(std::uint64_t log) const { return folder_ / fmt::format("{:06}.log", log); }

  leveldb::Status listLogs(std::uint64_t oldest) {
    std::vector<std::string> names;
    leveldb::Status status = env_->GetChildren(folder_, &names);
    for (const std::string& name : names) {
      std::uint64_t number = 0;
      if (name.ends_with(".log") && absl::SimpleAtoi(name.substr(0, name.size() - 4), &number) &&
          number >= oldest)
        logs_.try_emplace(number);
    }
    return status;
  }

  leveldb::Status readLog(std::uint64_t log, Checksums checksums, VisitBatch visit) const {
    if (!LevelDbLog::read(logs_.at(log), checksums, visit).isDamaged) return leveldb::Status::OK();
    return leveldb::Status::Corruption(pathOf(log), "a record fails its checksum");
  }

  /// Sets aside the logs from the first that does not go on where the one before it ends. A log
  /// that another follows was never empty; see `LevelDbWriter`.
  leveldb::Status findGap() {
    auto log = logs_.begin();
    for (std::optional<std::uint64_t> expected; log != logs_.end(); ++log) {
      std::optional<std::uint64_t> first;  // the sequence numbers of its batches, up to `limit`
      std::optional<std::uint64_t> limit;
      leveldb::Status status = readLog(log->first, Checksums::kSkip, [&](std::string_view batch) {
        ByteReader in(batch);
        const std::uint64_t sequence = in.littleEndian();
        if (!first) first = sequence;
        limit = sequence + in.littleEndian(4);
      });
      if (!status.ok()) return status;
      if (log != logs_.begin() && first && first != expected) break;
      expected = limit;
    }
    if (log == logs_.end()) return leveldb::Status::OK();
    // Damage could look like a gap.
    leveldb::Status status = forEachBatch([](std::string_view /*batch*/) {});
    for (; log != logs_.end(); log = logs_.erase(log)) logsPastGap_.push_back(log->first);
    return status;
  }

  leveldb::Env* env_;
  std::filesystem::path folder_;
  std::string manifestPath_;
  LevelDbLog::Extent edits_;
  LevelDbVersion version_;
  std::map<std::uint64_t, std::string> logs_;  ///< the bytes of each, by its number
  std::vector<std::uint64_t> logsPastGap_;
};

}  // namespace rangeline::detail
