// The disk fills during a compaction, while another thread writes.

#include <doctest/doctest.h>
#include <leveldb/env.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <functional>
#include <future>
#include <string>
#include <system_error>

#include "support/stores.hpp"

namespace rangeline::testing::faults::full_disk_test {
namespace {

/// Asks before LevelDB creates a file whether there is room for it.
class Disk final : public leveldb::EnvWrapper {
 public:
  Disk() : EnvWrapper(leveldb::Env::Default()) {}

  leveldb::Status NewWritableFile(const std::string& path, leveldb::WritableFile** file) override {
    if (!hasRoom || hasRoom(path)) return target()->NewWritableFile(path, file);
    return leveldb::Status::IOError(path, std::generic_category().message(ENOSPC));
  }

  std::function<bool(const std::string& path)> hasRoom;
};

TEST_CASE("a disk that fills during a compaction is an error, and no memtable fills meanwhile") {
  const TempFolder folder;
  Disk disk;
  const auto store = valueOf(LevelDbStore::open(folder.path(), {.env = &disk}));
  const std::string value(std::size_t{1} << 20, 'x');
  for (int round = 0; round < 2; ++round) {
    REQUIRE_OK(store->write({{"a", value}, {"z", value}}));
    REQUIRE_OK(store->sync());
  }

  // The compaction's first table is the flush of the keys that it touches, and the second a merge.
  std::atomic<int> tables = 0;
  std::atomic<int> written = 0;
  int writtenInMerge = 0;
  std::future<absl::Status> writer;
  disk.hasRoom = [&](const std::string& path) {
    if (!path.ends_with(".ldb") || ++tables < 2) return true;
    if (tables > 2) return false;
    writer = std::async(std::launch::async, [&] {
      absl::Status status;
      for (; written < 100 && status.ok(); ++written) status = store->write({{"m", value}});
      return status;
    });
    writer.wait_for(std::chrono::milliseconds(300));
    writtenInMerge = written;
    return true;
  };
  const absl::Status compacted = store->compact("a", "zz");
  REQUIRE(writer.valid());
  CHECK_ERROR(writer.get(), kResourceExhausted, "No space");
  CHECK((compacted.ok() || absl::IsResourceExhausted(compacted)));
  CHECK(writtenInMerge <= 8);
}

}  // namespace
}  // namespace rangeline::testing::faults::full_disk_test
