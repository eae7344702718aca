// The library behind rangeline.py. It knows no service's types, so one build reads every store.

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <rangeline/arrow/export_arrow.hpp>
#include <rangeline/store/leveldb_store.hpp>
#include <string>
#include <utility>

// Two functions of Python's stable interface, which the interpreter supplies. Declaring them here
// spares the build Python's headers, and lets it serve every version.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" void* PyCapsule_New(void* pointer, const char* name, void (*destroy)(void* capsule));
extern "C" void* PyCapsule_GetPointer(void* capsule, const char* name);
// NOLINTEND(readability-identifier-naming)

namespace {

namespace rl = rangeline;

constexpr const char* kCapsuleName = "arrow_array_stream";

/// A query, and the moment of a mirror that it reads.
struct Rows {
  rl::UntypedReader reader;
  rl::UntypedQuery query;
  rl::ArrowOptions options;
};

struct ReleaseStream {
  void operator()(ArrowArrayStream* stream) const {
    if (stream->release != nullptr) stream->release(stream);
    delete stream;
  }
};
using Stream = std::unique_ptr<ArrowArrayStream, ReleaseStream>;

absl::StatusOr<Stream> streamOf(const Rows& rows) {
  Stream stream(new ArrowArrayStream{});
  absl::Status status = rl::exportArrow(rows.reader, rows.query, stream.get(), rows.options);
  if (!status.ok()) return status;
  return stream;
}

thread_local std::string lastError;

/// Runs `work`, and gives the `absl::StatusCode` of its outcome. Nothing may unwind into Python.
int codeOf(const auto& work) noexcept {
  absl::Status status;
  try {
    status = work();
  } catch (const std::exception& error) {
    status = absl::InternalError(error.what());
  }
  lastError = std::string(status.message());
  return static_cast<int>(status.code());
}

}  // namespace

extern "C" {

/// `texts` are the folder, the mirror and the five of an `UntypedQuery`, with their `sizes`. A
/// negative `limit` is none.
int rangelineOpen(const char* const* texts, const std::size_t* sizes, std::int64_t limit,
                  int timeUnit, void** opened) {
  return codeOf([&] {
    const auto text = [&](int n) { return std::string(texts[n], sizes[n]); };
    const auto store = rl::LevelDbStore::open(text(0), {.readOnly = true});
    if (!store.ok()) return store.status();
    const auto reader = rl::openUntyped(*store, text(1));
    if (!reader.ok()) return reader.status();
    Rows rows{*reader,
              {text(2), text(3), text(4), text(5), text(6)},
              {static_cast<rl::TimeUnit>(timeUnit)}};
    if (limit >= 0) rows.query.limit = limit;
    // A wrong query is reported now, and not by whoever reads it first.
    absl::Status status = streamOf(rows).status();
    if (status.ok()) *opened = new Rows(std::move(rows));
    return status;
  });
}

/// Sets `capsule` to a new stream of the rows. The caller holds Python's lock.
int rangelineStream(const void* rows, void** capsule) {
  return codeOf([&] {
    absl::StatusOr<Stream> stream = streamOf(*static_cast<const Rows*>(rows));
    if (!stream.ok()) return stream.status();
    *capsule = PyCapsule_New(stream->release(), kCapsuleName, [](void* dying) {
      ReleaseStream()(static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(dying, kCapsuleName)));
    });
    return absl::OkStatus();
  });
}

void rangelineClose(void* rows) { delete static_cast<Rows*>(rows); }

const char* rangelineError() { return lastError.c_str(); }
}
