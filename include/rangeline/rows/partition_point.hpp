#pragma once

namespace rangeline::detail {

/// The first number in [`begin`, `end`) for which `isEarly` is false, or else `end`. It is
/// `std::partition_point` over numbers, without the cost of compiling `<ranges>`.
template <class Number, class IsEarly>
Number partitionPoint(Number begin, Number end, IsEarly isEarly) {
  while (begin < end) {
    const Number middle = begin + (end - begin) / 2;
    if (isEarly(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

}  // namespace rangeline::detail
