#pragma once

namespace rangeline {

/// What `Mirror::eraseAll` leaves of each key's history, although the query returns it.
enum class Spare {
  kNothing,         ///< no row: all that the query returns is erased
  kLastRow,         ///< the key's last row in the whole index, so that no key vanishes from it
  kLastRowInRange,  ///< the key's last row within the range bounds, so that a later `asOf` stays
                    ///< right
};

}  // namespace rangeline
