#pragma once

// The versions of the stored format; see docs/file-format.md. Each adds to the one before. A store
// starts at the first, and is raised only when it is about to get bytes of a later one.

#include <cstdint>
#include <string_view>

namespace rangeline::detail {

inline constexpr std::uint64_t kFirstFormat = 1;
inline constexpr std::uint64_t kWideningFormat = 2;
inline constexpr std::uint64_t kPackedJournalFormat = 2;

/// Versioned indexes, retractions and cutoffs.
inline constexpr std::uint64_t kTimeFormat = 2;
/// Pages, and the journal entries that seal them or that hold the rows of secondary indexes.
inline constexpr std::uint64_t kPageFormat = 3;
/// Folds that record what they group by, or have clocks or open windows; expiry; lowered cutoffs.
inline constexpr std::uint64_t kFoldFormat = 3;
inline constexpr std::uint64_t kIntegerToRealFormat = 3;
/// Current values from before `withLatestBy`, which have no rank.
inline constexpr std::uint64_t kLateRankFormat = 3;
inline constexpr std::uint64_t kNewestFormat = 3;

/// The store key of the catalog's header, whose value starts with the store's format as a varint.
inline constexpr std::string_view kCatalogHeaderKey{"\0\0\0\0\0\1", 6};

}  // namespace rangeline::detail
