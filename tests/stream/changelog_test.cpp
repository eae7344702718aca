#include <fstream>
#include <iterator>

#include "rangeline/engine/boundary/resume_point.hpp"
#include "rangeline/engine/format/schema.hpp"
#include "stream/changes.hpp"

namespace rangeline::testing::changelog_test {
namespace {

/// One mirror that a test opens again and again.
template <class Fixture>
class Reopened {
 public:
  template <class... Parts>
  const Counts& open(const Parts&... parts) {
    close();
    return mirror_.emplace(valueOf(Counts::open(fixture_.store(), "counts", parts...)));
  }
  void close() {
    mirror_.reset();
    fixture_.reopen();
  }
  const Counts& operator*() const { return *mirror_; }
  const Counts* operator->() const { return &*mirror_; }
  const Fixture& fixture() const { return fixture_; }

  /// Every key and value in the store.
  std::string contents() const {
    std::string bytes;
    const auto entry = fixture_.store()->snapshot()->iterator();
    REQUIRE_OK(entry->seek(""));
    while (entry->valid()) {
      bytes.append(entry->key()).append(entry->value());
      REQUIRE_OK(entry->next());
    }
    return bytes;
  }

 private:
  Fixture fixture_;
  std::optional<Counts> mirror_;
};

TEST_CASE_TEMPLATE("a token resumes", Fixture, RANGELINE_STORES) {
  Reopened<Fixture> mirror;
  REQUIRE_OK(mirror.open(Changelog()).apply({{"a", 1}, {"b", 2}, {"c", 3}, {"d", 4}}));

  SUBCASE("after a reopen, from any place in a batch") {
    std::vector<std::string> tokens;
    Changes changes = follow(*mirror, Start::oldest());
    do {
      tokens.push_back(changes.token());
    } while (!take(changes, 1).empty());
    REQUIRE_OK(mirror.open(Changelog()).erase("a"));
    REQUIRE(tokens.size() == 5);
    for (std::size_t read = 0; read < tokens.size(); ++read) {
      CHECK(replay(*mirror, Start::after(tokens[read])) ==
            std::string("a=1 b=2 c=3 d=4 -a").substr(4 * read));
    }
  }
  SUBCASE("in the middle of the current rows") {
    Changes changes = follow(*mirror, Start::currentRows());
    const std::string untouched = changes.token();
    CHECK(take(changes, 2) == "a=1 b=2");
    REQUIRE_OK(mirror.open(Changelog()).apply({{"a", {}}, {"c", {}}, {"b", 5}, {"d", 6}}));
    CHECK(replay(*mirror, Start::after(changes.token())) == "-a b=5 d=6");
    CHECK(replay(*mirror, Start::after(untouched)) == "b=5 d=6");
  }
  SUBCASE("unless it is blank or damaged") {
    CHECK(replay(*mirror, Start::after(" ")) == "");
    CHECK(replay(*mirror, Start::after(std::nullopt, Start::currentRows())) == "a=1 b=2 c=3 d=4");
    const std::string token = follow(*mirror).token();
    CHECK_ERROR(tryFollow(*mirror, Start::after(token.substr(1))), kInvalidArgument, "damaged");
  }
  SUBCASE("unless the changes after it are gone") {
    const Start start = Start::after(follow(*mirror).token());
    countUp(mirror.open(Changelog{.maxChanges = 2}), 1, 2);
    CHECK(replay(*mirror, start) == "k=1 k=2");
    countUp(*mirror, 3, 3);
    CHECK_ERROR(tryFollow(*mirror, start), kOutOfRange, "older than the changelog");
  }
  SUBCASE("unless the mirror was dropped and made anew") {
    const Start start = Start::after(follow(*mirror).token());
    mirror.close();
    REQUIRE_OK(dropMirror(mirror.fixture().store(), "counts"));
    countUp(mirror.open(Changelog()), 1, 9);
    CHECK_ERROR(tryFollow(*mirror, start), kFailedPrecondition, "another mirror");
  }
}

TEST_CASE_TEMPLATE("a token moves between mirrors of one partition", Fixture, RANGELINE_STORES) {
  const Fixture here;
  const Fixture there;
  const Counts active = valueOf(Counts::open(here.store(), "counts"));
  const Counts standby = valueOf(Counts::open(there.store(), "counts", Changelog{.maxChanges = 5}));
  Changes changes = follow(active);
  const auto moved = [&] { return Start::after(changes.token()); };
  const std::vector topic{at(3, "a", 1), at(7, "b", 2), at(7, "c", 3), at(7, "d", 4),
                          at(9, "a", {})};
  REQUIRE_OK(active.apply(topic));

  SUBCASE("from any record of a message, however the batches were cut") {
    REQUIRE_OK(standby.apply(std::span(topic).first(1)));
    REQUIRE_OK(standby.apply(topic));
    for (const std::string rest : {"b=2 c=3 d=4 -a", "c=3 d=4 -a", "d=4 -a", "-a", "", ""}) {
      take(changes, 1);
      CHECK(replay(standby, moved()) == rest);
    }
  }
  SUBCASE("from the middle of the current rows") {
    changes = follow(active, Start::currentRows());
    CHECK(take(changes, 1) == "b=2");
    REQUIRE_OK(standby.apply(topic));
    REQUIRE_OK(standby.apply({at(10, "b", 5), at(11, "c", 6)}));
    CHECK(replay(standby, moved()) == "b=5 c=6 d=4");
  }
  SUBCASE("once the other has caught up, and until its changelog has moved on") {
    take(changes, 2);
    CHECK_ERROR(tryFollow(standby, moved()), kUnavailable, "not caught up");
    REQUIRE_OK(standby.apply(std::span(topic).first(1)));
    CHECK_ERROR(tryFollow(standby, moved()), kUnavailable, "not caught up");
    REQUIRE_OK(standby.apply(topic));
    REQUIRE_OK(standby.apply({at(10, "x", 1), at(11, "y", 1), at(12, "z", 1)}));
    CHECK_ERROR(tryFollow(standby, moved()), kOutOfRange, "older than");
  }
  SUBCASE("whatever topics the other has reset") {
    const std::string former = "former";
    for (const std::string& name : {former, std::string("counts")}) {
      const Counts other = valueOf(Counts::open(there.store(), "was " + name, Changelog()));
      REQUIRE_OK(other.apply({{"old", 1, Origin{name, 0, 50}}}));
      REQUIRE_OK(other.resetTopic(name));
      REQUIRE_OK(other.apply(topic));
      CHECK(replay(other, Start::after(follow(active).token())) == "");
    }
  }
  SUBCASE("but not to a mirror of another partition") {
    take(changes, 1);
    REQUIRE_OK(standby.apply({at(9, "a", 1, 1)}));
    CHECK_ERROR(tryFollow(standby, moved()), kFailedPrecondition, "another mirror");
  }
  SUBCASE("nor from a mirror of several") {
    REQUIRE_OK(standby.apply(topic));
    REQUIRE_OK(active.apply({at(0, "x", 1, 1), at(10, "y", 1)}));
    REQUIRE_OK(standby.apply({at(10, "y", 1)}));
    CHECK(take(changes, 7).ends_with("x=1 y=1"));
    CHECK_ERROR(tryFollow(standby, moved()), kFailedPrecondition, "another mirror");
  }
}

std::shared_ptr<Store> copyOf(const std::shared_ptr<Store>& store) {
  const std::shared_ptr<Store> copy = InMemoryStore::create();
  REQUIRE_OK(backUp(store, copy));
  return copy;
}

TEST_CASE("a token of writes that were lost is refused, whatever is written in their place") {
  const auto store = InMemoryStore::create();
  const auto open = [](const std::shared_ptr<Store>& in) {
    return valueOf(Counts::open(in, "counts", Changelog()));
  };
  countUp(open(store), 1, 1);
  const Counts mirror = open(store);
  countUp(mirror, 2, 2);
  const Start kept = Start::after(follow(mirror).token());
  const auto backup = copyOf(store);
  countUp(mirror, 3, 4);
  const Start lost = Start::after(follow(mirror).token());

  CHECK_ERROR(tryFollow(open(backup), lost), kFailedPrecondition, "has lost");
  for (int value = 13; value <= 15; ++value) {
    const Counts restored = open(backup);
    countUp(restored, value, value);
    CHECK_ERROR(tryFollow(restored, lost), kFailedPrecondition, "has lost");
  }
  CHECK(replay(open(backup), kept) == "k=13 k=14 k=15");
}

TEST_CASE("a token of lost records that their partition gives again goes on from its offset") {
  const auto store = InMemoryStore::create();
  const Counts mirror = valueOf(Counts::open(store, "counts", Changelog()));
  REQUIRE_OK(mirror.apply({at(0, "a", 0)}));
  const Counts restored = valueOf(Counts::open(copyOf(store), "counts", Changelog()));
  REQUIRE_OK(mirror.erase("other"));
  REQUIRE_OK(mirror.apply({at(1, "a", 1)}));
  std::string token = follow(mirror).token();
  SUBCASE("of this release") {}
  SUBCASE("of release 1.0.0, which names the instance") {
    detail::ResumePoint place = valueOf(detail::ResumePoint::fromToken(token));
    place.timeline = detail::loadWord(detail::tableOf(mirror)->info().identity.data());
    token = place.token();
    CHECK(replay(mirror, Start::after(token)) == "");
  }
  CHECK_ERROR(tryFollow(restored, Start::after(token)), kUnavailable, "not caught up");
  REQUIRE_OK(restored.apply({at(1, "a", 1), at(2, "a", 2), at(3, "a", 3)}));
  CHECK(replay(restored, Start::after(token)) == "a=2 a=3");
}

TEST_CASE("a damaged list of timelines is found by verify and by open") {
  const auto store = InMemoryStore::create();
  std::optional<Counts> mirror = valueOf(Counts::open(store, "counts"));
  countUp(*mirror, 1, 1);
  const std::string key = detail::KeySpace(1, detail::kCheckpointPart).storeKey("timelines");
  const std::string list = valueOf(store->snapshot()->get(key)).value();
  REQUIRE_OK(store->write({{key, list.substr(0, list.size() - 1)}}));
  CHECK_ERROR(mirror->verify(), kDataLoss, "timelines");
  mirror.reset();
  CHECK_ERROR(Counts::open(store, "counts"), kDataLoss, "timelines");
}

TEST_CASE("a mirror remembers a bounded number of openings") {
  const auto store = InMemoryStore::create();
  const auto open = [&] { return valueOf(Counts::open(store, "counts", Changelog())); };
  const auto writeOnce = [&] {
    const Counts mirror = open();
    REQUIRE_OK(mirror.put("k", 1));
    REQUIRE_OK(mirror.compact());
    return Start::after(follow(mirror).token());
  };
  const Start first = writeOnce();
  const Start second = writeOnce();
  for (int opening = 0; opening < 1022; ++opening) writeOnce();
  CHECK_ERROR(tryFollow(open(), first), kFailedPrecondition, "start again");
  CHECK_OK(tryFollow(open(), second));
}

TEST_CASE_TEMPLATE("a changelog is bounded", Fixture, RANGELINE_STORES) {
  Reopened<Fixture> mirror;

  SUBCASE("by count, exactly") {
    countUp(mirror.open(Changelog{.maxChanges = 3}), 1, 5);
    CHECK(replay(*mirror) == "k=3 k=4 k=5");
    REQUIRE_OK(mirror.open(Changelog{.maxChanges = 3}).apply({{"a", 1}, {"b", 2}}));
    REQUIRE_OK(mirror->compact());
    CHECK(replay(mirror.open(Changelog{.maxChanges = 3})) == "k=5 a=1 b=2");
    CHECK(replay(mirror.open(Changelog{.maxChanges = 1})) == "b=2");
    CHECK(replay(mirror.open(Changelog{.maxChanges = 0})) == "");
  }
  SUBCASE("by bytes") {
    countUp(mirror.open(Changelog{.maxBytes = 2000}), 100, 299);
    const std::string kept = replay(*mirror);
    CHECK(kept.ends_with("k=298 k=299"));
    const auto changes = std::ranges::count(kept, '=');
    CHECK(changes >= 2000 / 128);
    CHECK(changes <= 2000 / 64);
    CHECK(replay(mirror.open(Changelog{.maxBytes = 2000})) == kept);
  }
  SUBCASE("and the store gives back the rest, with no call to compact") {
    for (const Changelog limits : {Changelog{.maxBytes = 2000}, Changelog{.maxChanges = 20}}) {
      for (int opening = 0; opening < 4; ++opening) {
        countUp(mirror.open(limits, MirrorOptions{.memoryBytes = 32 << 10}), 1, 500);
        CHECK(mirror.contents().size() < 12'000);
      }
    }
    countUp(mirror.open(Changelog(), MirrorOptions{.memoryBytes = 32 << 10}), 1, 1000);
    CHECK(mirror.contents().size() > 24'000);
  }
}

TEST_CASE_TEMPLATE("a changelog is added and dropped", Fixture, RANGELINE_STORES) {
  Reopened<Fixture> mirror;
  const Start beginning = Start::after(follow(mirror.open()).token());
  countUp(*mirror, 1, 20);
  const Start beforeAdding = Start::after(follow(*mirror).token());
  CHECK(replay(*mirror, beforeAdding) == "");

  CHECK(replay(mirror.open(Changelog())) == "");
  CHECK_ERROR(tryFollow(*mirror, beginning), kOutOfRange, "older than");
  countUp(*mirror, 1, 1);
  CHECK(replay(*mirror, beforeAdding, above(10)) == "-k");
  countUp(*mirror, 2, 500);

  mirror.close();
  CHECK_ERROR(Counts::open(mirror.fixture().store(), "counts"), kFailedPrecondition,
              "dropChangelog");
  CHECK(replay(mirror.open(Changelog())).starts_with("k=1 k=2 "));
  CHECK_ERROR(tryFollow(mirror.open(Migration().dropChangelog()), beforeAdding), kOutOfRange,
              "keeps none");
  SUBCASE("and its space comes back") {
    REQUIRE_OK(mirror->compact());
    CHECK(mirror.contents().size() < 1000);
  }
  SUBCASE("and a new one starts empty") {
    countUp(*mirror, 501, 501);
    countUp(mirror.open(Changelog()), 502, 502);
    CHECK(replay(*mirror) == "k=502");
  }
}

struct Price {
  int amount = 0;
  std::string currency = "EUR";
};
RANGELINE_FIELDS(Price, amount, currency);

struct Amount {
  int amount = 0;
};
RANGELINE_FIELDS(Amount, amount);

TEST_CASE_TEMPLATE("kept changes are read with today's fields", Fixture, RANGELINE_STORES) {
  Fixture fixture;
  {
    const auto before = valueOf(Mirror<int, Amount>::open(fixture.store(), "p", Changelog()));
    REQUIRE_OK(before.apply({{1, Amount{20}}, {1, Amount{5}}, {2, Amount{30}}}));
  }
  fixture.reopen();
  const auto prices = valueOf(Mirror<int, Price>::open(fixture.store(), "p", Changelog()));
  REQUIRE_OK(prices.put(2, {40, "NOK"}));
  const auto dear = RangeQuery<int, Price>::withNoBounds().where(
      [](int, const Price& price) { return price.amount > 10 && price.currency == "EUR"; });
  auto changes = valueOf(subscribe(prices, dear, {.start = Start::oldest()}));
  std::vector<int> amounts;
  while (const auto change = valueOf(changes.poll()))
    amounts.push_back(change->value ? change->value->amount : -change->key);
  CHECK(amounts == std::vector{20, -1, 30, -2});
}

TEST_CASE("the values that deletes replace count towards a batch, and erasing steps around it") {
  const auto prices = valueOf(Mirror<int, Price>::open(InMemoryStore::create(), "p"));
  const Price large{1, std::string(kMaxBatchBytes / 16, 'x')};
  std::vector<Record<int, Price>> deletes;
  for (int key = 0; key < 17; ++key) {
    REQUIRE_OK(prices.put(key, large));
    deletes.push_back({key, std::nullopt});
  }
  const auto filtered = subscribe(
      prices, RangeQuery<int, Price>::withNoBounds().where([](int, const Price&) { return true; }));
  CHECK_ERROR(prices.apply(deletes), kInvalidArgument, "split it");
  CHECK(valueOf(prices.eraseAll(RangeQuery<int, Price>::withLowerBound(0))) == 17);
}

std::string filesIn(const std::filesystem::path& folder) {
  std::string bytes;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::ifstream file(entry.path(), std::ios::binary);
    bytes.append(std::istreambuf_iterator<char>(file), {});
  }
  return bytes;
}

TEST_CASE_TEMPLATE("a purge reaches the changelog", Fixture, RANGELINE_STORES) {
  const std::string secret = "Zq7#xW2@vK9!";
  Reopened<Fixture> mirror;
  const auto holdsSecret = [&] {
    std::string bytes = mirror.contents();
    if constexpr (std::same_as<Fixture, OnLevelDb>) bytes = filesIn(mirror.fixture().path());
    return bytes.find(secret) != std::string::npos;
  };
  REQUIRE_OK(mirror.open(Changelog()).apply({{"a", 1}, {secret, 2}, {"b", 3}}));
  REQUIRE_OK(mirror->compact());
  REQUIRE_OK(mirror->apply({{secret, 4}, {"c", 5}}));
  Changes early = follow(*mirror, Start::oldest());
  take(early, 2);
  const Start middle = Start::after(early.token());
  early = follow(*mirror);
  REQUIRE(holdsSecret());

  REQUIRE_OK(mirror->purge({secret}));
  CHECK(take(early) == "-" + secret);
  REQUIRE_OK(mirror->compact());
  CHECK(!holdsSecret());
  CHECK(replay(*mirror) == "a=1 b=3 c=5");
  CHECK_ERROR(tryFollow(mirror.open(Changelog()), middle), kOutOfRange, "was purged");
}

}  // namespace
}  // namespace rangeline::testing::changelog_test
