// error: converting it could change it; pass a K
#include "rangeline/query/detail/arguments.hpp"

const rangeline::detail::KeyArgument<int> key = 1.5;
