#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace bench {

/// The counter that `Measurement::items` and Google Benchmark's `SetItemsProcessed` both set.
inline constexpr const char* kRate = "items_per_second";

/// What a run measured: by benchmark and counter, one value for each repetition.
using Results = std::map<std::pair<std::string, std::string>, std::vector<double>>;

/// A number worked out from the results; none if a benchmark that it needs did not run.
using Figure = std::function<std::optional<double>(const Results&)>;

/// The median over the repetitions.
Figure measured(std::string benchmark, std::string counter = kRate);

Figure ratio(Figure numerator, Figure denominator);

/// What one item of the benchmark took.
Figure nanosecondsEach(std::string benchmark);

/// None unless all of them ran.
Figure geometricMean(std::vector<Figure> figures);

/// Of those that ran.
Figure greatest(std::vector<Figure> figures);
Figure least(std::vector<Figure> figures);

}  // namespace bench
