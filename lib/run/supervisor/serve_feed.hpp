#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "supervisor/run.hpp"

namespace ptxtune::supervisor {

/// Reads the runner's command line. Throws InputError.
using ParseRequest = std::function<RunRequest(const std::vector<std::string>& arguments)>;

/// Runs a tuner's jobs on one set of workers, as protocol/feed.hpp describes. `alone` as in WorkerPool::Options.
ExitCode serve_feed(std::uint32_t device, bool alone, const ParseRequest& parse);

}  // namespace ptxtune::supervisor
