#include <limits>

#include "mirror/damage.hpp"

namespace rangeline::testing::damage {
namespace {

#define CHECK_NAMES(subject, fault) CHECK_ERROR((subject).verify(), kDataLoss, fault)

MIRROR_TEST_CASE("verify passes all that writing and erasing leave, and changes nothing") {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Ticks ticks = valueOf(
      Ticks::open(fixture.store(), "ticks", fixture.options(), kByTime.withReplacement(&Tick::name),
                  kByName, PointIndexProcessor<Tick>(), Changelog{.maxChanges = 50}));
  CHECK_OK(ticks.verify());
  for (std::int64_t n = 0; n < 120; ++n) {
    const double price = n % 4 == 0 ? kInfinity : -kInfinity;
    REQUIRE_OK(ticks.put(textOf(n % 3), {n * 37 % 29, textOf(n % 2), price}));
    if (n % 50 == 0) REQUIRE_OK(ticks.erase(textOf(n % 3)));
  }
  CHECK_OK(ticks.verify());
  REQUIRE_OK(ticks.eraseAll(everyKey().over(kByTime, 5, 9)));
  REQUIRE_OK(ticks.purge({"1"}));

  const Contents before = valueOf(contentsOf(*fixture.store()));
  std::string steps;
  CHECK_OK(ticks.verify([&](const ProgressReport& report) {
    steps += fmt::format("{} {}/{}, ", report.subject, report.done, report.total);
  }));
  CHECK(steps == "ticks 1/4, ticks 2/4, ticks 3/4, ticks 4/4, ");
  CHECK(valueOf(contentsOf(*fixture.store())) == before);
  REQUIRE_OK(ticks.clear());
  CHECK_OK(ticks.verify());
  fixture.store()->close();
  CHECK_ERROR(ticks.verify(), kFailedPrecondition, "closed");
}

TEST_CASE("verify names a fault in the catalog or the journal") {
  const Subject subject;
  const std::vector<std::string> entries = subject.keysIn(kJournalPart);
  SUBCASE("the schema") {
    subject.set(detail::schemaKey("ticks"), std::nullopt);
    CHECK_NAMES(subject, "verifying mirror \"ticks\": the stored schema");
  }
  SUBCASE("the catalog") {
    subject.set(detail::catalogSpace().prefix(), std::nullopt);
    CHECK_NAMES(subject, "the store's catalog");
  }
  SUBCASE("the checkpoint") {
    subject.set(subject.space(kCheckpointPart).prefix(), "x");
    CHECK_NAMES(subject, "the journal's checkpoint");
  }
  SUBCASE("a lost entry that recovery needs") {
    subject.set(entries[entries.size() - 2], std::nullopt);
    CHECK_NAMES(subject, fmt::format("entry {} of the journal is missing", entries.size() - 2));
  }
  SUBCASE("a lost last entry") {
    subject.set(entries.back(), std::nullopt);
    CHECK_NAMES(subject, "the end of the journal");
  }
  SUBCASE("an entry of the changelog that is lost, cut short or another's") {
    const std::string whole = subject.get(entries[5]);
    for (const std::optional<std::string>& bytes : std::vector<std::optional<std::string>>{
             std::nullopt, whole.substr(0, whole.size() - 1), subject.get(entries[6])}) {
      subject.set(entries[5], bytes);
      CHECK_NAMES(subject, "entry 5 of the journal");
    }
  }
}

TEST_CASE("verify names a fault in a chain of pages") {
  const Subject subject;
  const std::vector<std::string> pages = subject.keysIn(kByTimePart);
  const std::string where = R"(index "by_time", key "a": )";
  SUBCASE("a lost page, though the cache has it") {
    REQUIRE(valueOf(subject.ticks().count(TickQuery::withKey("a").over(kByTime))) == 40);
    for (std::size_t nth = 0; nth < 3; ++nth) {
      const std::string bytes = subject.get(pages[nth]);
      subject.set(pages[nth], std::nullopt);
      CHECK_NAMES(subject, where + "the chain of pages");
      subject.set(pages[nth], bytes);
    }
    subject.set(pages[2], std::nullopt);
    subject.set(pages[3], std::nullopt);
    CHECK_NAMES(subject, where + "the chain of pages");
  }
  SUBCASE("a key that is in two pages") {
    detail::RowCells row(subject.indexIn(kByTimePart).layouts->defaults().size());
    row.setPlace({.sequence = 1});
    subject.setRow(kByTimePart, 3, encoded("a"), &row);
    CHECK_NAMES(subject, where + "the chain of pages");
  }
  SUBCASE("a page that is cut short") {
    subject.set(pages[1], subject.get(pages[1]).substr(0, 40));
    CHECK_NAMES(subject, where + "a page of an index");
  }
  SUBCASE("rows outside their fences") {
    subject.changePage(1, [](detail::Column* columns) { ++columns[detail::kHeadColumn].base; });
    CHECK_NAMES(subject, where + "the order of a page's rows");
  }
  SUBCASE("rows in reverse") {
    subject.changePage(1, [](detail::Column* columns) {
      columns[detail::kHeadColumn].base += 14;
      columns[detail::kHeadColumn].step = 0;
      columns[kSequenceColumn].step = ~std::uint64_t{0};
    });
    CHECK_NAMES(subject, where + "the order of a page's rows");
  }
  SUBCASE("each of a column's totals") {
    const std::string bytes = subject.get(pages[0]);
    // The times' count, and then their minimum, maximum and sum as zigzags.
    const std::size_t totals = bytes.find("\x10\x02\x20\x90\x02");
    REQUIRE(totals != std::string::npos);
    for (std::size_t at = totals; at < totals + 4; ++at) {
      std::string changed = bytes;
      changed[at] ^= 2;
      subject.set(pages[0], changed);
      CHECK_NAMES(subject, where + "a stored total of a page");
    }
  }
  SUBCASE("a row in the wrong place") {
    subject.changePage(0, [](detail::Column* columns) { ++columns[kTimeColumn].base; });
    CHECK_NAMES(subject, where + "the range value of a row");
  }
  SUBCASE("a row from the future") {
    subject.changePage(2, [](detail::Column* columns) { columns[kSequenceColumn].base += 99; });
    CHECK_NAMES(subject, where + "the record number of a row");
  }
  SUBCASE("rows that are both sealed and in the journal") {
    const std::string last = subject.keysIn(kJournalPart).back();
    const std::string checkpoint = subject.get(subject.space(kCheckpointPart).prefix());
    REQUIRE_OK(subject.ticks().compact());
    subject.set(subject.space(kCheckpointPart).prefix(), checkpoint);
    for (const std::string& entry : subject.keysIn(kJournalPart)) {
      if (entry > last) subject.set(entry, std::nullopt);
    }
    CHECK_NAMES(subject, R"(key "c": the history, which has a row twice)");
  }
}

TEST_CASE("verify holds an index to its options") {
  for (const auto& byTime : {kByTime.withReplacement(), kByTime.withReplacement(&Tick::name)}) {
    const Subject subject(byTime);
    subject.makeRowsEqual();
    CHECK_NAMES(subject, "keeps a row that was replaced");
  }
  const Subject byId(kByTime.withReplacement(&Tick::volume));
  byId.makeRowsEqual();
  CHECK_OK(byId.verify());
  byId.changePage(0, [](detail::Column* columns) { ++columns[kPriceColumn + 2].base; });
  CHECK_NAMES(byId, "the id of a row");

  const Subject ranked(kByTime, PointIndexProcessor<Tick>().withLatestBy(&Tick::time));
  ranked.setCurrent("b", 41, {1, "bee"}, "other");
  CHECK_NAMES(ranked, R"(key "b": the rank of the current value)");
}

TEST_CASE("verify names a current value that is damaged, or that the history contradicts") {
  const Subject subject;
  SUBCASE("a page that is cut short") {
    const std::string key = subject.keysIn(kPointPart).at(0);
    subject.set(key, subject.get(key).substr(0, 30));
    CHECK_NAMES(subject, R"(the point index, key "b": a page of an index)");
  }
  SUBCASE("bytes that are no entry") {
    subject.set(subject.space(kPointPart).storeKey(encoded("b")), "");
    CHECK_NAMES(subject, R"(the point index, key "b": a current value)");
  }
  SUBCASE("bytes that are no key") {
    subject.setCurrentOf("z", 41, {1, "bee"});
    CHECK_NAMES(subject, R"(key bytes "z": a stored key)");
  }
  SUBCASE("from the future") {
    subject.setCurrent("b", 44, {1, "bee"});
    CHECK_NAMES(subject, "the record number of the current value");
  }
  SUBCASE("stale") {
    subject.setCurrent("a", 39, {39, "ant", 0.5, 39});
    CHECK_NAMES(subject, R"(key "a": the current value, which is older than a row)");
  }
  SUBCASE("unlike its row") {
    subject.setCurrent("b", 41, {1, "bee", 7});
    CHECK_NAMES(subject, R"(key "b": the current value, or its row)");
  }
}

TEST_CASE("verify names a secondary entry that is missing, left over or damaged") {
  const Subject subject;
  SUBCASE("missing, of a sealed key") {
    subject.setEntry("ant", "a", std::nullopt);
    CHECK_NAMES(subject, R"(key "a": index "by_name", which lacks it)");
  }
  SUBCASE("missing, of a key in the journal") {
    const std::vector<std::string> entries = subject.keysIn(kJournalPart);
    const std::string& moving = entries[entries.size() - 2];
    std::string bytes = subject.get(moving);
    subject.set(moving, bytes.replace(bytes.find(encoded("cat")), 3, "cow"));
    CHECK_NAMES(subject, R"(key "c": index "by_name", which lacks it)");
  }
  SUBCASE("of another value") {
    subject.setEntry("wasp", "b", detail::kWordBytes);
    CHECK_NAMES(subject, R"(index "by_name", key "b": an entry, which does not match)");
  }
  SUBCASE("of no key") {
    subject.setEntry("dog", "d", detail::kWordBytes);
    CHECK_NAMES(subject, R"(key "d": an entry, whose key has no current value)");
  }
  SUBCASE("damaged") {
    subject.setEntry("bee", "b", 127);
    CHECK_NAMES(subject, R"(index "by_name": an entry is damaged)");
  }
  SUBCASE("in a page that is cut short") {
    const std::string key = subject.keysIn(kByNamePart).at(0);
    subject.set(key, subject.get(key).substr(0, 30));
    CHECK_NAMES(subject, R"(index "by_name": a page of an index)");
  }
}

TEST_CASE("a journal that ends before its checkpoint says is damaged") {
  const Subject subject;
  const std::string key = subject.keysIn(kCheckpointPart).at(0);
  detail::Checkpoint checkpoint = valueOf(detail::Checkpoint::parse(subject.get(key)));
  checkpoint.end += 2;
  subject.set(key, checkpoint.encode());
  CHECK_OK(subject.verify());
  ++checkpoint.end;
  subject.set(key, checkpoint.encode());
  CHECK_NAMES(subject, "of the journal is missing");
}

#undef CHECK_NAMES

}  // namespace
}  // namespace rangeline::testing::damage
