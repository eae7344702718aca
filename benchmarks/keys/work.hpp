#pragma once

#include <cstddef>

namespace bench::keys {

/// The read that each step of some work makes.
enum class Call { kNone, kGet, kGetAbsent, kGetZipf, kRange, kRangeDown, kScan, kSum };

/// Something that is timed after ingest. It goes in rounds of a fixed number of steps.
struct Work {
  const char* name;
  const char* title;
  Call call;
  std::size_t steps = 1;  ///< in a round
  std::size_t rows = 1;   ///< in a range
  bool puts = false;      ///< whether a step first overwrites a key, at which it then reads

  bool readsAll() const { return call == Call::kScan || call == Call::kSum; }
};

inline constexpr Work kGet = {"get", "Get", Call::kGet, 250'000};
inline constexpr Work kAbsent = {"absent", "Get of an absent key", Call::kGetAbsent, 100'000};
inline constexpr Work kZipf = {"zipf", "Get by Zipf's law", Call::kGetZipf, 500'000};
inline constexpr Work kRange10 = {"range10", "Range of 10", Call::kRange, 50'000, 10};
inline constexpr Work kRange100 = {"range100", "Range of 100", Call::kRange, 15'000, 100};
inline constexpr Work kDown10 = {"down10", "Descending 10", Call::kRangeDown, 15'000, 10};
inline constexpr Work kDown100 = {"down100", "Descending 100", Call::kRangeDown, 4000, 100};
inline constexpr Work kScan = {"scan", "Scan", Call::kScan};
inline constexpr Work kSum = {"sum", "Sum", Call::kSum};

inline constexpr Work kPut = {"put", "Single put", Call::kNone, 100'000, 1, true};
inline constexpr Work kPutGet = {"put_get", "Put and get", Call::kGet, 50'000, 1, true};
inline constexpr Work kPutRange10 = {"put_range10", "Put and range of 10", Call::kRange, 25'000, 10,
                                     true};

}  // namespace bench::keys
