#include "ptxtune/spec_flags.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "planner/check_spec.hpp"
#include "spec/toml_spec.hpp"
#include "workloads/registry/registry.hpp"

namespace ptxtune::app {

CLI::Option* add_spec_flags(CLI::App& command, SpecFlags& flags) {
  CLI::Option* spec = command.add_option("SPEC", flags.spec, "A TOML spec or a T1 file")->type_name("");
  command
      .add_option("--set", flags.settings, "Change a constant, sweep it (m=1,16) or pin a dimension; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  return spec;
}

void add_planning_flags(CLI::App& command, SpecFlags& flags) {
  command.add_option("--input", flags.input, "A workload's input, in place of the spec's")->type_name("PATH");
  command.add_option("--arch", flags.arch, "Such as sm_90 or sm_90a (default: the spec's, else the local GPU's)")
      ->type_name("ARCH");
  command
      .add_option("--compiler", flags.compiler,
                  "auto takes NVRTC where it can, else nvcc (default: the spec's, else auto)")
      ->check(CLI::IsMember(compile::choice_names()))
      ->type_name("NAME");
  const auto take_reason = [&flags](const std::string& reason) {
    if (trimmed(reason).empty()) throw InputError("--allow-unsafe takes a reason, which is recorded in the plan");
    flags.planner.allow_unsafe_reason = reason;
  };
  command
      .add_option_function<std::string>("--allow-unsafe", take_reason,
                                        "Keep what the barrier gate refuses; it is measured but never wins")
      ->type_name("REASON");
  command.add_option("-j,--jobs", flags.planner.jobs, "Compilers to run at once (default: one for each core)")
      ->check(CLI::Range(1, 1024).description(""))
      ->type_name("N");
}

spec::Problems load_spec(const SpecFlags& flags, T1Parts parts) {
  const spec::Overrides overrides{spec::parse_settings(flags.settings), flags.input, flags.arch, flags.compiler};
  std::vector<spec::Spec> specs = is_t1(flags.spec) ? std::vector{read_t1(flags.spec, parts)}
                                                    : spec::read_toml_spec(flags.spec, overrides.settings);
  workloads::check_kind(specs.front());
  spec::Problems problems = spec::settle(std::move(specs), overrides);
  log::debug("the spec is read");
  return problems;
}

std::string validate_spec(const std::filesystem::path& path) {
  const spec::Problems problems = load_spec({.spec = path.string()});
  std::string summary;
  for (const spec::Settled& one : problems)
    summary = spec::for_problem(one.spec.problem(), problems.size(),
                                [&] { return planner::check_spec(one, *workloads::make_blueprint(one.spec)); });
  return problems.size() == 1 ? summary : fmt::format("{} at the last of its {} problems", summary, problems.size());
}

}  // namespace ptxtune::app
