#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "table.hpp"

namespace benchmark {
class State;
}

namespace bench {

/// From the command line.
struct Settings {
  std::string program;
  double scale = 1;
  bool allPeers = false;
  bool huge = false;
  std::string chartFile;

  std::size_t scaled(std::size_t count) const {
    return std::max<std::size_t>(1, static_cast<std::size_t>(static_cast<double>(count) * scale));
  }
};

struct Measurement {
  double seconds = 0;
  std::size_t items = 0;  ///< if not 0, gives the counter `kRate`
  std::map<std::string, double> counters = {};
};

/// One file's benchmarks and tables. A benchmark reports a wrong answer or an error by throwing,
/// which leaves it out of the tables and fails the run.
struct Suite {
  struct Once {
    std::string name;
    std::function<Measurement()> run;
  };
  struct Loop {
    std::string name;
    std::function<void(benchmark::State&)> run;
  };

  Settings settings;
  /// These do a fixed amount of work, and time it themselves.
  std::vector<Once> once = {};
  /// Google Benchmark times these, for as many iterations as it likes.
  std::vector<Loop> loops = {};
  std::vector<Table> tables = {};
  /// Frees what the benchmarks share, before another suite's run.
  std::function<void()> finish = [] {};
};

inline void expect(bool isRight) {
  if (!isRight) throw std::runtime_error("wrong answer");
}

using SuiteDefinition = void (*)(Suite&);

inline std::multimap<int, SuiteDefinition>& suiteDefinitions() {
  static std::multimap<int, SuiteDefinition> definitions;
  return definitions;
}

/// Call it to initialise a constant at namespace scope. Suites run and print by rising `order`.
inline bool addSuite(int order, SuiteDefinition define) {
  suiteDefinitions().emplace(order, define);
  return true;
}

}  // namespace bench
