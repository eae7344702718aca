// One libFuzzer program for all targets. RANGELINE_FUZZ names the one to run; without it, the
// program lists them. If RANGELINE_FUZZ_SEEDS names a folder, the target's seeds are written there.

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string_view>

#include "fuzz/codec_targets.hpp"
#include "fuzz/entry_targets.hpp"
#include "fuzz/folder_targets.hpp"
#include "fuzz/message_targets.hpp"
#include "fuzz/store_target.hpp"

namespace rangeline::fuzz {
namespace {

constexpr std::array kTargets{
    Target{"key", runKey, keySeeds},
    Target{"value", runValue, valueSeeds},
    Target{"sql", runSql, sqlSeeds},
    Target{"bound", runBound, boundSeeds},
    Target{"page", runPage, pageSeeds},
    Target{"legacy", runOldEntry, oldEntrySeeds},
    Target{"journal", runJournal, journalSeeds},
    Target{"schema", runSchema, schemaSeeds},
    Target{"store", runStore, storeSeeds},
    Target{"token", runToken, tokenSeeds},
    Target{"request", runRequest, requestSeeds},
    Target{"reply", runReply, replySeeds},
    Target{"manifest", runManifest, manifestSeeds},
    Target{"recovery", runRecovery, recoverySeeds},
    Target{"marker", runMarker, markerSeeds},
};

const Target& chosenTarget() {
  const char* name = std::getenv("RANGELINE_FUZZ");
  for (const Target& target : kTargets) {
    if (name != nullptr && target.name == name) return target;
  }
  if (name != nullptr) fmt::print("There is no target {}. The targets are:\n", name);
  for (const Target& target : kTargets) fmt::print("{}\n", target.name);
  std::exit(name == nullptr ? 0 : 2);
}

void writeSeeds(const Target& target, std::string_view folder) {
  const Seeds seeds = target.seeds();
  require(!seeds.empty(), "the target has seeds");
  for (std::size_t n = 0; n < seeds.size(); ++n) {
    require(target.run(seeds[n]), fmt::format("seed {} is taken", n));
    std::ofstream file(fmt::format("{}/seed-{}", folder, n), std::ios::binary);
    require((file << seeds[n] << std::flush).good(), "the seeds can be written");
  }
}

const Target* chosen = nullptr;

}  // namespace
}  // namespace rangeline::fuzz

// NOLINTBEGIN(readability-identifier-naming): libFuzzer looks for these names.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  namespace fuzz = rangeline::fuzz;
  fuzz::chosen = &fuzz::chosenTarget();
  if (const char* folder = std::getenv("RANGELINE_FUZZ_SEEDS"))
    fuzz::writeSeeds(*fuzz::chosen, folder);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  rangeline::fuzz::chosen->run({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
