#pragma once

// What the query executor leaves to be compiled once.

#include "rangeline/executor/detail/executor_metrics_definitions.hpp"
#include "rangeline/executor/detail/supervisor_definitions.hpp"
