// Usage: speed EMPTY_FOLDER
// Times the usual calls, and checks their answers. It uses only what release 1.0.0 offers, so that
// compare.sh can build it against both.

#include <absl/functional/function_ref.h>
#include <fmt/format.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "rangeline/rangeline.hpp"
#include "rangeline/store/leveldb_store.hpp"

namespace {

namespace rl = rangeline;

struct Price {
  std::int64_t time;
  double amount;
};
RANGELINE_FIELDS(Price, time, amount);

using Prices = rl::Mirror<int, Price>;
using Reader = rl::Reader<int, Price>;
using Query = rl::RangeQuery<int, Price>;

constexpr int kKeys = 10'000;
constexpr int kRows = 120;
constexpr int kBatch = 1000;

const rl::RangeIndexProcessor kByTime("by_time", &Price::time);

void require(bool isRight) {
  if (isRight) return;
  std::fputs("a wrong answer\n", stderr);
  std::abort();
}

/// Prints the nanoseconds that one of `count` calls takes.
void report(const std::string& name, int count, absl::FunctionRef<void(int)> call) {
  const auto start = std::chrono::steady_clock::now();
  for (int n = 0; n < count; ++n) call(n);
  const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
  fmt::print("{}\t{}\n", name, took.count() / count);
}

int keyAt(int n) { return static_cast<int>(std::int64_t{n} * 7919 % kKeys); }

int countOf(rl::Cursor<int, Price> rows) {
  int count = 0;
  for (const auto& [key, price] : rows) count += price.amount == key ? 1 : 0;
  return count;
}

void ingest(const std::string& name, const Prices& prices) {
  std::vector<rl::Record<int, Price>> batch(kBatch);
  report(name + ", ingest", kKeys * kRows / kBatch, [&](int n) {
    for (int at = 0; at < kBatch; ++at) {
      const int key = keyAt(n * kBatch + at);
      batch[at] = {key, Price{n * kBatch / kKeys, static_cast<double>(key)}};
    }
    require(prices.apply(batch).ok());
  });
}

void readShort(const std::string& name, const Reader& prices) {
  report(name + ", get", 200'000,
         [&](int n) { require(prices.get(keyAt(n)).value()->amount == keyAt(n)); });
  report(name + ", range of 100", 40'000, [&](int n) {
    require(countOf(prices.query(Query::withKey(keyAt(n)).over(kByTime, 10, 109))) == 100);
  });
}

void read(const std::string& name, const Reader& prices) {
  readShort(name, prices);
  report(name + ", latest 10", 40'000, [&](int n) {
    const Query history = Query::withKey(keyAt(n)).over(kByTime);
    require(countOf(prices.query(history.withDescendingRange().withLimit(10))) == 10);
  });
  const Query all = Query::withNoBounds().over(kByTime);
  report(name + ", scan", 10,
         [&](int /*n*/) { require(countOf(prices.query(all)) == kKeys * kRows); });
  report(name + ", sum", 20, [&](int /*n*/) {
    require(prices.aggregate(all, &Price::amount)->count() == std::uint64_t{kKeys} * kRows);
  });
}

void run(const std::filesystem::path& folder) {
  {
    const Prices prices = Prices::open(rl::InMemoryStore::create(), "prices", kByTime).value();
    ingest("in memory", prices);
    read("in memory", prices);
  }
  const auto store = rl::LevelDbStore::open(folder).value();
  const Prices other = Prices::open(store, "other").value();
  {
    const Prices prices = Prices::open(store, "prices", kByTime).value();
    ingest("LevelDB", prices);
    read("LevelDB", prices);
    report("LevelDB, single put", 50'000, [&](int n) { require(other.put(n, {}).ok()); });
    require(prices.compact().ok());
  }
  // With so little memory, every read goes to the store.
  const Prices prices =
      Prices::open(store, "prices", kByTime, rl::MirrorOptions{.memoryBytes = 1 << 16}).value();
  read("uncached", prices);
  {
    const rl::Snapshot<int, Price> past = prices.snapshot();
    for (int n = 0; n < 1000; ++n) require(other.put(n, {}).ok());
    read("uncached, older snapshot", past);
  }
  const std::jthread writer([&](const std::stop_token& stop) {
    for (int n = 0; !stop.stop_requested(); ++n) require(other.put(n % kKeys, {}).ok());
  });
  readShort("uncached, beside single puts", prices);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  run(argv[1]);
}
