#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "mirror/ticks.hpp"
#include "rangeline/engine/catalog/catalog.hpp"
#include "rangeline/engine/journal/journal.hpp"
#include "store/contents.hpp"
#include "support/failing_store.hpp"

// Stored entries that parse, but whose numbers no writer could have given them.

namespace rangeline::testing::bad_entries_test {
namespace {

absl::StatusOr<Ticks> openIn(const std::shared_ptr<Store>& store) {
  return Ticks::open(store, "ticks", MirrorOptions(), kByTime, kByName);
}

TEST_CASE("a schema whose numbers clash is DataLoss, and nothing is deleted") {
  using detail::Schema;
  const auto store = InMemoryStore::create();
  REQUIRE_OK(openIn(store).value().put("a", {}));
  const Schema whole = valueOf(detail::readSchema(*store->snapshot(), "ticks")).value();
  const std::vector<void (*)(Schema&)> changes{
      [](Schema& schema) { schema.layouts.insert(schema.layouts.begin(), {0, 0}); },
      [](Schema& schema) { schema.garbage = {schema.indexes[0].part}; },
      [](Schema& schema) { schema.indexes[1].part = schema.indexes[0].part; },
      [](Schema& schema) { schema.fields[2].fallback.pop_back(); },
      [](Schema& schema) {
        schema.indexes.clear();
        schema.nextPart = detail::kJournalPart;
      }};
  for (const auto& change : changes) {
    Schema schema = whole;
    change(schema);
    REQUIRE_OK(store->write({{detail::schemaKey("ticks"), detail::encodeSchema(schema)}}));
    const Contents before = valueOf(contentsOf(*store));
    CHECK_ERROR(openIn(store), kDataLoss, "the stored schema");
    CHECK(valueOf(contentsOf(*store)) == before);
  }
}

TEST_CASE("a checkpoint far beyond the journal does not make compaction delete for ever") {
  const auto store = std::make_shared<FailingStore>(InMemoryStore::create());
  const auto open = [&] { return openIn(store).value(); };
  REQUIRE_OK(open().put("a", {}));
  const detail::Checkpoint far{.replayFrom = {.entry = std::uint64_t{1} << 60}};
  REQUIRE_OK(store->write({{detail::KeySpace(1, detail::kCheckpointPart).prefix(), far.encode()}}));
  store->failWrite(10);
  CHECK_OK(open().compact());
}

}  // namespace
}  // namespace rangeline::testing::bad_entries_test
