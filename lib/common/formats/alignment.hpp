#pragma once

#include "formats/plan_files.hpp"
#include "formats/service.hpp"

namespace ptxtune {

/// What buffers are measured at.
inline constexpr std::uint32_t kMeasuredAlignment = 256;
/// What a texture's memory needs, and the most that any buffer does.
inline constexpr std::uint32_t kTextureAlignment = 512;

/// What a candidate's code and descriptors suggest that it needs. Below that, an access would fault, which costs a
/// worker and under MPS harms other people's programs. So this is where probes start.
struct LikelyAlignment {
  Alignments alignment;
  Alignments of_descriptors;   ///< The part that the hardware asks for, whatever a run shows.
  bool may_take_less = false;  ///< The code looks at its addresses, or some could not be followed.
};

LikelyAlignment likely_alignment(const Plan& plan, const Candidate& candidate, const PlanFolder& folder);

}  // namespace ptxtune
