#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rangeline/engine/boundary/originless_run.hpp"
#include "rangeline/engine/boundary/record_origin.hpp"
#include "rangeline/query/detail/progress.hpp"
#include "rangeline/scan/token.hpp"

namespace rangeline::detail {

inline constexpr std::string_view kResumeToken = "resume token";

/// A moment between two of a mirror's records.
struct FeedPoint {
  std::uint64_t sequence = 0;
  std::string origin;  ///< the last `RecordOrigin` up to here, or empty

  static FeedPoint after(const CommitPoint& commitPoint) {
    FeedPoint point{commitPoint.sequence, {}};
    if (commitPoint.offsets.all().size() == 1) {
      RecordOrigin::of(commitPoint.offsets.all().front(), RecordOrigin::kLastOfMessage)
          .appendTo(point.origin);
    }
    return point;
  }
};

/// What a subscriber knows: one mirror's state at `point`.
struct ResumePoint {
  std::uint64_t timeline = 0;  ///< see `Timelines`
  FeedPoint point;
  /// While it is being sent the current rows, it knows only the keys up to this one.
  std::optional<std::string> knownThrough;
  OriginlessRun originless = {};
  /// So many of the mirror's purges are known to have cost it no delete; see `LostDelete`.
  std::uint64_t knownPurges = 0;

  std::string token() const {
    std::string payload;
    if (knownPurges > 0) appendVarint(payload, knownPurges);
    appendLittleEndian(payload, timeline);
    appendVarint(payload, point.sequence);

    std::string origin = point.origin;
    if (!origin.empty() && originless.count > 0) {
      appendLittleEndian(origin, originless.count);
      appendLittleEndian(origin, originless.hash);
    }
    appendSized(payload, origin);
    if (knownThrough) appendSized(payload, *knownThrough);
    return encodeToken(knownPurges > 0 ? Envelope::kResumePastPurges : Envelope::kResume, payload);
  }

  static absl::StatusOr<ResumePoint> fromToken(std::string_view token) {
    absl::StatusOr<std::string> payload = decodeToken(Envelope::kResume, token, kResumeToken);
    const bool isPastPurges = !payload.ok();
    if (isPastPurges) payload = decodeToken(Envelope::kResumePastPurges, token, kResumeToken);
    RANGELINE_DETAIL_TRY(payload.status());
    ByteReader in(*payload);
    const std::uint64_t purges = isPastPurges ? in.varint() : 0;
    ResumePoint known{in.littleEndian(), {in.varint(), std::string(in.sized())}, {}, {}, purges};
    if (!in.rest().empty()) known.knownThrough = in.sized();
    if (!in.finished()) return badToken(kResumeToken);
    known.splitOrigin();
    return known;
  }

 private:
  /// Moves the run, if there is one, out of the origin's bytes.
  void splitOrigin() {
    constexpr std::size_t kRunBytes = 2 * kWordBytes;
    std::string& origin = point.origin;
    if (origin.size() <= kRunBytes || RecordOrigin::parse(origin)) return;
    ByteReader in(std::string_view(origin).substr(origin.size() - kRunBytes));
    originless = {in.littleEndian(), in.littleEndian()};
    origin.resize(origin.size() - kRunBytes);
  }
};

/// One token that stands for several.
inline std::string joinTokens(std::span<const std::string> tokens) {
  std::string payload;
  for (const std::string& token : tokens) appendSized(payload, token);
  return encodeToken(Envelope::kResumeMany, payload);
}

inline absl::StatusOr<std::vector<std::string>> splitToken(std::string_view token) {
  RANGELINE_DETAIL_ASSIGN(const std::string payload,
                          decodeToken(Envelope::kResumeMany, token, kResumeToken));
  std::vector<std::string> tokens;
  ByteReader in(payload);
  while (!in.rest().empty()) tokens.emplace_back(in.sized());
  if (!in.ok()) return badToken(kResumeToken);
  return tokens;
}

}  // namespace rangeline::detail
