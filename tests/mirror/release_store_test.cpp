#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <memory>
#include <string>

#include "mirror/release_contents.hpp"
#include "mirror/release_script.hpp"
#include "rangeline/rangeline.hpp"
#include "rangeline/store/leveldb_store.hpp"
#include "support/status.hpp"
#include "support/stores.hpp"

// release-1.1.0/store is a LevelDB folder as `writeRelease` left it under release 1.1.0, which is
// commit b12180b. contents.txt is the digest of what that release read from it, and further.txt of
// what it read after `kFurtherSteps`. The last test case made all three, and they never change.

namespace rangeline::testing::release_store_test {
namespace {

using release::Contents;
using release::kFurtherSteps;
using release::kRoomy;
using release::kTiny;
using release::Mirrors;

/// What the script gives on a store that has only ever known today's engine.
struct Model {
  Contents atFirst;
  Contents atLast;
};

const Model& model() {
  static const Model kModel = [] {
    const std::shared_ptr<Store> store = InMemoryStore::create();
    release::writeRelease(store);
    const Mirrors mirrors(store, kRoomy);
    const Contents atFirst = release::verifiedContents(mirrors);
    release::takeAll(mirrors, kFurtherSteps);
    return Model{atFirst, release::verifiedContents(mirrors)};
  }();
  return kModel;
}

/// The model names a row that is wrong, and the digest holds even if the model is wrong too.
void check(const Mirrors& mirrors, const Contents& wanted, const char* digestFile) {
  const Contents contents = release::verifiedContents(mirrors);
  CHECK(contents.differencesFrom(wanted) == "");
  CHECK(contents.digest() == release::textIn(release::committed() / digestFile));
}
void checkFirst(const Mirrors& mirrors) { check(mirrors, model().atFirst, "contents.txt"); }
void checkLast(const Mirrors& mirrors) { check(mirrors, model().atLast, "further.txt"); }

class Copy {
 public:
  Copy() { release::copyStoreTo(folder_.path()); }

  /// The store closes with the last of the mirrors.
  Mirrors open(const MirrorOptions& options) const {
    return {valueOf(LevelDbStore::open(folder_.path(), {.mustExist = true})), options};
  }
  std::string marker() const { return release::textIn(folder_.path() / "RANGELINE"); }

 private:
  TempFolder folder_;
};

TEST_CASE("the store of release 1.1.0 opens with its contents, and reading does not raise it") {
  const Copy copy;
  {
    const Mirrors mirrors = copy.open(kRoomy);
    mirrors.forEach([](const auto& mirror) { CHECK(mirror.metrics().journalBytes > 0); });
    checkFirst(mirrors);
  }
  CHECK(copy.marker() == "rangeline format 2\n");
}

TEST_CASE("each partition in the store of release 1.1.0 goes on from its one clock") {
  const Copy copy;
  const Mirrors mirrors = copy.open(kRoomy);
  const auto before = valueOf(mirrors.trades.streamTime(release::kByTime));
  REQUIRE(before > 0);
  REQUIRE_OK(mirrors.trades.advanceTo({"a new topic", 0, 0}));
  CHECK(valueOf(mirrors.trades.streamTime(release::kByTime)) == before);
  REQUIRE_OK(mirrors.trades.advanceTime(release::kByTime, *before + 1));
  CHECK(valueOf(mirrors.trades.streamTime(release::kByTime)) == *before + 1);
  CHECK(copy.marker() == "rangeline format 3\n");
}

TEST_CASE("compacting the store of release 1.1.0 changes no answer") {
  const Copy copy;
  {
    const Mirrors mirrors = copy.open(kRoomy);
    REQUIRE_OK(mirrors.compact());
    checkFirst(mirrors);
  }
  checkFirst(copy.open(kTiny));
}

TEST_CASE("the store of release 1.1.0 takes writes among its old keys") {
  bool seals = false;
  SUBCASE("which stay in the tail") {}
  SUBCASE("which are sealed as they come") { seals = true; }

  const Copy copy;
  {
    const Mirrors mirrors = copy.open(seals ? kTiny : kRoomy);
    release::takeAll(mirrors, kFurtherSteps);
    if (seals) mirrors.forEach([](const auto& mirror) { CHECK(mirror.metrics().sealSteps > 0); });
    checkLast(mirrors);
  }
  {
    const Mirrors mirrors = copy.open(kRoomy);
    checkLast(mirrors);
    REQUIRE_OK(mirrors.compact());
    checkLast(mirrors);
  }
  checkLast(copy.open(kRoomy));
}

TEST_CASE("write a release's store and digests to the working folder" * doctest::skip()) {
  REQUIRE(!std::filesystem::exists("store"));
  release::writeRelease(valueOf(LevelDbStore::open("store")));
  std::filesystem::remove("store/LOCK");

  const TempFolder folder;
  std::filesystem::copy("store", folder.path());
  const Mirrors mirrors(valueOf(LevelDbStore::open(folder.path())), kRoomy);
  std::ofstream("contents.txt") << release::verifiedContents(mirrors).digest();
  release::takeAll(mirrors, kFurtherSteps);
  std::ofstream("further.txt") << release::verifiedContents(mirrors).digest();
}

}  // namespace
}  // namespace rangeline::testing::release_store_test
