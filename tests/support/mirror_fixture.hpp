#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <memory>
#include <optional>

#include "rangeline/mirror/mirror_options.hpp"
#include "support/stores.hpp"

namespace rangeline::testing {

/// A new store of either kind, chosen at run time so that a test compiles once.
class MirrorFixture {
 public:
  /// Runs `body` on each store, once with its rows in the tail and once with them sealed into the
  /// smallest pages as they come.
  static void runEach(void (*body)(MirrorFixture&)) {
    const auto run = [&](bool isOnDisk, MirrorOptions options) {
      MirrorFixture fixture(isOnDisk, options);
      body(fixture);
    };
    constexpr MirrorOptions kSealing{.memoryBytes = 1024, .chunkRows = 2};
    SUBCASE("in memory") { run(false, {}); }
    SUBCASE("in memory, sealing") { run(false, kSealing); }
    SUBCASE("on LevelDB") { run(true, {}); }
    SUBCASE("on LevelDB, sealing") { run(true, kSealing); }
  }

  std::shared_ptr<Store> store() const { return disk_ ? disk_->store() : memory_.store(); }
  const MirrorOptions& options() const { return options_; }

  /// The store's folder, or null in memory.
  const std::filesystem::path* folder() const { return disk_ ? &disk_->path() : nullptr; }

  /// Drop the store's mirrors first.
  void reopen() {
    if (disk_) disk_->reopen();
  }

 private:
  MirrorFixture(bool isOnDisk, MirrorOptions options) : options_(options) {
    if (isOnDisk) disk_.emplace();
  }

  InMemory memory_;
  std::optional<OnLevelDb> disk_;
  MirrorOptions options_;
};

}  // namespace rangeline::testing

#define RANGELINE_TESTING_MIRROR_CASE(name, body)                         \
  void body(::rangeline::testing::MirrorFixture& fixture);                \
  TEST_CASE(name) { ::rangeline::testing::MirrorFixture::runEach(body); } \
  void body(::rangeline::testing::MirrorFixture& fixture)

/// A test case whose body has a `MirrorFixture& fixture`. Write it in an unnamed namespace.
#define MIRROR_TEST_CASE(name) RANGELINE_TESTING_MIRROR_CASE(name, DOCTEST_ANONYMOUS(mirrorCase))
