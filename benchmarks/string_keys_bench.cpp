// The wide shape with random string keys, beside plain LevelDB rows.

#include <fmt/format.h>
#include <leveldb/write_batch.h>

#include <algorithm>
#include <cstddef>
#include <limits>
#include <rangeline/store/leveldb_store.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "engines/binary_row.hpp"
#include "engines/mirror_by_time.hpp"
#include "engines/plain_leveldb.hpp"
#include "harness/meters.hpp"
#include "harness/scratch_folder.hpp"
#include "harness/suite.hpp"
#include "workload/shapes.hpp"
#include "workload/workload.hpp"

namespace bench::string_keys_bench {
namespace {

using Row = rangeline::Record<std::string, Quote>;

constexpr std::size_t kKeyBytes = 16;

/// Stands for a key in a `Digest`.
Key numberOf(std::string_view key) { return RowKey::keyOf(key.data()); }

class Ours {
 public:
  explicit Ours(const ScratchFolder& folder)
      : mirror_(Mirror::open(rangeline::LevelDbStore::open(folder.path()).value(), "rows", byTime_)
                    .value()) {}

  void write(std::span<const Row> rows) const { check(mirror_.apply(rows)); }

  Digest scan() const {
    Digest rows;
    for (const auto& [key, value] :
         mirror_.query(rangeline::RangeQuery<std::string, Quote>::withNoBounds().over(byTime_)))
      rows.add(numberOf(key), value);
    return rows;
  }

 private:
  using Mirror = rangeline::Mirror<std::string, Quote>;

  rangeline::RangeIndexProcessor<Quote, Time> byTime_{"by_time", &Quote::time};
  Mirror mirror_;
};

class Plain {
 public:
  explicit Plain(const ScratchFolder& folder) : db_(folder.path()) {}

  void write(std::span<const Row> rows) {
    writes_.Clear();
    for (const Row& row : rows) {
      const std::string_view bytes = encodeRow(*row.value, key_);
      writes_.Put(key_.assign("l").append(row.key), {bytes.data(), bytes.size()});
      key_[0] = RowKey::kHistoryTag;
      writes_.Put(key_.append(RowKey(row.value->time).data() + 1, sizeof(Time)),
                  {bytes.data(), bytes.size()});
    }
    check(db_->Write({}, &writes_));
  }

  Digest scan() const {
    RowDigester<Quote> rows;
    const auto row = db_.iterator();
    for (row->SeekToFirst(); row->Valid() && row->key()[0] == RowKey::kHistoryTag; row->Next())
      rows.add(numberOf({row->key().data() + 1, kKeyBytes}), row->value().data(),
               row->value().size());
    check(row->status());
    return rows.digest();
  }

 private:
  PlainLevelDb db_;
  leveldb::WriteBatch writes_;
  std::string key_;
};

Digest sortedDigest(std::vector<Row>& rows) {
  std::sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return std::tie(a.key, a.value->time) < std::tie(b.key, b.value->time);
  });
  Digest digest;
  for (const Row& row : rows) digest.add(numberOf(row.key), *row.value);
  return digest;
}

template <class Store>
Measurement ingestAndScan(const Settings& settings) {
  constexpr unsigned kKeyStream = 200;
  constexpr std::size_t kScans = 3;
  const Feed feed(scaled(kWideShape, settings));
  std::vector<Row> rows;
  rows.reserve(feed.shape().records());
  for (std::size_t n = 0; n < feed.shape().records(); ++n) {
    const std::size_t id = draw(feed.key(n), kKeyStream, std::numeric_limits<std::size_t>::max());
    rows.push_back({fmt::format("{:0{}x}", id, kKeyBytes), feed.quote(n)});
  }

  const ScratchFolder folder;
  Store store(folder);
  const double seconds = secondsFor([&] {
    for (std::size_t first = 0; first < rows.size(); first += feed.shape().batchRows)
      store.write({&rows[first], std::min(feed.shape().batchRows, rows.size() - first)});
  });
  const Digest expected = sortedDigest(rows);
  const double scanning = secondsFor([&] {
    for (std::size_t pass = 0; pass < kScans; ++pass) {
      if (store.scan() != expected) throw std::runtime_error("the scan gives wrong rows");
    }
  });
  return {seconds,
          rows.size(),
          {{"scanned_per_second", static_cast<double>(kScans * rows.size()) / scanning}}};
}

void define(Suite& suite) {
  const Settings settings = suite.settings;
  suite.once.push_back({"string_keys/rangeline", [=] { return ingestAndScan<Ours>(settings); }});
  suite.once.push_back({"string_keys/leveldb", [=] { return ingestAndScan<Plain>(settings); }});
  const auto cell = [](const char* row, const char* counter) {
    return Cell{
        row, "On LevelDB ÷ LevelDB rows",
        ratio(measured("string_keys/rangeline", counter), measured("string_keys/leveldb", counter)),
        atLeast(2)};
  };
  suite.tables.push_back({"string_keys: 1,000,000 random keys of 16 characters × 2 rows",
                          {cell("Ingest", kRate), cell("Full scan", "scanned_per_second")}});
}

const bool kAdded = addSuite(15, define);

}  // namespace
}  // namespace bench::string_keys_bench
