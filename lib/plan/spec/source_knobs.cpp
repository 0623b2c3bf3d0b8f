#include "spec/source_knobs.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/log.hpp"
#include "compile/knobs.hpp"

namespace ptxtune::spec {
namespace {

/// With a -D for each macro of the preamble.
compile::Arguments all_options(const SourceSpec& source, const fs::path& folder) {
  compile::Arguments options;
  if (!source.compile_commands.empty()) options = read_compile_commands(source.compile_commands, source.file).options;
  std::ranges::copy(source.options, std::back_inserter(options));
  const std::vector<compile::Token> tokens = compile::tokens_of(source.preamble, compile::DirectiveNames::kKept);
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    if (tokens[at - 1] == "define") options.push_back("-D" + std::string(tokens[at].text));
  }
  return compile::deciding_options(options, folder);
}

std::vector<Knob> knobs_in(const SourceSpec& source, const std::vector<std::string>& dimensions,
                           const fs::path& folder) {
  const compile::Arguments options = all_options(source, folder);
  std::vector<fs::path> sources{source.file};
  for (const std::string& option : options) {
    if (option.ends_with(".cu") && fs::is_regular_file(folder / option)) sources.push_back(folder / option);
  }
  const compile::KnobSurvey survey =
      compile::survey_knobs(compile::project_files(sources, options, folder), dimensions, options);
  for (const compile::Obstacle& obstacle : survey.obstacles) {
    const bool has_others = std::ranges::count(survey.knobs, obstacle.name, &Knob::name) > 0;
    log::write(has_others ? log::Level::kWarning : log::Level::kDebug, obstacle.reason + ", so it is left as it is");
  }
  return survey.knobs;
}

}  // namespace

std::vector<Knob> KnobFinder::fill_in(KernelSpec& kernel, const Spec& spec) {
  if (kernel.command) return {};
  const fs::path folder = spec.file.has_parent_path() ? spec.file.parent_path() : ".";
  std::vector<std::string> dimensions;
  std::ranges::transform(spec.space.dimensions, std::back_inserter(dimensions), &Dimension::name);
  const auto find = [&](SourceSpec& source) {
    // A pipe can be read only once.
    if (std::error_code missing; source.is_ptx || !fs::is_regular_file(source.file, missing)) return;
    const std::vector<std::string>& names = source.macros ? *source.macros : dimensions;
    auto& knobs = known_[fmt::format("{}\n{}\n{}\n{}", source.file.string(), source.compile_commands.string(),
                                     fmt::join(source.options, "\n"), fmt::join(names, " "))];
    try {
      if (!knobs) knobs = std::make_shared<const std::vector<Knob>>(knobs_in(source, names, folder));
    } catch (const InputError& error) {
      log::debug("{}", error.what());
    } catch (const fs::filesystem_error& error) {
      log::debug("{}", error.what());
    }
    source.knobs = knobs;
  };

  find(kernel.source);
  std::vector<Knob> all;
  for (LaunchSpec& launch : kernel.launches) {
    if (launch.source) find(*launch.source);
    const auto& own = (launch.source ? *launch.source : kernel.source).knobs;
    if (!own) continue;
    for (const Knob& knob : *own) {
      if (std::ranges::count(all, knob) == 0) all.push_back(knob);
    }
  }
  return all;
}

}  // namespace ptxtune::spec
