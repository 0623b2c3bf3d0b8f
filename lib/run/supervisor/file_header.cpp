#include "supervisor/file_header.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/arch.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "formats/serialize.hpp"
#include "supervisor/device_runner.hpp"

namespace ptxtune::supervisor {
namespace {

std::string source_of_expected(const Check& check, const Plan& plan) {
  if (!needs_reference(check)) return "given in the plan";
  const Reference& reference = plan.reference.value();
  if (reference.kind == Reference::Kind::kKernel) return "from the reference kernel";
  const std::string config = config_text(reference.candidate.dims);
  if (reference.kind != Reference::Kind::kFirst) return "from the reference configuration " + config;
  return fmt::format("from the first configuration, {}{}as no reference was named", config, config.empty() ? "" : ", ");
}

std::string describe_checks(const Plan& plan) {
  constexpr std::array<const char*, 3> kMethods{"values", "digests", "row counts and checksums"};
  std::vector<std::string> phrases;
  for (const Check& check : plan.checks) {
    std::string phrase = fmt::format("{} {}", kMethods.at(check.index()), source_of_expected(check, plan));
    if (std::find(phrases.begin(), phrases.end(), phrase) == phrases.end()) phrases.push_back(std::move(phrase));
  }
  return phrases.empty() ? "nothing: the plan does not say what is right" : fmt::format("{}", fmt::join(phrases, "; "));
}

}  // namespace

Verdicts header_for(const Plan& plan, const PlanFolder& folder) {
  Verdicts verdicts{.kernel = plan.kernel,
                    .arch = plan.arch,
                    .compiler = plan.compiler,
                    .problem = plan.problem,
                    .inputs_digest = inputs_digest(plan, folder),
                    .settings = plan.measure,
                    .objective = std::string(metric_for(plan.measure.objective)),
                    .work = plan.work,
                    .allow_unsafe_reason = plan.allow_unsafe_reason,
                    .check = describe_checks(plan),
                    .start = plan.start,
                    .excluded = plan.excluded};
  if (plan.reference && plan.reference->kind != Reference::Kind::kKernel) {
    verdicts.reference = plan.reference->candidate.id;
  }
  return verdicts;
}

void name_stand_in_reference(Verdicts& verdicts, const std::optional<std::string>& id) {
  const auto stand_in = std::ranges::find_if(verdicts.candidates, [&](const Verdict& one) {
    return id ? one.id == *id : one.status != Status::kNotRun && !cannot_be_reference(one);
  });
  if (stand_in == verdicts.candidates.end()) return;
  verdicts.reference = stand_in->id;
  verdicts.check = fmt::format("values from the configuration {}, as no reference was named and the first one failed",
                               config_text(stand_in->dims));
}

void admit_device(Verdicts& verdicts, const DeviceInfo& device) {
  verdicts.device = device;
  const Arch planned(verdicts.arch);
  const Arch present(device.compute_capability);
  if (planned.number() == 0 || planned.number() == present.number()) return;
  if (!planned.runs_on(present)) {
    throw MachineError("the plan is for {}, which the {} cannot run; plan again with --arch {}", verdicts.arch,
                       device.name, present.name());
  }
  add_note(verdicts, fmt::format("the plan is for {}, but the GPU is newer; --arch {} may give faster code",
                                 verdicts.arch, present.name()));
}

namespace {
thread_local std::set<std::string> warned;
}

void warn_once(const std::string& text) {
  if (warned.insert(text).second) log::warn("{}", text);
}

void forget_warnings() { warned.clear(); }

void add_note(Verdicts& verdicts, std::string note) {
  warn_once(note);
  verdicts.notes.push_back(std::move(note));
}

}  // namespace ptxtune::supervisor
