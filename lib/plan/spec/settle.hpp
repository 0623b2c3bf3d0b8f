#pragma once

#include <vector>

#include "formats/sweep.hpp"
#include "space/space.hpp"
#include "spec/overrides.hpp"
#include "spec/spec.hpp"

namespace ptxtune::spec {

/// A spec with the command line applied: its `start` is legal and its reference names every dimension.
struct Settled {
  Spec spec;
  space::Space space;
  bool has_settings = false;  ///< `--set` has changed it.
};

/// One or more; several make a sweep.
using Problems = std::vector<Settled>;

/// Reads a kernel's sources for their knobs. Throws InputError for a setting that names nothing, an empty space or an
/// illegal `start`.
Problems settle(std::vector<Spec> specs, const Overrides& overrides);

SweepPlan sweep_plan_of(const Problems& problems);

}  // namespace ptxtune::spec
