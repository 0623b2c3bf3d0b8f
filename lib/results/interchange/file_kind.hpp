#pragma once

#include <filesystem>
#include <string_view>

namespace ptxtune::interchange {

enum class FileKind {
  kUnknown,  ///< Other JSON, or text that breaks before it shows what it is.
  kPlan,
  kVerdicts,
  kSweepPlan,
  kSweep,
  kLaunchboundResults,
  kT4,
  kKernelTunerCache,
};

/// Reads only as far as the first top-level field that tells. Any version of a schema counts, so that its reader can
/// refuse it by name.
FileKind kind_of(std::string_view text);
/// kUnknown also for a file that cannot be read as text.
FileKind kind_of_file(const std::filesystem::path& path);

}  // namespace ptxtune::interchange
