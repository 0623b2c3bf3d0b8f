#include "ptxtune/spec_flags.hpp"

#include <algorithm>
#include "base/log.hpp"
#include "base/text.hpp"
#include "planner/check_spec.hpp"
#include "spec/program_spec.hpp"
#include "spec/toml_spec.hpp"
#include "workloads/registry/registry.hpp"

namespace ptxtune::app {
namespace {

void add_program_flags(CLI::App& command, ProgramFlags& flags) {
  // The first takes every word. While the second waits for one, CLI11 does not take "--" for the subcommand's end.
  command.add_option("SOURCES", flags.words, "A program's other source files")->type_name("");
  command.add_option("ARGS", "After --, the program's arguments")->type_name("");
  const auto add_list = [&](const char* name, std::vector<std::string>& values, const char* type, const char* help) {
    command.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
  };
  add_list("--dim", flags.dimensions, "NAME=A,B", "A program's knob, and the values to try; may be repeated");
  add_list("--option", flags.options, "FLAG", "For nvcc, as in --option=-Iinclude; may be repeated");
  add_list("--entry", flags.entries, "NAME", "Record this kernel of a program (default: all that the knobs change)");
  add_list("--scratch", flags.scratch, "BUFFER", "Leave this buffer of a program unchecked; may be repeated");
}

std::vector<spec::Spec> read_specs(const SpecFlags& flags, T1Parts parts, const spec::Settings& settings) {
  const ProgramFlags& own = flags.program;
  if (spec::is_source_file(flags.spec)) {
    const auto mark = std::ranges::find(own.words, "--");
    std::vector<std::string> sources{flags.spec};
    sources.insert(sources.end(), own.words.begin(), mark);
    if (const auto odd =
            std::ranges::find_if_not(sources, [](const std::string& word) { return spec::is_source_file(word); });
        odd != sources.end())
      throw InputError("'{}' is no source file; the program's arguments go after --", *odd);
    return {
        spec::spec_of_sources(sources, own.dimensions, {mark == own.words.end() ? mark : mark + 1, own.words.end()})};
  }
  if (!own.words.empty() || !own.dimensions.empty()) {
    throw InputError(
        "{} goes with a program's source, whose name ends in .cu, .cpp, .cc, .cxx or .c; {} is taken for a spec",
        own.words.empty() ? "--dim" : "'" + own.words.front() + "'", flags.spec);
  }
  if (workloads::is_datalog_file(flags.spec)) return workloads::specs_of_datalog(flags.spec, settings);
  return is_t1(flags.spec) ? std::vector{read_t1(flags.spec, parts)} : spec::read_toml_spec(flags.spec, settings);
}

void apply_program_flags(const ProgramFlags& flags, spec::Spec& spec) {
  auto* const program = std::get_if<spec::ProgramSpec>(&spec.subject);
  if (!flags.options.empty() && (program == nullptr || !program->build.empty()))
    throw InputError("--option is for a program that is built from its sources; put the flag into {}",
                     spec.file.string());
  if (program == nullptr && !(flags.entries.empty() && flags.scratch.empty()))
    throw InputError("--entry and --scratch are for a program, and {} has no [program]", spec.file.string());
  if (program == nullptr) return;
  program->options.insert(program->options.end(), flags.options.begin(), flags.options.end());
  if (!flags.entries.empty()) program->entries = flags.entries;
  for (const std::string& name : flags.scratch)
    program->scratch.push_back({.value = name, .place = Place("--scratch")});
}

}  // namespace

void keep_mark_of_arguments(std::vector<std::string>& words) {
  const auto mark = std::ranges::find(words, "--");
  if (mark != words.end() && words.front() != "capture" &&
      std::any_of(words.begin(), mark, [](const std::string& word) { return spec::is_source_file(word); }))
    words.insert(mark, "--");
}

CLI::Option* add_spec_flags(CLI::App& command, SpecFlags& flags) {
  CLI::Option* spec =
      command.add_option("SPEC", flags.spec, "A TOML spec, a T1 file, a CUDA program or a Soufflé .dl file")
          ->type_name("");
  command
      .add_option("--set", flags.settings, "Change a constant, sweep it (m=1,16) or pin a dimension; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  command.add_option("--input", flags.input, "A workload's input, in place of the spec's")->type_name("PATH");
  add_program_flags(command, flags.program);
  return spec;
}

void add_planning_flags(CLI::App& command, SpecFlags& flags) {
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
  std::vector<spec::Spec> specs = read_specs(flags, parts, overrides.settings);
  apply_program_flags(flags.program, specs.front());
  workloads::complete_specs(specs, overrides);
  spec::Problems problems = spec::settle(std::move(specs), overrides);
  log::debug("the spec is read");
  return problems;
}

std::string validate_spec(const std::filesystem::path& path) {
  const spec::Problems problems = load_spec({.spec = path.string()});
  if (std::holds_alternative<spec::ProgramSpec>(problems.front().spec.subject))
    return fmt::format("a spec of a program, with {} configurations", problems.front().space.count());
  std::string summary;
  for (const spec::Settled& one : problems)
    summary = spec::for_problem(one.spec.problem(), problems.size(),
                                [&] { return planner::check_spec(one, *workloads::make_blueprint(one.spec)); });
  return problems.size() == 1 ? summary : fmt::format("{} at the last of its {} problems", summary, problems.size());
}

}  // namespace ptxtune::app
