// error: withLatestBy takes a member pointer
#include "rangeline/index/point_index_processor.hpp"

const auto greatest =
    rangeline::PointIndexProcessor<int>().withLatestBy([](int a, int b) { return a < b; });
