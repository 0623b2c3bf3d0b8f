#include "diff/comparable.hpp"

#include "base/error.hpp"
#include "formats/serialize.hpp"
#include "report/escape.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

/// Other tools' files leave much unsaid, and what is unsaid cannot differ.
bool known_to_differ(const std::string& a, const std::string& b) { return !a.empty() && !b.empty() && a != b; }

std::string constant_text(const ProblemValues& problem, const std::string& name) {
  const auto found = problem.find(name);
  return found == problem.end() ? "absent" : to_string(found->second);
}

/// With `same_names`, a constant that only one run has is a difference too.
std::string problem_difference(const ProblemValues& before, const ProblemValues& after, bool same_names) {
  ProblemValues all = before;
  all.insert(after.begin(), after.end());
  std::vector<std::string> differences;
  for (const auto& [name, value] : all) {
    const std::string old_value = constant_text(before, name);
    const std::string new_value = constant_text(after, name);
    if (old_value != new_value && (same_names || (before.contains(name) && after.contains(name)))) {
      differences.push_back(fmt::format("{} is {} against {}", name, old_value, new_value));
    }
  }
  return differences.empty() ? "" : fmt::format("the problem differs ({})", joined(differences, ", "));
}

std::string obstacles_between(const Verdicts& before, const Verdicts& after, bool across_devices) {
  std::vector<std::string> obstacles;
  if (known_to_differ(before.kernel, after.kernel)) {
    obstacles.push_back(fmt::format("the kernels differ ({} against {})", before.kernel, after.kernel));
  }
  const bool inputs_known = !before.inputs_digest.empty() && !after.inputs_digest.empty();
  obstacles.push_back(problem_difference(before.problem, after.problem, inputs_known));
  if (known_to_differ(before.inputs_digest, after.inputs_digest)) {
    obstacles.push_back(
        fmt::format("the inputs differ (digest {} against {}); 'ptxtune diff' of the two plans shows how",
                    before.inputs_digest, after.inputs_digest));
  }
  if (before.settings.cache != after.settings.cache) {
    obstacles.push_back(fmt::format("the cache modes differ ({} against {}); measure both with the same --cache",
                                    name_of(before.settings.cache), name_of(after.settings.cache)));
  }
  if (before.objective != after.objective) {
    obstacles.push_back(fmt::format("the objectives differ ({} against {}); measure both for the same one",
                                    before.objective, after.objective));
  }
  if (!across_devices && known_to_differ(before.device.name, after.device.name)) {
    obstacles.push_back(
        fmt::format("the GPU models differ ({} against {}); pass --across-devices to compare them anyway",
                    before.device.name, after.device.name));
  }
  return joined(obstacles, "; ");
}

}  // namespace

std::vector<std::string> require_comparable(const NamedRun& before, const NamedRun& after, bool across_devices) {
  const Verdicts& a = before.verdicts;
  const Verdicts& b = after.verdicts;
  if (const std::string obstacles = obstacles_between(a, b, across_devices); !obstacles.empty()) {
    throw InputError("cannot compare {} with {}: {}", before.name, after.name, printable(obstacles));
  }
  std::vector<std::string> warnings;
  if (known_to_differ(a.device.name, b.device.name)) {
    warnings.push_back(fmt::format("The GPU models differ: {} against {}.", a.device.name, b.device.name));
  }
  if (known_to_differ(a.device.driver, b.device.driver)) {
    warnings.push_back(fmt::format("The drivers differ: {} against {}.", a.device.driver, b.device.driver));
  }
  if (a.settings.batch != b.settings.batch) {
    warnings.emplace_back("The runs have different batch settings, which moves the times of short kernels.");
  }
  const auto unsaid = [&](const std::string& x, const std::string& y, const char* what) {
    return x.empty() || y.empty() ? what : "";
  };
  const std::string unknown = joined({unsaid(a.kernel, b.kernel, "kernel"), unsaid(a.device.name, b.device.name, "GPU"),
                                      unsaid(a.inputs_digest, b.inputs_digest, "inputs")},
                                     ", ");
  if (!unknown.empty()) warnings.push_back(fmt::format("Not recorded in both files, so taken to match: {}.", unknown));
  return warnings;
}

}  // namespace ptxtune::report
