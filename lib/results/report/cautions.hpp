#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/verdicts.hpp"

namespace ptxtune::report {

/// True when the winner's outputs were not checked.
bool is_unchecked(const Verdicts& verdicts);

/// Sentences on what limits trust in the run: replayed, unchecked, a weak check, unfinished, a shard, flagged timings.
/// They hold no text from the file, so they are safe in any comment.
std::vector<std::string> cautions_of(const Verdicts& verdicts);

/// For someone who builds the winner with nvcc, when it was measured with NVRTC's code; else empty.
std::string compiler_note(const Verdicts& verdicts);

/// "sgemm on NVIDIA H100 80GB HBM3, n=2048": the constants that all the runs share, and how many problems they are if
/// several. "(replayed, unchecked)" follows where those apply to any.
std::string run_title(std::span<const Verdicts> runs);
inline std::string run_title(const Verdicts& run) { return run_title(std::span(&run, 1)); }

}  // namespace ptxtune::report
