#pragma once

#include <cstdint>
#include <filesystem>

#include "base/error.hpp"

namespace ptxtune::worker {

/// The life of a worker process: opens the GPU, then answers requests on the descriptors of
/// protocol/worker_messages.hpp until the supervisor closes the channel.
ExitCode serve(std::uint32_t ordinal, const std::filesystem::path& cubin_folder);

}  // namespace ptxtune::worker
