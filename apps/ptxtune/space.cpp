#include <algorithm>
#include <memory>
#include <span>

#include "ptxtune/commands.hpp"
#include "ptxtune/spec_flags.hpp"

namespace ptxtune::app {
namespace {

struct SpaceFlags {
  SpecFlags spec;
  bool count = false;
  bool ids = false;
};

/// Lists what is legal at this problem and at none of the `earlier`, unless only a count is wanted. Returns how many.
std::uint64_t list_new(const spec::Settled& problem, std::span<const spec::Settled> earlier, const SpaceFlags& flags) {
  const space::Space& space = problem.space;
  if (earlier.empty() && flags.count) return space.count();
  std::uint64_t count = 0;
  const auto take = [&](std::string_view text) {
    ++count;
    if (!flags.count) fmt::print("{}\n", text);
  };
  if (earlier.empty() && !flags.ids) {
    space.for_each_text(take);
    return count;
  }
  space.for_each([&](const space::Point& point) {
    const Config config = space.config(point);
    const auto has_it = [&](const spec::Settled& other) { return other.space.locate(config).has_value(); };
    if (std::ranges::none_of(earlier, has_it))
      take((flags.ids ? config_id(problem.spec.kernel, config) + " " : "") + config_text(config));
  });
  return count;
}

ExitCode run_space(const SpaceFlags& flags) {
  const spec::Problems problems = load_spec(flags.spec, T1Parts::kSpace);
  std::uint64_t count = 0;
  for (std::size_t p = 0; p < problems.size(); ++p) count += list_new(problems[p], std::span(problems).first(p), flags);
  if (flags.count) fmt::print("{}\n", count);
  return ExitCode::kDone;
}

}  // namespace

void add_space_command(CLI::App& app, Action& action) {
  const auto flags = std::make_shared<SpaceFlags>();
  CLI::App& command = *app.add_subcommand("space", "List or count a spec's legal configurations");
  add_spec_flags(command, flags->spec)->required();
  CLI::Option* count = command.add_flag("--count", flags->count, "Print only their number");
  command.add_flag("--ids", flags->ids, "Start each line with the configuration's ID")->excludes(count);
  command.callback([flags, &action] { action = [flags] { return run_space(*flags); }; });
}

}  // namespace ptxtune::app
