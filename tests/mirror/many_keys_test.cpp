#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rangeline/rangeline.hpp"
#include "support/mirror_fixture.hpp"
#include "support/sorting.hpp"

// Queries over more keys than a walk keeps, and over keys that share a page.

namespace rangeline::testing::many_keys_test {
namespace {

struct Sample {
  std::int64_t time = 0;
  double level = 0;

  friend bool operator==(const Sample&, const Sample&) = default;
};
RANGELINE_FIELDS(Sample, time, level);

using Samples = Mirror<int, Sample>;
using Query = RangeQuery<int, Sample>;
using Rows = std::vector<Entry<int, Sample>>;

const RangeIndexProcessor kSampleTime("by_time", &Sample::time);
constexpr int kKeys = 400;

/// Keys with 1 to 3 sealed rows each, at times that many share. Some also have a row in the tail,
/// and some have only that.
class ShortHistories {
 public:
  explicit ShortHistories(const MirrorFixture& fixture)
      : samples(
            valueOf(Samples::open(fixture.store(), "samples", fixture.options(), kSampleTime))) {
    std::vector<Record<int, Sample>> sealed;
    std::vector<Record<int, Sample>> unsealed;
    for (int key = 0; key < kKeys; ++key) {
      for (int n = 0; key % 53 != 0 && n <= key % 3; ++n)
        sealed.push_back({key, Sample{(key * 37 + n * 11) % 101, key + n / 4.0}});
      if (key % 53 == 0 || (key % 7 == 0 && key < 200))
        unsealed.push_back({key, Sample{key * 13 % 101, -key / 4.0}});
    }
    write(sealed);
    REQUIRE_OK(samples.compact());
    write(unsealed);
    sortStably(byKey, [](const auto& row) { return row.key * 1000 + row.value.time; });
  }

  /// The rows of `query`, read in pages of `limit` rows.
  Rows inPages(const Query& query, std::size_t limit) const {
    Rows rows;
    std::optional<std::string> token;
    do {
      auto page = samples.query(query.withLimit(limit).after(token));
      const Rows read = valueOf(page.toVector());
      token = page.pageToken();
      REQUIRE((token ? read.size() == limit : !read.empty()));
      rows.insert(rows.end(), read.begin(), read.end());
    } while (token);
    return rows;
  }

  Samples samples;
  Rows byKey;

 private:
  void write(const std::vector<Record<int, Sample>>& records) {
    REQUIRE_OK(samples.apply(records));
    for (const Record<int, Sample>& record : records) byKey.push_back({record.key, *record.value});
  }
};

MIRROR_TEST_CASE("pages by range value are right, though each leaves most keys out") {
  const ShortHistories rows(fixture);
  const Query ascending = Query::withNoBounds().over(kSampleTime).orderedByRange();
  const auto isRare = [](int key, const Sample& /*value*/) { return key % 97 == 5; };
  for (const Query& query : std::vector<Query>{
           ascending, ascending.withDescendingRange(), ascending.withDescendingKeys(),
           ascending.withDescendingRange().withDescendingKeys().over(kSampleTime, 20, 70),
           ascending.withDescendingRange().withLastPerKey(1)}) {
    CAPTURE(fmt::format("{}", query));
    Rows all = valueOf(rows.samples.query(query).toVector());
    CHECK(rows.inPages(query, 100) == all);
    // With this filter a page needs more keys than its first walk keeps.
    std::erase_if(all, [&](const auto& row) { return !isRare(row.key, row.value); });
    CHECK(rows.inPages(query.where(isRare), 3) == all);
  }
  Rows byTime = rows.byKey;
  sortStably(byTime, [](const auto& row) { return row.value.time; });
  CHECK(rows.inPages(ascending, 150) == byTime);
}

MIRROR_TEST_CASE("a scan of short histories gives each row its key, and resumes after any") {
  const ShortHistories rows(fixture);
  const Query all = Query::withNoBounds().over(kSampleTime);
  CHECK(valueOf(rows.samples.query(all).toVector()) == rows.byKey);
  CHECK(rows.inPages(all, 7) == rows.byKey);

  Rows some = rows.byKey;
  std::erase_if(some, [](const auto& row) { return row.key < 214 || row.key >= 300; });
  CHECK(valueOf(rows.samples.query(Query::withRange(214, exclusive(300)).over(kSampleTime))
                    .toVector()) == some);

  auto cursor = rows.samples.query(all);
  for (std::size_t n = 0; n + 1 < rows.byKey.size(); ++n) {
    REQUIRE(*valueOf(cursor.next()) == rows.byKey[n]);
    if (n % 5 != 0) continue;
    REQUIRE(valueOf(rows.samples.query(all.after(cursor.pageToken()).withLimit(1)).toVector()) ==
            Rows{rows.byKey[n + 1]});
  }
}

}  // namespace
}  // namespace rangeline::testing::many_keys_test
