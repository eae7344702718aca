// What a commit shows while it is under way, and what a correction may bring back.

#include <doctest/doctest.h>

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "mirror/ticks.hpp"
#include "support/forwarding_store.hpp"

namespace rangeline::testing::mid_commit_test {
namespace {

/// Calls a hook once it has a batch, and before its writer knows.
class WatchedStore final : public ForwardingStore {
 public:
  std::function<void()> afterWrite;

 private:
  absl::Status commit(StoreBatch batch) override {
    absl::Status status = inner()->write(std::move(batch));
    if (afterWrite) afterWrite();
    return status;
  }
};

class KeyIndex final : public Processor<std::string, Tick> {
 public:
  std::string name() const override { return "keys"; }
  absl::Status process(const ProcessedRecord<std::string, Tick>& record,
                       IndexWriter& entries) const override {
    entries.put(record.key, "");
    return absl::OkStatus();
  }
};

TEST_CASE("a snapshot in the middle of a commit has a processor's entry only with its record") {
  const auto store = std::make_shared<WatchedStore>();
  const Ticks ticks = valueOf(Ticks::open(store, "ticks", KeyIndex()));
  int looks = 0;
  store->afterWrite = [&] {
    const auto moment = ticks.snapshot();
    CHECK(valueOf(valueOf(moment.entriesOf(KeyIndex())).get("A")).has_value() ==
          valueOf(moment.get("A")).has_value());
    ++looks;
  };
  REQUIRE_OK(ticks.put("A", {1}));
  store->afterWrite = nullptr;
  CHECK(looks > 0);
}

MIRROR_TEST_CASE("retracting the version after a timed delete leaves the key deleted") {
  const Ticks ticks = openTicks(fixture, kByTime.versioned());
  putAt(ticks, "A", {1, 9});
  REQUIRE_OK(ticks.eraseAt("A", kByTime, 5));
  CHECK(valueOf(ticks.retract("A", {9}, kByTime)));
  CHECK(nameAt(ticks, "A") == "none");
}

}  // namespace
}  // namespace rangeline::testing::mid_commit_test
