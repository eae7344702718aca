// Compiled twice, with and without CALLER. The two link only if they are in the same mode.

#include <rangeline/mirror/reader.hpp>

void use(const rangeline::Reader<int, int>* reader);

#ifdef CALLER
int main() { use(nullptr); }
#else
void use(const rangeline::Reader<int, int>* /*reader*/) {}
#endif
