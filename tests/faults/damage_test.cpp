#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <random>
#include <string>
#include <string_view>

#include "faults/effort.hpp"
#include "faults/files.hpp"
#include "faults/oracle.hpp"
#include "rangeline/store/detail/leveldb_log.hpp"
#include "support/stores.hpp"

namespace rangeline::testing::faults::damage_test {
namespace {

enum class Outcome : std::uint8_t { kRight, kEarlier, kRefused, kDataLoss };

/// A closed store with several tables, a MANIFEST of several edits, and a log.
class Victim {
 public:
  explicit Victim(std::uint64_t seed)
      : oracle_(
            Script(seed, std::array{Step::kCompact, Step::kSync, Step::kSync, Step::kApply}, 6)) {
    Host host = newHost();
    std::size_t done = 0;
    REQUIRE_OK(oracle_.script().run(host, done));
    host.close();
    files_ = readFiles(folder_.path());
  }

  const Files& files() const { return files_; }
  std::string nameWith(std::string_view part) const { return namesWith(files_, part).at(0); }
  const std::filesystem::path& path() const { return folder_.path(); }

  /// Opens and reads `damaged`. Any row that is wrong ends the test case.
  Outcome read(const Files& damaged) {
    writeFiles(path(), damaged);
    Host host = newHost();
    error_ = host.open();
    if (absl::IsFailedPrecondition(error_) && isMarker(damaged)) return Outcome::kRefused;
    if (error_.ok()) {
      const State state = host.read();
      const Oracle::Place place = oracle_.locate(state, 0, oracle_.stepCount());
      error_ = host.verify();
      if (!state.firstError().ok()) {
        CHECK_ERROR(state.firstError(), kDataLoss, "restore the store");
        REQUIRE_MESSAGE(!error_.ok(), "verify() missed what a read met");
      }
      if (error_.ok())
        return place.stepsDone == oracle_.stepCount() ? Outcome::kRight : Outcome::kEarlier;
    }
    CHECK_ERROR(error_, kDataLoss, "restore the store");
    return Outcome::kDataLoss;
  }

  const absl::Status& error() const { return error_; }

  /// Feeds an earlier state from its position on.
  void catchUp() const {
    Host host = newHost();
    const Oracle::Place place = oracle_.recover(host, 0, oracle_.stepCount());
    REQUIRE(place.stepsDone < oracle_.stepCount());
    const std::int64_t offset = host.mirror().position().offset("feed", 0).value_or(-1);
    oracle_.goOn(host, {static_cast<std::size_t>(offset + 1)}, oracle_.stepCount());
  }

 private:
  Host newHost() const { return oracle_.script().host(opening(path())); }
  bool isMarker(const Files& damaged) const {
    return !damaged.contains("RANGELINE") || damaged.at("RANGELINE") != files_.at("RANGELINE");
  }

  Oracle oracle_;
  TempFolder folder_;
  Files files_;
  absl::Status error_;
};

using Outcomes = std::map<Outcome, std::uint64_t>;

/// Removes the file, and at `places` evenly spread over it flips a byte, zeroes a run and cuts it.
void damage(Victim& victim, const std::string& name, std::size_t places, std::mt19937_64& random,
            Outcomes& outcomes) {
  INFO(name);
  Files files = victim.files();
  files.erase(name);
  ++outcomes[victim.read(files)];

  const std::string& whole = victim.files().at(name);
  const std::size_t stride = whole.size() / places + 1;
  for (std::size_t at = random() % stride; at < whole.size(); at += stride) {
    const auto attempt = [&](std::string_view what, const std::string& bytes) {
      INFO(what, " at ", at, " of ", whole.size());
      files[name] = bytes;
      if (bytes != whole) ++outcomes[victim.read(files)];
    };
    std::string bytes = whole;
    bytes[at] = static_cast<char>(bytes[at] ^ (1 << random() % 8));
    attempt("flipped", bytes);
    std::fill_n(&bytes[at], std::min<std::size_t>(512, bytes.size() - at), '\0');
    attempt("zeroed", bytes);
    attempt("cut", whole.substr(0, at));
  }
}

TEST_CASE("damage to any file gives the right answer, an earlier whole state or an error") {
  Outcomes outcomes;
  for (const std::uint64_t seed : model::seeds(effort(1, 3))) {
    INFO("RANGELINE_SEED=", seed);
    Victim victim(seed);
    REQUIRE(victim.read(victim.files()) == Outcome::kRight);
    REQUIRE(namesWith(victim.files(), ".ldb").size() > 2);
    std::mt19937_64 random(seed);
    for (const auto& [name, bytes] : victim.files())
      damage(victim, name, name.ends_with(".ldb") ? effort(15, 150) : effort(40, 500), random,
             outcomes);
  }
  CHECK(outcomes.size() == 4);
  report("damaged stores: {} right, {} earlier, {} DataLoss, {} refused for their marker",
         outcomes[Outcome::kRight], outcomes[Outcome::kEarlier], outcomes[Outcome::kDataLoss],
         outcomes[Outcome::kRefused]);
}

TEST_CASE("the ways back from damage that docs/guarantees.md gives all work") {
  Victim victim(1);
  Files files = victim.files();
  const std::string log = victim.nameWith(".log");
  const std::string manifest = victim.nameWith("MANIFEST");
  const auto requireRefusal = [&](std::string_view cause) {
    REQUIRE(victim.read(files) >= Outcome::kRefused);
    CHECK_MESSAGE(mentions(victim.error(), cause), victim.error().ToString());
    for (const auto& [name, bytes] : files) CHECK((readFiles(victim.path())[name] == bytes));
  };

  SUBCASE("the marker and CURRENT can be written anew") {
    files.erase("RANGELINE");
    files.erase("CURRENT");
    requireRefusal("no RANGELINE file");
    files["RANGELINE"] = "rangeline format 1\n";
    requireRefusal("CURRENT");
    files["CURRENT"] = manifest + "\n";
    CHECK(victim.read(files) == Outcome::kRight);
  }
  SUBCASE("an empty log can stand for a damaged or missing one") {
    files[log][10] ^= 1;
    requireRefusal("checksum");
    files.erase(log);
    requireRefusal(log);
    files[log] = "";
    CHECK(victim.read(files) == Outcome::kEarlier);
    victim.catchUp();
  }
  SUBCASE("a MANIFEST that lost its end is refused before LevelDB can delete a table") {
    files[manifest].resize(files[manifest].size() * 3 / 4);
    requireRefusal("MANIFEST");
  }
}

TEST_CASE("zeros that hide whole records in the middle of a log are refused") {
  using detail::LevelDbLog;
  const TempFolder folder;
  auto store = valueOf(LevelDbStore::open(folder.path()));
  // With its framing, each batch fills one block.
  for (const char* key : {"a", "b", "c"})
    REQUIRE_OK(store->write({{key, std::string(LevelDbLog::kBlockBytes - 25, 'x')}}));
  store->close();
  Files files = readFiles(folder.path());
  std::string& log = files.at(namesWith(files, ".log").at(0));
  REQUIRE(log.size() == 3 * LevelDbLog::kBlockBytes);
  std::fill_n(&log[LevelDbLog::kBlockBytes], 512, '\0');
  writeFiles(folder.path(), files);
  CHECK_ERROR(LevelDbStore::open(folder.path()), kDataLoss, ".log");
}

}  // namespace
}  // namespace rangeline::testing::faults::damage_test
