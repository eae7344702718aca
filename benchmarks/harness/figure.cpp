#include "figure.hpp"

#include <algorithm>
#include <cmath>

namespace bench {
namespace {

template <class Better>
Figure best(std::vector<Figure> figures, Better isBetter) {
  return [figures = std::move(figures), isBetter](const Results& results) {
    std::optional<double> chosen;
    for (const Figure& figure : figures) {
      const std::optional<double> value = figure(results);
      if (value && (!chosen || isBetter(*value, *chosen))) chosen = value;
    }
    return chosen;
  };
}

}  // namespace

Figure measured(std::string benchmark, std::string counter) {
  return [name = std::pair(std::move(benchmark), std::move(counter))](
             const Results& results) -> std::optional<double> {
    const auto found = results.find(name);
    if (found == results.end()) return std::nullopt;
    std::vector<double> values = found->second;
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  };
}

Figure ratio(Figure numerator, Figure denominator) {
  return [numerator = std::move(numerator),
          denominator = std::move(denominator)](const Results& results) -> std::optional<double> {
    const std::optional<double> above = numerator(results);
    const std::optional<double> below = denominator(results);
    if (!above || !below) return std::nullopt;
    return *above / *below;
  };
}

Figure nanosecondsEach(std::string benchmark) {
  return ratio([](const Results&) { return 1e9; }, measured(std::move(benchmark)));
}

Figure geometricMean(std::vector<Figure> figures) {
  return [figures = std::move(figures)](const Results& results) -> std::optional<double> {
    double product = 1;
    for (const Figure& figure : figures) {
      const std::optional<double> value = figure(results);
      if (!value) return std::nullopt;
      product *= *value;
    }
    return std::pow(product, 1 / static_cast<double>(figures.size()));
  };
}

Figure greatest(std::vector<Figure> figures) { return best(std::move(figures), std::greater()); }
Figure least(std::vector<Figure> figures) { return best(std::move(figures), std::less()); }

}  // namespace bench
