#include <absl/status/status.h>
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "model/generator.hpp"
#include "rangeline/engine/format/key_space.hpp"
#include "rangeline/rangeline.hpp"
#include "support/noise.hpp"
#include "support/status.hpp"
#include "support/stores.hpp"

namespace rangeline::testing::deep_levels_test {

namespace {

using Users = Mirror<std::string, int>;
using UserQuery = RangeQuery<std::string, int>;

/// A custom index that has an entry for each key with a current value.
class Presence final : public Processor<std::string, int> {
 public:
  std::string name() const override { return "presence"; }
  absl::Status process(const ProcessedRecord<std::string, int>& record,
                       IndexWriter& entries) const override {
    record.value != nullptr ? entries.put(record.key, "") : entries.erase(record.key);
    return absl::OkStatus();
  }
};

/// One seed's writes, deletes, snapshots and compactions, on a LevelDB of small files. A key fills
/// a block by itself, so a file may be cut between any two of its versions.
class Script {
 public:
  explicit Script(std::uint64_t seed) : seed_(seed), random_(seed) {
    for (std::size_t number = 0; number < kKeys; ++number)
      keys_.push_back(fmt::format("{:04}", number) + noiseOf(number, kKeyBytes));
    open();
  }

  void run(int rounds) {
    for (int round = 0; round < rounds; ++round) {
      INFO("RANGELINE_SEED=", seed_, ", round ", round);
      writeSome(round);
      REQUIRE_OK(users_->compact());
      {
        const Snapshot<std::string, int> past = users_->snapshot();
        const Values then = values_;
        Cursor<std::string, int> cursor = users_->query(UserQuery::withNoBounds().over(byValue_));
        writeSome(std::nullopt);
        REQUIRE_OK(users_->compact());
        requireValues(past, then);
        requireRows(std::move(cursor), then);
      }
      compactBelowEachIndex();
      if (round % 2 == 1) reopen();
      requireValues(users_->snapshot(), values_);
    }
    REQUIRE_OK(users_->verify());
  }

  /// Nothing of a dropped mirror may come back either.
  void drop() {
    writeSome(1);
    REQUIRE_OK(users_->compact());
    users_.reset();
    {
      const auto past = store_->snapshot();
      REQUIRE_OK(dropMirror(store_, "users"));
    }
    compactBelowEachIndex();
    const auto entry = store_->snapshot()->iterator();
    REQUIRE_OK(entry->seek(detail::KeySpace(kUsersId, 0).first()));
    CHECK_FALSE(entry->valid());
  }

  /// How many times a compaction has left several table files.
  int cuts() const { return cuts_; }

 private:
  using Values = std::map<std::string, int>;

  static constexpr std::size_t kKeys = 250;
  static constexpr std::size_t kKeyBytes = 4200;
  static constexpr std::uint64_t kUsersId = 1;
  static constexpr std::uint64_t kParts = 6;

  void open() {
    store_ = valueOf(detail::LevelDbStoreTesting::openWithSmallFiles(folder_.path()));
    users_ = valueOf(Users::open(store_, "users", byValue_, ofValue_, Presence(),
                                 Changelog{.maxBytes = std::uint64_t{1} << 20}));
  }

  void reopen() {
    users_.reset();
    store_->close();
    open();
  }

  /// No `value` deletes.
  void writeSome(std::optional<int> value) {
    std::vector<Record<std::string, int>> records;
    for (const std::string& key : keys_) {
      if (random_() % 8 == 0 || values_.contains(key) == value.has_value()) continue;
      records.push_back({key, value});
      if (value) {
        values_[key] = *value;
      } else {
        values_.erase(key);
      }
    }
    REQUIRE_OK(users_->apply(records));
  }

  /// Each compaction takes the files at one key, and leaves their neighbours as they are.
  void compactBelowEachIndex() {
    const auto isTable = [](const auto& file) { return file.path().extension() == ".ldb"; };
    cuts_ +=
        std::ranges::count_if(std::filesystem::directory_iterator(folder_.path()), isTable) > 1;
    for (std::uint64_t part = 1; part < kParts; ++part) {
      const detail::KeySpace space(kUsersId, part);
      REQUIRE_OK(store_->compact(space.first(), space.prefix()));
    }
  }

  static void requireRows(Cursor<std::string, int> cursor, const Values& wanted) {
    Values rows;
    for (const auto& [key, value] : cursor) REQUIRE(rows.emplace(key, value).second);
    REQUIRE(rows.size() == wanted.size());
    REQUIRE((rows == wanted));
  }

  void requireValues(const Snapshot<std::string, int>& users, const Values& wanted) const {
    const UserQuery all = UserQuery::withNoBounds();
    for (const UserQuery& query : std::vector<UserQuery>{all, all.over(byValue_), all.by(ofValue_)})
      requireRows(users.query(query), wanted);
    const IndexReader entries = valueOf(users.entriesOf(Presence()));
    for (const std::string& key : keys_) {
      REQUIRE(valueOf(users.get(key)).has_value() == wanted.contains(key));
      REQUIRE(valueOf(entries.get(key)).has_value() == wanted.contains(key));
    }
  }

  static int itself(const int& value) { return value; }

  std::uint64_t seed_;
  std::mt19937_64 random_;
  std::vector<std::string> keys_;
  RangeIndexProcessor<int, int> byValue_ =
      RangeIndexProcessor<int, int>("by_value", &itself).withPurgeOnDelete();
  SecondaryIndexProcessor<int, int> ofValue_{"of_value", &itself};
  TempFolder folder_;
  std::shared_ptr<Store> store_;
  std::optional<Users> users_;
  Values values_;
  int cuts_ = 0;
};

TEST_CASE("a deleted key stays deleted in every index, through LevelDB's file cuts and levels") {
  for (const std::uint64_t seed : model::seeds(1)) {
    Script script(seed);
    script.run(4);
    script.drop();
    CHECK(script.cuts() > 0);
  }
}

TEST_CASE("keys deleted under a snapshot stay deleted when a neighbouring mirror is compacted") {
  OnLevelDb disk;
  const Users small = valueOf(Users::open(disk.store(), "small"));
  const Users users = valueOf(Users::open(disk.store(), "users"));
  REQUIRE_OK(small.put("a", 1));
  std::vector<std::vector<Record<std::string, int>>> batches(50);
  for (std::size_t number = 0; number < 50'000; ++number) {
    batches[number / 1000].push_back(
        {fmt::format("{:07}", number) + noiseOf(1'000'003 + number, 393), 1});
  }
  for (const auto& batch : batches) REQUIRE_OK(users.apply(batch));
  REQUIRE_OK(users.compact());
  {
    const auto past = users.snapshot();
    for (auto& batch : batches) {
      for (Record<std::string, int>& record : batch) record.value.reset();
      REQUIRE_OK(users.apply(batch));
    }
    REQUIRE_OK(users.compact());
    CHECK(valueOf(past.count(UserQuery::withNoBounds())) == 50'000);
  }
  REQUIRE_OK(small.compact());
  CHECK(valueOf(users.count(UserQuery::withNoBounds())) == 0);
}

}  // namespace

}  // namespace rangeline::testing::deep_levels_test
