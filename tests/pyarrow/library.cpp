// The exports that check.py reads, through ctypes.

#include <fmt/format.h>

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "arrow/columns.hpp"
#include "rangeline/arrow/export_arrow.hpp"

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
