// The exports that check.py reads and the stores that stores.py does, through ctypes.

#include <fmt/format.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "arrow/columns.hpp"
#include "rangeline/arrow/export_arrow.hpp"
#include "rangeline/store/leveldb_store.hpp"

namespace {

namespace all_columns = rangeline::testing::all_columns;

absl::Status exportCase(std::string_view name, ArrowArrayStream* stream) {
  using Query = rangeline::RangeQuery<all_columns::Key, all_columns::Value>;
  const rangeline::RangeIndexProcessor byMinutes("by_minutes", &all_columns::Value::minutes);
  const auto mirror =
      all_columns::Columns::open(rangeline::InMemoryStore::create(), "all", byMinutes).value();
  std::vector records{all_columns::recordAt(0), all_columns::recordAt(1), all_columns::recordAt(2)};
  if (name == "misfit") records[2].value->text = "\xff";
  if (name == "long") {
    records.resize(10'000, records[2]);
    for (std::size_t n = 3; n < records.size(); ++n)
      records[n].value->minutes = std::chrono::minutes(n - 1);
  }
  RANGELINE_DETAIL_TRY(mirror.apply(records));
  if (name != "tail") RANGELINE_DETAIL_TRY(mirror.compact());
  const Query query = Query::withNoBounds().over(byMinutes);
  const std::size_t rows = name == "empty" ? 0 : name == "first" ? 1 : records.size();
  return exportArrow(mirror, query.withLimit(rows), stream);
}

}  // namespace

/// Fills `stream` with the case of that name. Returns 0, or prints an error and returns 1.
extern "C" int exportTestCase(const char* name, ArrowArrayStream* stream) {
  const absl::Status status = exportCase(name, stream);
  if (!status.ok()) fmt::print(stderr, "{}\n", status.ToString());
  return status.ok() ? 0 : 1;
}

/// Writes the mirror `texts` in a new store: key `n` has the `n`th of `texts`, and the last key
/// none.
extern "C" void writeTexts(const char* folder, const char* const* texts, int count) {
  const auto mirror = rangeline::Mirror<int, std::optional<std::string>>::open(
                          rangeline::LevelDbStore::open(folder).value(), "texts")
                          .value();
  for (int n = 0; n < count; ++n) rangeline::detail::throwIfError(mirror.put(n, texts[n]));
  rangeline::detail::throwIfError(
      mirror.apply({{count, std::optional<std::optional<std::string>>(std::in_place)}}));
}

/// Until it is killed, gives the keys 0 to 99 the next round's number in one batch, and prints
/// that.
extern "C" void writeRounds(const char* folder) {
  const rangeline::RangeIndexProcessor byRound(
      "by_round", [](std::int64_t round) { return absl::FromUnixSeconds(round); });
  const auto mirror = rangeline::Mirror<int, std::int64_t>::open(
                          rangeline::LevelDbStore::open(folder).value(), "rounds", byRound)
                          .value();
  for (std::int64_t round = 1;; ++round) {
    std::vector<rangeline::Record<int, std::int64_t>> batch;
    batch.reserve(100);
    for (int key = 0; key < 100; ++key) batch.push_back({key, round});
    rangeline::detail::throwIfError(mirror.apply(batch));
    if (round % 20 == 0) rangeline::detail::throwIfError(mirror.compact());
    fmt::print("{}\n", round);
    std::fflush(stdout);
  }
}
