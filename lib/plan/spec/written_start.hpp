#pragma once

#include <span>

#include "formats/knob.hpp"
#include "spec/overrides.hpp"
#include "spec/spec.hpp"

namespace ptxtune::spec {

/// Makes the knobs' values as written the spec's `start`, and lists those that its dimensions lack. The other
/// dimensions, and those that `settings` pin, start from their first legal value. Returns false and changes nothing
/// where the source settles no value, or the constraints or the launches do not allow it.
bool start_as_written(Spec& spec, std::span<const Knob> knobs, const Settings& settings);

}  // namespace ptxtune::spec
