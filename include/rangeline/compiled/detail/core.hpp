#pragma once

// What rangeline.hpp leaves to be compiled once. Each file of this folder is one object of
// rangeline::compiled, so that a host links only the parts that it uses.

#include "rangeline/base/detail/mirror_metrics_definitions.hpp"
#include "rangeline/derive/detail/as_of_matcher_definitions.hpp"
#include "rangeline/derive/detail/fold_definitions.hpp"
#include "rangeline/engine/boundary/table_reader_definitions.hpp"
#include "rangeline/engine/definitions.hpp"
#include "rangeline/mirror/detail/describe_definitions.hpp"
#include "rangeline/mirror/detail/version_source_definitions.hpp"
#include "rangeline/query/detail/analytics_definitions.hpp"
#include "rangeline/query/detail/position_definitions.hpp"
#include "rangeline/query/detail/progress_definitions.hpp"
#include "rangeline/query/detail/text/duration_text.hpp"
#include "rangeline/query/detail/text/number_text.hpp"
#include "rangeline/query/detail/text/time_text.hpp"
#include "rangeline/scan/page_token_definitions.hpp"
#include "rangeline/scan/row_stream_definitions.hpp"
#include "rangeline/scan/token_definitions.hpp"
#include "rangeline/store/detail/memory_definitions.hpp"
#include "rangeline/stream/detail/join_cache_definitions.hpp"
#include "rangeline/stream/detail/join_definitions.hpp"
#include "rangeline/stream/detail/poller_definitions.hpp"
