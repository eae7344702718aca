// error: takes only indexes and processors over its own V
#include "rangeline/mirror/mirror.hpp"

const auto counts =
    rangeline::Mirror<int, int>::open(nullptr, "counts", rangeline::PointIndexProcessor<long>());
