#include "workloads/epistemic/blueprint.hpp"

#include "base/error.hpp"
#include "workloads/epistemic/expectations.hpp"
#include "workloads/epistemic/generator.hpp"
#include "workloads/epistemic/reader.hpp"
#include "workloads/epistemic/reference.hpp"

namespace ptxtune::epistemic {
namespace {

class EpistemicBlueprint final : public Blueprint {
 public:
  EpistemicBlueprint(Problem problem, int last_stage, std::filesystem::path sources)
      : problem_(std::move(problem)), dispatch_(problem_, last_stage), sources_(std::move(sources)) {}

  Plan shared(const StoreData& store) override {
    const Sizes& sizes = dispatch_.sizes;
    Plan plan;
    plan.problem = {{"literals", static_cast<std::int64_t>(sizes.literals)},
                    {"reductions", problem_.reductions},
                    {"models", problem_.models}};
    plan.workload = {{"kind", "epistemic"},
                     {"candidates", sizes.candidates},
                     {"world_view_bytes", sizes.row_bytes},
                     {"membership_bytes", sizes.membership_bytes()},
                     {"key_columns", sizes.key_columns}};
    // Membership once, written or read, and each candidate's assumptions, world view, reason and violation.
    plan.work.bytes = sizes.membership_bytes() + sizes.candidates * (sizes.literals + sizes.row_bytes + 8);
    plan.buffers = dispatch_.buffers(store);
    add_expectations(dispatch_, plan);
    return plan;
  }

  [[nodiscard]] Recipe recipe(const Config& config) const override {
    const Tuning tuning = tuning_of(config, dispatch_.sizes, problem_.membership.has_value(), dispatch_.last_stage);
    return dispatch_.program(tuning, sources_);
  }

 private:
  Problem problem_;
  DispatchPlan dispatch_;
  std::filesystem::path sources_;
};

Problem problem_of(const WorkloadRequest& request, const Constants& constants) {
  if (!request.input) {
    try {
      return generate_problem(constants);
    } catch (const InputError& error) {
      throw InputError("{}: cannot generate the problem: {}", request.place(), error.what());
    }
  }
  for (const auto& [name, value] : generator_defaults()) {
    if (constants.at(name) == value) continue;
    throw InputError("{}={} sizes a generated problem, but the input is {}; drop one of the two", name,
                     constants.at(name), request.input->string());
  }
  return read_problem(*request.input);
}

}  // namespace

std::unique_ptr<Blueprint> make_blueprint(const WorkloadRequest& request) {
  Constants constants = generator_defaults();
  constants["last_stage"] = kLastStage;
  std::vector<std::string> names;
  for (const auto& [name, value] : constants) names.push_back(name);
  workloads::check_request(request, settings(), names);
  for (const auto& [name, value] : request.problem) constants[name] = value;

  // An earlier end would leave a trace record without its stage.
  const std::int64_t last_stage = constants.at("last_stage");
  if (last_stage != 5 && last_stage != kLastStage) {
    throw InputError("{}: last_stage={}; a run ends with stage 7, or with 5 to time world-view validation",
                     request.place(), last_stage);
  }
  return std::make_unique<EpistemicBlueprint>(problem_of(request, constants), static_cast<int>(last_stage),
                                              request.kernel_folder / "epistemic");
}

}  // namespace ptxtune::epistemic
