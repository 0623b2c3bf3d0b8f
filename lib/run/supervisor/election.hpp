#pragma once

#include <optional>
#include <string>

#include "supervisor/evidence.hpp"
#include "supervisor/hazards.hpp"

/// The election: finding the right result where the user named no reference.
///
/// The first configuration stands in while candidates are screened, and proves nothing. So:
///
/// 1. Those that differed from it, and a panel of the others, are compared with it on every set of inputs. Mostly all
///    agree, and that is the end.
/// 2. Otherwise all are sorted into parties that agree among themselves, on the sets where any differed.
/// 3. One that shows a fault of its own has no vote. Looking for those is slow, so it goes only as far as the outcome
///    could depend on it.
/// 4. election_rules.hpp decides. The first of the elected party becomes the reference, and verdicts follow.
namespace ptxtune::supervisor {

struct ElectionResult {
  std::optional<Doubt> doubt;
  std::optional<std::string> note;  ///< How it was decided, if there was anything to decide.
};

/// Only one thread may be measuring. It does nothing where the user said what is right, unless that is blank. Those
/// whose verdicts were taken back are measured while `budget` allows.
ElectionResult hold_election(DeviceRunner& runner, CandidateTable& table, Evidence& evidence, Hazards& hazards,
                             const Budget& budget);

}  // namespace ptxtune::supervisor
