// error: a tolerance is an integer for an index over integers
#include "rangeline/derive/as_of_options.hpp"

const decltype(rangeline::AsOfOptions<int>::tolerance) tolerance = 1.5;
