// The time to the first row of a store of 1 GB, as the shell reads it, against its owner's opening.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <rangeline/rangeline.hpp>
#include <rangeline/store/leveldb_store.hpp>
#include <rangeline/tabular/untyped_reader.hpp>
#include <stdexcept>
#include <utility>
#include <vector>

#include "engines/mirror_by_time.hpp"
#include "harness/meters.hpp"
#include "harness/scratch_folder.hpp"
#include "harness/suite.hpp"

namespace bench::read_only_bench {
namespace {

namespace rl = rangeline;
using Blobs = rl::Mirror<std::uint64_t, std::vector<unsigned char>>;

/// Leaves a tail to replay, as a running service has.
void fill(const ScratchFolder& folder, std::size_t rows) {
  const auto store = rl::LevelDbStore::open(folder.path()).value();
  const Blobs blobs = Blobs::open(store, "blobs").value();
  std::mt19937_64 random(1);
  std::vector<rl::Record<std::uint64_t, std::vector<unsigned char>>> batch;
  for (std::uint64_t key = 0; key < rows; ++key) {
    std::vector<unsigned char> blob(250);
    for (unsigned char& byte : blob) byte = static_cast<unsigned char>(random());
    batch.push_back({key, std::move(blob)});
    if (batch.size() == 1000) check(blobs.apply(std::exchange(batch, {})));
  }
  store->close();
}

Measurement compare(std::size_t rows) {
  const ScratchFolder folder;
  fill(folder, rows);
  const double firstRow = secondsFor([&] {
    const auto store = rl::LevelDbStore::open(folder.path(), {.readOnly = true}).value();
    const rl::UntypedReader reader = rl::openUntyped(store, "blobs").value();
    rl::detail::RowStream read(rl::detail::Access::internals(reader).open({}), nullptr);
    check(read.next());
    if (read.run().empty()) throw std::runtime_error("wrong answer");
  });
  std::shared_ptr<rl::Store> store;
  std::optional<Blobs> blobs;
  const double owner = secondsFor([&] {
    store = rl::LevelDbStore::open(folder.path()).value();
    blobs = Blobs::open(store, "blobs").value();
  });
  store->close();
  return {firstRow,
          1,
          {{"owner_rate", 1 / owner}, {"store_mb", static_cast<double>(folder.fileBytes()) / 1e6}}};
}

void define(Suite& suite) {
  const char* name = "read_only/first_row";
  suite.once.push_back({name, [rows = suite.settings.scaled(4'000'000)] { return compare(rows); }});
  suite.tables.push_back({"a read-only store",
                          {{"Its first row ÷ its owner's opening", "Time",
                            ratio(measured(name, "owner_rate"), measured(name)), atMost(2)}}});
}

const bool kAdded = addSuite(74, define);

}  // namespace
}  // namespace bench::read_only_bench
