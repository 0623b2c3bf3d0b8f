#include <memory>
#include <set>

#include "ptxtune/commands.hpp"
#include "ptxtune/spec_flags.hpp"

namespace ptxtune::app {
namespace {

struct SpaceFlags {
  SpecFlags spec;
  bool count = false;
  bool ids = false;
};

/// Each configuration that is legal at some problem, once.
void print_swept_space(const spec::Problems& problems, const SpaceFlags& flags) {
  std::set<std::string> seen;
  for (const spec::Settled& one : problems) {
    one.space.for_each([&](const space::Point& point) {
      const Config config = one.space.config(point);
      const auto [text, is_new] = seen.insert(config_text(config));
      if (is_new && !flags.count)
        fmt::print("{}{}\n", flags.ids ? config_id(one.spec.kernel, config) + " " : "", *text);
    });
  }
  if (flags.count) fmt::print("{}\n", seen.size());
}

ExitCode run_space(const SpaceFlags& flags) {
  const spec::Problems problems = load_spec(flags.spec, T1Parts::kSpace);
  const spec::Settled& settled = problems.front();
  if (problems.size() > 1) {
    print_swept_space(problems, flags);
  } else if (flags.count) {
    fmt::print("{}\n", settled.space.count());
  } else if (flags.ids) {
    settled.space.for_each([&](const space::Point& point) {
      const Config config = settled.space.config(point);
      fmt::print("{} {}\n", config_id(settled.spec.kernel, config), config_text(config));
    });
  } else {
    settled.space.for_each_text([](std::string_view text) { fmt::print("{}\n", text); });
  }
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
