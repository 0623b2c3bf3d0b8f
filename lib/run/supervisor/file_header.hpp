#pragma once

#include <string>

#include "formats/plan_files.hpp"
#include "formats/verdicts.hpp"

namespace ptxtune::supervisor {

/// A verdict file for this plan with no device and no candidates yet. `plan.measure` holds the settings in force.
Verdicts header_for(const Plan& plan, const PlanFolder& folder);

/// For a run whose first configuration failed: says which was the reference. Without an `id`, as when a finished
/// run is resumed, that is the first one that did not fail as the reference.
void name_stand_in_reference(Verdicts& verdicts, const std::optional<std::string>& id);

/// Throws MachineError when the GPU cannot run the plan's PTX, and notes when it could do better with another plan.
void admit_device(Verdicts& verdicts, const DeviceInfo& device);

/// A sweep's problems share most of their warnings.
void warn_once(const std::string& text);
/// For a runner that begins another job.
void forget_warnings();

/// Adds a note to the file, and warns of it.
void add_note(Verdicts& verdicts, std::string note);

}  // namespace ptxtune::supervisor
