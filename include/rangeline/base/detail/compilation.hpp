#pragma once

// By default every file that includes rangeline compiles the parts of the engine that it uses. With
// RANGELINE_SEPARATE_COMPILATION it sees only their declarations, and <rangeline/compiled.hpp>
// holds the definitions.
//
// The engine's functions, and the types that call them, then lie in an inline namespace. So passing
// a mirror between files of the two modes is a link error.

#ifdef RANGELINE_SEPARATE_COMPILATION
#define RANGELINE_DETAIL_LINKAGE
#define RANGELINE_DETAIL_BEGIN_MODE inline namespace separate_compilation {
#define RANGELINE_DETAIL_END_MODE }
#else
#define RANGELINE_DETAIL_LINKAGE inline
#define RANGELINE_DETAIL_BEGIN_MODE
#define RANGELINE_DETAIL_END_MODE
#endif
