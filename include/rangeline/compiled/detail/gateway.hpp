#pragma once

// What the gateway leaves to be compiled once.

#include "rangeline/gateway/detail/definitions.hpp"
#include "rangeline/gateway/detail/replica_definitions.hpp"
#include "rangeline/gateway/detail/response_definitions.hpp"
