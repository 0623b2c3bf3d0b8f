#include "ptxtune/spec_flags.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "planner/whole_plan.hpp"
#include "spec/toml_spec.hpp"
#include "workloads/registry/registry.hpp"

namespace ptxtune::app {

CLI::Option* add_spec_flags(CLI::App& command, SpecFlags& flags) {
  CLI::Option* spec = command.add_option("SPEC", flags.spec, "A TOML spec or a T1 file")->type_name("");
  command.add_option("--set", flags.settings, "Change a constant or pin a dimension; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  return spec;
}

void add_planning_flags(CLI::App& command, SpecFlags& flags) {
  command.add_option("--input", flags.input, "A workload's input, in place of the spec's")->type_name("PATH");
  command.add_option("--arch", flags.arch, "Such as sm_90 or sm_90a (default: the spec's, else the local GPU's)")
      ->type_name("ARCH");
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

spec::Settled load_spec(const SpecFlags& flags, interchange::T1Parts parts) {
  const spec::Overrides overrides{spec::parse_settings(flags.settings), flags.input, flags.arch};
  spec::Spec spec = interchange::is_t1(flags.spec) ? interchange::read_t1(flags.spec, parts)
                                                   : spec::read_toml_spec(flags.spec, overrides.settings);
  workloads::check_kind(spec);
  spec::Settled settled = spec::settle(std::move(spec), overrides);
  log::debug("the spec is read");
  return settled;
}

std::string validate_spec(const std::filesystem::path& path) {
  return planner::check_spec(load_spec({.spec = path.string()}));
}

}  // namespace ptxtune::app
