#pragma once

// Compile errors that say what to write. A `static_assert` would need an overload that accepts the
// wrong call, so a program's `requires` test of that call would turn true. These leave it false.

namespace rangeline::detail {

/// Text as a template argument, which compilers print in their errors.
struct AdviceText {
  char text[256];  // NOLINT(modernize-avoid-c-arrays): only a plain array prints as a string.
};

/// A type whose name holds `kText`.
template <AdviceText kText>
struct Advice;

/// Takes any argument, by a conversion that loses to every other overload's. It stands in for `...`
/// in operators and free functions.
struct AnyArgument {
  AnyArgument(const auto& /*argument*/) {}
};

}  // namespace rangeline::detail

// NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot be parenthesised.
// RANGELINE_DETAIL_REFUSE(declaration, text) declares a deleted overload, whose use is one error
// that holds `text`. With `...` for parameters, it is chosen only when no other overload fits. Give
// it the result type of those overloads, or `auto`, since clang goes on to check how the result is
// used. For a free function it checks the arguments too, so there take `AnyArgument`s.
#if defined(__clang__) && defined(__cpp_deleted_function)
// clang-format off
#define RANGELINE_DETAIL_REFUSE(declaration, text)           \
  _Pragma("clang diagnostic push")                           \
  _Pragma("clang diagnostic ignored \"-Wc++26-extensions\"") \
  template <int = 0> declaration = delete(text)              \
  _Pragma("clang diagnostic pop")
// clang-format on
#else
#define RANGELINE_DETAIL_REFUSE(declaration, text)                                           \
  template <::rangeline::detail::AdviceText kAdvice = ::rangeline::detail::AdviceText{text}> \
  declaration = delete
#endif
// NOLINTEND(bugprone-macro-parentheses)
