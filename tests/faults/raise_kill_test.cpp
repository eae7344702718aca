#include <absl/status/status.h>
#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "faults/child.hpp"
#include "faults/effort.hpp"
#include "mirror/release_contents.hpp"
#include "mirror/release_script.hpp"
#include "rangeline/base/detail/format_version.hpp"
#include "rangeline/rangeline.hpp"
#include "rangeline/store/leveldb_store.hpp"
#include "support/forwarding_store.hpp"
#include "support/status.hpp"
#include "support/stores.hpp"

// Kills a process at each step of raising the store that release 1.1.0 wrote to today's format.

namespace rangeline::testing::faults::raise_kill_test {
namespace {

namespace fs = std::filesystem;
using release::Contents;
using release::Mirrors;

constexpr const char* kRaiser = "the child process that raises a store";
constexpr const char* kOrdersName = "RANGELINE_CHILD_ORDERS";
constexpr std::uint64_t kReleaseFormat = 2;

/// Each reaches the first bytes of a new format by another way.
enum class Work { kWrite, kWriteAndSeal, kCompact };

/// A moment of one `Store::write`. The middle three are in a write that replaces the marker. Its
/// syncs change nothing that a kill could show.
enum class Moment { kBefore, kDraftCreated, kDraftWritten, kDraftRenamed, kAfter };

struct Orders {
  fs::path folder;
  Work work = Work::kWrite;
  unsigned write = 0;  ///< the one in which to die, counting from 1; none if 0
  Moment moment = Moment::kBefore;

  Child start() const {
    std::ostringstream text;
    text << kOrdersName << '=' << folder << ' ' << static_cast<int>(work) << ' ' << write << ' '
         << static_cast<int>(moment);
    return {kRaiser, {text.str()}};
  }

  static Orders received() {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment
    const char* given = std::getenv(kOrdersName);
    std::istringstream text(given == nullptr ? "" : given);
    Orders orders;
    int workNumber = 0;
    int momentNumber = 0;
    text >> orders.folder >> workNumber >> orders.write >> momentNumber;
    REQUIRE_MESSAGE(!text.fail(), "only other test cases start this one");
    orders.work = static_cast<Work>(workNumber);
    orders.moment = static_cast<Moment>(momentNumber);
    return orders;
  }
};

std::uint64_t formatOfMarker(const fs::path& folder) {
  const std::string marker = release::textIn(folder / "RANGELINE");
  return std::stoull(marker.substr(marker.rfind(' ')));
}

std::uint64_t formatOfCatalog(const Store& store) {
  return valueOf(store.snapshot()->get(detail::kCatalogHeaderKey)).value().at(0);
}

/// Has the kernel kill this process as the next system call that causes `event` in the folder
/// returns. The marker is not written through LevelDB's `Env`, so that cannot hook it.
void dieAtNext(std::uint32_t event, const fs::path& folder) {
  const int watcher = ::inotify_init1(IN_CLOEXEC);
  REQUIRE(watcher >= 0);
  REQUIRE(::fcntl(watcher, F_SETFL, O_ASYNC) == 0);
  REQUIRE(::fcntl(watcher, F_SETOWN, ::getpid()) == 0);
  REQUIRE(::fcntl(watcher, F_SETSIG, SIGKILL) == 0);
  REQUIRE(::inotify_add_watch(watcher, folder.c_str(), event) >= 0);
}

/// The folder's store, which kills its process at the moment that the orders name.
class FatalStore final : public ForwardingStore {
 public:
  explicit FatalStore(Orders orders)
      : ForwardingStore(valueOf(LevelDbStore::open(orders.folder, {.mustExist = true}))),
        orders_(std::move(orders)) {}

  unsigned writes() const { return writes_; }
  /// The write that replaced the marker, if any has.
  std::optional<unsigned> raisingWrite() const { return raisingWrite_; }

 private:
  absl::Status commit(StoreBatch batch) override {
    const bool isFatal = ++writes_ == orders_.write;
    const auto isAt = [&](Moment moment) { return isFatal && orders_.moment == moment; };
    if (isAt(Moment::kBefore)) std::raise(SIGKILL);
    if (isAt(Moment::kDraftCreated)) dieAtNext(IN_CREATE, orders_.folder);
    if (isAt(Moment::kDraftWritten)) dieAtNext(IN_MODIFY, orders_.folder);
    if (isAt(Moment::kDraftRenamed)) dieAtNext(IN_MOVED_TO, orders_.folder);
    absl::Status status = inner()->write(std::move(batch));
    if (isAt(Moment::kAfter)) std::raise(SIGKILL);
    if (!raisingWrite_ && formatOfMarker(orders_.folder) > kReleaseFormat) raisingWrite_ = writes_;
    return status;
  }

  Orders orders_;
  unsigned writes_ = 0;
  std::optional<unsigned> raisingWrite_;
};

std::span<const release::Step> stepsOf(Work work) {
  const unsigned count = work == Work::kCompact ? 0 : effort(4, release::kFurtherSteps.size());
  return {release::kFurtherSteps.data(), count};
}

void perform(Work work, const std::shared_ptr<Store>& store, void (*acknowledge)()) {
  const Mirrors mirrors(store, work == Work::kWriteAndSeal ? release::kTiny : release::kRoomy);
  for (const release::Step& step : stepsOf(work)) {
    release::take(mirrors, step);
    acknowledge();
  }
  if (work == Work::kCompact) REQUIRE_OK(mirrors.compact());
}

TEST_CASE(kRaiser* doctest::skip()) {
  const Orders orders = Orders::received();
  perform(orders.work, std::make_shared<FatalStore>(orders), Child::acknowledge);
}

/// The contents after each number of steps, from a store that is never raised or killed.
const std::vector<Contents>& model() {
  static const std::vector<Contents> kStates = [] {
    const std::shared_ptr<Store> store = InMemoryStore::create();
    release::writeRelease(store);
    const Mirrors mirrors(store, release::kRoomy);
    std::vector<Contents> states{Contents(mirrors)};
    REQUIRE(states[0].digest() == release::textIn(release::committed() / "contents.txt"));
    for (const release::Step& step : stepsOf(Work::kWrite)) {
      release::take(mirrors, step);
      states.emplace_back(mirrors);
    }
    return states;
  }();
  return kStates;
}

struct Kill {
  unsigned write = 0;
  Moment moment = Moment::kBefore;
};

/// Does the work once unharmed, to find its writes. A long run kills before and after each. A quick
/// one takes the first few, those around the raising, and a few of the rest.
std::vector<Kill> planKills(Work work) {
  const TempFolder folder;
  release::copyStoreTo(folder.path());
  const auto store = std::make_shared<FatalStore>(Orders{folder.path(), work});
  perform(work, store, [] {});
  REQUIRE(formatOfMarker(folder.path()) == detail::kNewestFormat);

  std::vector<Kill> kills;
  const std::optional<unsigned> raising = store->raisingWrite();
  const unsigned stride = std::max(store->writes() / 3, 1U);
  for (unsigned write = 1; write <= store->writes(); ++write) {
    const bool isEarly = write <= 3 || write == raising || write - 1 == raising || isLongRun();
    if (isEarly) kills.push_back({write, Moment::kBefore});
    if (write == raising) {
      for (const auto moment :
           {Moment::kDraftCreated, Moment::kDraftWritten, Moment::kDraftRenamed})
        kills.push_back({write, moment});
    }
    if (isEarly || write % stride == 0) kills.push_back({write, Moment::kAfter});
  }
  return kills;
}

/// Returns how many steps the child acknowledged.
std::size_t runUntilKilled(const Orders& orders) {
  Child child = orders.start();
  std::size_t acknowledged = 0;
  while (child.awaitAcknowledgement()) ++acknowledged;
  const int status = child.wait();
  REQUIRE((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
  return acknowledged;
}

/// Also checks that a kill which was meant for the marker fell there.
void checkFormats(const Orders& orders, const Store& store) {
  const std::uint64_t marker = formatOfMarker(orders.folder);
  CHECK(formatOfCatalog(store) <= marker);
  if (orders.moment == Moment::kBefore || orders.moment == Moment::kAfter) return;
  CHECK(formatOfCatalog(store) == kReleaseFormat);
  CHECK((marker > kReleaseFormat) == (orders.moment == Moment::kDraftRenamed));
}

void killAndRecover(Work work, const Kill& kill) {
  INFO("write ", kill.write, ", moment ", static_cast<int>(kill.moment));
  const TempFolder folder;
  release::copyStoreTo(folder.path());
  const Orders orders{folder.path(), work, kill.write, kill.moment};
  std::size_t done = runUntilKilled(orders);
  if (kill.moment == Moment::kDraftCreated || kill.moment == Moment::kDraftWritten) {
    REQUIRE(fs::exists(folder.path() / "RANGELINE.tmp"));
    CHECK(fs::is_empty(folder.path() / "RANGELINE.tmp") == (kill.moment == Moment::kDraftCreated));
  }

  const auto store = valueOf(LevelDbStore::open(folder.path(), {.mustExist = true}));
  checkFormats(orders, *store);
  const Mirrors mirrors(store, release::kRoomy);
  const Contents contents = release::verifiedContents(mirrors);
  const std::span<const release::Step> steps = stepsOf(work);
  // The step that was under way may be there too, but only whole.
  if (done < steps.size() && contents.differencesFrom(model()[done + 1]).empty()) ++done;
  REQUIRE(contents.differencesFrom(model()[done]) == "");

  // Whatever was left half done can be finished.
  const bool isInMarker = kill.moment != Moment::kBefore && kill.moment != Moment::kAfter;
  if (!isInMarker && !isLongRun()) return;
  release::takeAll(mirrors, steps.subspan(done));
  REQUIRE_OK(mirrors.compact());
  CHECK(release::verifiedContents(mirrors).differencesFrom(model()[steps.size()]) == "");
  CHECK(formatOfMarker(folder.path()) == detail::kNewestFormat);
  CHECK(formatOfCatalog(*store) == detail::kNewestFormat);
}

TEST_CASE("a kill at any step of raising the store of release 1.1.0 loses nothing") {
  Work work = Work::kWrite;
  SUBCASE("in writes") {}
  SUBCASE("in writes that seal") { work = Work::kWriteAndSeal; }
  SUBCASE("in compact") { work = Work::kCompact; }

  const std::vector<Kill> kills = planKills(work);
  for (const Kill& kill : kills) killAndRecover(work, kill);
  report("kills while a store is raised: {}", kills.size());
}

}  // namespace
}  // namespace rangeline::testing::faults::raise_kill_test
