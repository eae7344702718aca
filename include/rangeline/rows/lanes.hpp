#pragma once

#include <cstddef>
#include <cstdint>

// Vectors of four cells, and the choice of instructions for the loops over them. A kernel is
// written once. Its lanes are the same with and without AVX2, and so are its sums.

namespace rangeline::detail {

inline constexpr std::size_t kLanes = 4;

using WordLanes = std::uint64_t __attribute__((vector_size(kLanes * sizeof(std::uint64_t))));
using SignedLanes = std::int64_t __attribute__((vector_size(kLanes * sizeof(std::int64_t))));
using RealLanes = double __attribute__((vector_size(kLanes * sizeof(double))));

/// Marks the lambda that `vectorised` is given, so that it is compiled for each instruction set.
#define RANGELINE_DETAIL_KERNEL __attribute__((always_inline))

/// Whether kernels use AVX2. Tests turn it off, to compare the answers.
inline bool& usesAvx2() {
#ifdef __x86_64__
  static bool uses = (__builtin_cpu_init(), __builtin_cpu_supports("avx2"));
#else
  static bool uses = false;
#endif
  return uses;
}

template <class Kernel>
#ifdef __x86_64__
[[gnu::target("avx2")]]
#endif
auto runWithAvx2(Kernel kernel) {
  return kernel();
}

/// Runs `kernel` with the widest instructions that the processor has.
template <class Kernel>
auto vectorised(Kernel kernel) {
  return usesAvx2() ? runWithAvx2(kernel) : kernel();
}

}  // namespace rangeline::detail
