// check.sh compiles this in both modes, and compares the function's linker names.

#include <rangeline/mirror/mirror.hpp>

void keepOpen(const rangeline::Mirror<int, int>& /*mirror*/) {}
