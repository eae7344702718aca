// A whole history as Arrow batches, against a cursor over the same rows. Both read every value.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>

#include "engines/mirror_by_time.hpp"
#include "harness/meters.hpp"
#include "harness/scratch_folder.hpp"
#include "harness/suite.hpp"
#include "rangeline/arrow/export_arrow.hpp"
#include "rangeline/store/leveldb_store.hpp"
#include "workload/market.hpp"

namespace bench::arrow_bench {
namespace {

constexpr int kRuns = 5;

template <class T>
const T* valuesOf(const ArrowArray& batch, std::size_t column, std::size_t buffer = 1) {
  return static_cast<const T*>(batch.children[column]->buffers[buffer]);
}

std::string_view textOf(const ArrowArray& batch, std::size_t column, std::int64_t row) {
  const std::int32_t* offsets = valuesOf<std::int32_t>(batch, column) + row;
  return {valuesOf<char>(batch, column, 2) + offsets[0],
          static_cast<std::size_t>(offsets[1] - offsets[0])};
}

void addRows(const ArrowArray& batch, Digest& digest, const Quote& /*type*/) {
  for (std::int64_t n = 0; n < batch.length; ++n) {
    digest.add(valuesOf<Key>(batch, 0)[n],
               Quote{valuesOf<Time>(batch, 1)[n], valuesOf<double>(batch, 2)[n],
                     valuesOf<double>(batch, 3)[n], valuesOf<std::int32_t>(batch, 4)[n],
                     valuesOf<std::int32_t>(batch, 5)[n]});
  }
}

void addRows(const ArrowArray& batch, Digest& digest, const Trade& /*type*/) {
  for (std::int64_t n = 0; n < batch.length; ++n) {
    digest.addTrade(valuesOf<Key>(batch, 0)[n], valuesOf<Time>(batch, 1)[n],
                    valuesOf<double>(batch, 2)[n], textOf(batch, 3, n), textOf(batch, 4, n));
  }
}

template <class V>
Digest digestOfExport(const auto& reader, const auto& query) {
  ArrowArrayStream stream;
  check(rangeline::exportArrow(reader, query, &stream));
  const std::unique_ptr<ArrowArrayStream, void (*)(ArrowArrayStream*)> owner(&stream,
                                                                             stream.release);
  for (Digest digest;;) {
    ArrowArray batch;
    if (stream.get_next(&stream, &batch) != 0)
      throw std::runtime_error(stream.get_last_error(&stream));
    if (batch.release == nullptr) return digest;
    addRows(batch, digest, V());
    batch.release(&batch);
  }
}

Trade tradeAt(Time time, std::mt19937_64& random) {
  return {time, quoteAt(time, random).price, "venue-" + std::to_string(random() % 8),
          "order-" + std::to_string(random())};
}

struct Shape {
  std::size_t keys;
  std::size_t rows;
  bool isHistory = true;
};

/// The export's time, with the rates of the scan and of an untyped export as counters.
template <class V>
Measurement compare(const Shape& shape, V (*makeRow)(Time, std::mt19937_64&)) {
  using Query = rangeline::RangeQuery<Key, V>;
  const ScratchFolder folder;
  const auto store = rangeline::LevelDbStore::open(folder.path()).value();
  const MirrorByTime<V> rows(store);
  writeDay(rows.mirror, shape.keys, shape.rows, makeRow, [](Key, const V&) {});
  const Query query =
      shape.isHistory ? Query::withNoBounds().over(rows.byTime) : Query::withNoBounds();
  Digest answer;
  const double scan = bestSecondsFor([&] { answer = rows.digest(query); }, kRuns);
  const auto timeExport = [&](const auto& reader, const auto& wanted) {
    return bestSecondsFor(
        [&] {
          if (digestOfExport<V>(reader, wanted) != answer) throw std::runtime_error("wrong answer");
        },
        kRuns);
  };
  const double untyped =
      timeExport(rangeline::openUntyped(store, rows.mirror.name()).value(),
                 rangeline::UntypedQuery{.index = shape.isHistory ? rows.byTime.name() : ""});
  const auto count = static_cast<double>(answer.rows());
  return {timeExport(rows.mirror, query),
          answer.rows(),
          {{"scan_rate", count / scan}, {"untyped_rate", count / untyped}}};
}

void define(Suite& suite) {
  Table table{"arrow: the speed of an export ÷ that of a cursor over the same rows"};
  const auto add = [&](const std::string& name, const char* row, Shape shape, auto makeRow) {
    shape.rows = suite.settings.scaled(shape.rows);
    suite.once.push_back({name, [=] { return compare(shape, makeRow); }});
    table.cells.push_back(
        {row, "On LevelDB", ratio(measured(name), measured(name, "scan_rate")), atLeast(0.7)});
    table.cells.push_back({row, "Untyped ÷ typed",
                           ratio(measured(name, "untyped_rate"), measured(name)), atLeast(0.9)});
  };
  add("arrow/numbers", "2,000,000 rows of numbers", {1000, 2'000'000}, quoteAt);
  add("arrow/strings", "1,000,000 rows with two strings", {1000, 1'000'000}, tradeAt);
  add("arrow/short", "Histories of about 4 rows", {125'000, 500'000}, quoteAt);
  add("arrow/current", "Current values", {125'000, 500'000, false}, quoteAt);
  suite.tables.push_back(table);
}

const bool kAdded = addSuite(73, define);

}  // namespace
}  // namespace bench::arrow_bench
