#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "rangeline/base/detail/format_version.hpp"
#include "rangeline/base/detail/status.hpp"

namespace rangeline::detail {

/// A limit on the size of files is a kind of full disk.
inline absl::StatusCode codeOfErrno(int number) {
  return absl::ErrnoToStatusCode(number == EFBIG ? ENOSPC : number);
}

inline absl::Status systemError(int number, std::string_view action) {
  return {codeOfErrno(number),
          fmt::format("cannot {}: {}", action, std::generic_category().message(number))};
}

inline absl::Status folderInUse() {
  return unavailable(
      "the folder is in use, by this process or another; share the open store, or close it first");
}

/// Owns a file descriptor. It is negative, and `errno` says why, if the file did not open.
class OpenFile {
 public:
  OpenFile(const std::filesystem::path& path, int flags)
      : descriptor_(::open(path.c_str(), flags | O_CLOEXEC, 0644)) {}
  OpenFile(OpenFile&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  OpenFile& operator=(OpenFile&&) = delete;
  ~OpenFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

enum class FolderUse : std::uint8_t { kMayCreate, kMustExist, kReadOnly };

/// A folder that holds a store of ours, or is ready for one. Any use but reading is exclusive.
class StoreFolder {
 public:
  /// A folder that is refused is left exactly as it was.
  [[gnu::cold]] static absl::StatusOr<StoreFolder> claim(const std::filesystem::path& path,
                                                         FolderUse use) {
    RANGELINE_DETAIL_TRY(ensureFolder(path, use));
    std::error_code error;
    // LevelDB opens files by name for as long as it runs, and the working directory may change.
    std::filesystem::path absolute = std::filesystem::canonical(path, error);
    if (error) return systemError(error.value(), "resolve the path");
    StoreFolder folder(std::move(absolute));
    if (use != FolderUse::kReadOnly) RANGELINE_DETAIL_TRY(folder.lock());
    RANGELINE_DETAIL_TRY(folder.inspect(use));
    return folder;
  }

  StoreFolder(StoreFolder&&) noexcept = default;
  StoreFolder& operator=(StoreFolder&&) = delete;
  // Closing alone would leave the lock with any child that was forked meanwhile.
  ~StoreFolder() {
    if (folder_.descriptor() >= 0) ::flock(folder_.descriptor(), LOCK_UN);
  }

  const std::filesystem::path& path() const { return path_; }
  /// Whether LevelDB has yet to create its database here.
  bool isNew() const { return isNew_; }

  /// Makes the marker name at least `format`, durably. An older release then refuses the folder
  /// before LevelDB has changed any file.
  absl::Status raiseFormat(std::uint64_t format) {
    return format > format_ ? writeMarker(format) : absl::OkStatus();
  }

  /// Makes the names in it survive a power loss.
  absl::Status sync() const {
    return ::fsync(folder_.descriptor()) == 0 ? absl::OkStatus()
                                              : systemError(errno, "sync the folder");
  }

 private:
  static constexpr const char* kMarker = "RANGELINE";
  static constexpr const char* kDraftMarker = "RANGELINE.tmp";
  static constexpr std::string_view kMarkerStart = "rangeline format ";

  explicit StoreFolder(std::filesystem::path path)
      : path_(std::move(path)), folder_(path_, O_RDONLY | O_DIRECTORY) {}

  static absl::Status noStore(std::string_view cause, FolderUse use) {
    if (use == FolderUse::kReadOnly) return notFound("{}; check the path", cause);
    return notFound(
        "{}, and mustExist is set; check the path, or open it without mustExist to create a store",
        cause);
  }

  static absl::Status ensureFolder(const std::filesystem::path& path, FolderUse use) {
    if (path.empty() || path.native().find('\0') != std::string::npos) {
      return invalidArgument("the path is empty or holds a zero byte; name a folder");
    }
    std::error_code error;
    if (std::filesystem::is_directory(path, error)) return absl::OkStatus();
    if (std::filesystem::exists(path, error)) {
      return failedPrecondition("the path is a file, but a store is a folder; choose another path");
    }
    if (use != FolderUse::kMayCreate) {
      return error ? systemError(error.value(), "find the folder")
                   : noStore("the folder is missing", use);
    }
    if (path.has_parent_path() && !std::filesystem::exists(path.parent_path(), error)) {
      RANGELINE_DETAIL_TRY(ensureFolder(path.parent_path(), use));
    }
    std::filesystem::create_directory(path, error);
    if (error) return systemError(error.value(), "create the folder");
    // Without this, power loss could take the folder and every synced write in it.
    const OpenFile parent(path / "..", O_RDONLY | O_DIRECTORY);
    if (parent.descriptor() >= 0 && ::fsync(parent.descriptor()) != 0) {
      return systemError(errno, "sync the parent folder");
    }
    return absl::OkStatus();
  }

  /// LevelDB's own lock belongs to the process: it lets in a second spelling of the path, and a
  /// refused attempt drops it. An `flock` belongs to the descriptor.
  absl::Status lock() const {
    if (folder_.descriptor() < 0) return systemError(errno, "open the folder");
    if (::flock(folder_.descriptor(), LOCK_EX | LOCK_NB) == 0) return absl::OkStatus();
    return errno == EWOULDBLOCK ? folderInUse() : systemError(errno, "lock the folder");
  }

  absl::Status inspect(FolderUse use) {
    const bool mustExist = use != FolderUse::kMayCreate;
    RANGELINE_DETAIL_ASSIGN(std::set<std::string> names, list());
    // A listing may miss a file that a writer replaces meanwhile.
    const auto has = [&](const char* name) {
      return names.contains(name) || ::access((path_ / name).c_str(), F_OK) == 0;
    };
    isNew_ = !has("CURRENT");
    if (!has(kMarker)) {
      names.erase(kDraftMarker);
      if (names.empty())
        return mustExist ? noStore("the folder is empty", use) : writeMarker(kFirstFormat);
      return failedPrecondition(
          "the folder is not a rangeline store: it holds {} and no {} file; {}",
          quote(*names.begin()), kMarker,
          mustExist ? "check the path" : "choose a new or empty folder");
    }
    RANGELINE_DETAIL_TRY(readMarker());
    for (const std::string& name : names) {
      // LevelDB would start afresh and delete the data.
      if (isNew_ && holdsData(name)) {
        return dataLoss(
            "the folder holds {} but its CURRENT file is missing; restore the store from a backup "
            "or rebuild it",
            quote(name));
      }
    }
    return isNew_ && mustExist ? noStore("the store's creation never finished", use)
                               : absl::OkStatus();
  }

  /// LevelDB writes its first manifest before CURRENT, and all of these after.
  static bool holdsData(std::string_view name) {
    return name.ends_with(".ldb") || name.ends_with(".sst") || name.ends_with(".log") ||
           (name.starts_with("MANIFEST-") && name != "MANIFEST-000001");
  }

  absl::StatusOr<std::set<std::string>> list() const {
    std::set<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(path_, error), end; !error && entry != end;
         entry.increment(error)) {
      names.insert(entry->path().filename().string());
    }
    if (error) return systemError(error.value(), "list the folder");
    return names;
  }

  /// The marker appears whole or not at all, and before any file of LevelDB's.
  absl::Status writeMarker(std::uint64_t format) {
    const std::string text = fmt::format("{}{}\n", kMarkerStart, format);
    const OpenFile draft(path_ / kDraftMarker, O_WRONLY | O_CREAT | O_TRUNC);
    const int file = draft.descriptor();
    const int folder = folder_.descriptor();
    if (file >= 0) errno = ENOSPC;  // What a short write means, though it sets no error.
    const bool written =
        file >= 0 && std::cmp_equal(::write(file, text.data(), text.size()), text.size()) &&
        ::fsync(file) == 0 && ::renameat(folder, kDraftMarker, folder, kMarker) == 0 &&
        ::fsync(folder) == 0;
    if (!written) return systemError(errno, "write the RANGELINE file");
    format_ = format;
    return absl::OkStatus();
  }

  /// Reads the first line only, so that a later format may add more.
  absl::Status readMarker() {
    const OpenFile marker(path_ / kMarker, O_RDONLY);
    std::array<char, 64> buffer{};
    const ssize_t size =
        marker.descriptor() < 0 ? -1 : ::read(marker.descriptor(), buffer.data(), buffer.size());
    if (size < 0) return systemError(errno, "read the RANGELINE file");

    format_ = parseVersion({buffer.data(), static_cast<std::size_t>(size)});
    if (format_ == 0) return damaged("the RANGELINE file");
    if (format_ <= kNewestFormat) return absl::OkStatus();
    return failedPrecondition(
        "the store has format {}, and this release reads up to format {}; upgrade rangeline",
        format_, kNewestFormat);
  }

  /// Zero if `text` is not a marker.
  static std::uint64_t parseVersion(std::string_view text) {
    const std::size_t lineEnd = text.find('\n');
    if (!text.starts_with(kMarkerStart) || lineEnd == std::string_view::npos) return 0;
    std::uint64_t version = 0;
    const char* end = text.data() + lineEnd;
    return std::from_chars(text.data() + kMarkerStart.size(), end, version).ptr == end ? version
                                                                                       : 0;
  }

  std::filesystem::path path_;
  OpenFile folder_;
  std::uint64_t format_ = 0;
  bool isNew_ = false;
};

}  // namespace rangeline::detail
