// A subscriber never keeps a purged key without being told.

#include <doctest/doctest.h>

#include "stream/changes.hpp"
#include "support/mirror_fixture.hpp"

namespace rangeline::testing::purge_test {
namespace {

MIRROR_TEST_CASE("a token from before a purged key's delete is out of range") {
  const Counts counts =
      valueOf(Counts::open(fixture.store(), "counts", fixture.options(), Changelog()));
  REQUIRE_OK(counts.put("first", 1));
  Changes changes = follow(counts);
  const auto tokenAfter = [&](const absl::Status& written) {
    REQUIRE_OK(written);
    take(changes);
    return Start::after(changes.token());
  };
  const Start beforeKey = tokenAfter(absl::OkStatus());
  const Start withKey = tokenAfter(counts.put("a", 1));
  const Start withBoth = tokenAfter(counts.put("b", 2));
  SUBCASE("which the purge made") {}
  SUBCASE("which came earlier") {
    const Start afterErase = tokenAfter(counts.erase("a"));
    REQUIRE_OK(counts.purge({"a"}));
    CHECK(replay(counts, afterErase).empty());
  }
  REQUIRE_OK(counts.purge({"a"}));
  REQUIRE_OK(counts.put("c", 3));

  CHECK_ERROR(tryFollow(counts, withKey), kOutOfRange, "was purged");
  CHECK_ERROR(tryFollow(counts, withBoth), kOutOfRange, "was purged");
  CHECK(replay(counts, beforeKey) == "b=2 c=3");
  CHECK(replay(counts, tokenAfter(absl::OkStatus())).empty());

  // One that has passed the blanked records, and so never had the key, goes on.
  Changes late = follow(counts, Start::oldest());
  CHECK(take(late, 2) == "first=1 b=2");
  CHECK(replay(counts, Start::after(late.token())) == "c=3");
  REQUIRE_OK(counts.purge({"b"}));
  CHECK_ERROR(tryFollow(counts, Start::after(late.token())), kOutOfRange, "was purged");
}

TEST_CASE("a reader whose queue was full ends at a purged key's delete") {
  const Counts counts = valueOf(Counts::open(InMemoryStore::create(), "counts", Changelog()));
  Changes changes = valueOf(subscribe(counts, everything(), {.queueBytes = 1}));
  REQUIRE_OK(counts.put("a", 1));
  REQUIRE_OK(counts.purge({"a"}));
  CHECK(take(changes, 1) == "a=1");
  CHECK_ERROR(changes.poll(), kOutOfRange, "was purged");
}

}  // namespace
}  // namespace rangeline::testing::purge_test
