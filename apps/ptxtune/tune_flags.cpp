#include "ptxtune/tune_flags.hpp"

#include <charconv>
#include <utility>

#include "base/log.hpp"
#include "base/signals.hpp"
#include "common/run_flags.hpp"
#include "formats/serialize.hpp"
#include "tuner/earlier.hpp"
#include "tuner/replay.hpp"

namespace ptxtune::app {
namespace {

std::uint64_t parse_whole_number(std::string_view flag, const std::string& text, std::uint64_t least) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < least) {
    throw InputError("{} takes a whole number of {} or more, not '{}'", flag, least, text);
  }
  return value;
}

/// Flags come before what the spec says.
void settle_search(TuneFlags& flags, const spec::SearchDefaults& defaults) {
  tune::Options& options = flags.options;
  const bool limited = options.search.evals || options.run.budget_s;
  if (!limited && flags.strategy != "exhaustive") {
    options.search.evals = defaults.evals;
    options.run.budget_s = defaults.budget_s;
  }
  if (!flags.strategy && !limited) flags.strategy = defaults.strategy;
  const char* usual = options.search.evals || options.run.budget_s ? "model" : "exhaustive";
  options.search.strategy = search::parse_strategy(flags.strategy.value_or(usual));
  for (const std::string& file : flags.from) {
    std::ranges::move(tune::read_earlier(file), std::back_inserter(options.search.earlier));
  }
  if (!flags.from.empty() && options.search.strategy != search::StrategyKind::kModel) {
    log::warn("--from guides only the model search, and this one is {}; add --evals N or --budget SECS",
              search::to_string(options.search.strategy));
  }
  if (options.search.strategy == search::StrategyKind::kModel && (options.run.shard || options.run.only)) {
    throw InputError("--shard and --only need the same candidates in every run; add --strategy exhaustive or random");
  }
}

/// A replay replaces nothing but an earlier replay.
void require_replaceable(const std::filesystem::path& file) {
  if (std::error_code unreadable; !std::filesystem::exists(file, unreadable)) return;
  const char* holds = "measured verdicts";
  try {
    if (read_verdicts(file).replayed) return;
  } catch (const InputError&) {
    holds = "something other than verdicts";
  }
  throw InputError("{} holds {} and is left as it is; choose another folder with -o", file.string(), holds);
}

tune::Tuned run_replay(TuneFlags& flags) {
  const std::filesystem::path file = flags.options.folder / "verdicts.json";
  settle_search(flags, {});
  require_replaceable(file);
  const Verdicts verdicts = tune::replay(flags.replay, flags.options.search);
  write_verdicts(file, verdicts);
  return {verdicts.best ? ExitCode::kDone : ExitCode::kNo, file};
}

}  // namespace

tune::Tuned run_job(tune::Tuner& tuner, TuneFlags& flags) {
  if (flags.options.folder.empty()) throw InputError("-o takes the folder for the results, not an empty string");
  if (!flags.replay.empty()) return run_replay(flags);
  if (flags.spec.spec.empty()) throw InputError("tune takes a SPEC, or --replay RECORDING");
  const spec::Problems problems = load_spec(flags.spec);
  settle_search(flags, problems.front().spec.search);
  flags.options.planner = flags.spec.planner;
  catch_interrupts();
  return tuner.tune(problems, flags.options);
}

void add_tune_flags(CLI::App& command, TuneFlags& flags, std::function<void()> parsed) {
  add_spec_flags(command, flags.spec);
  add_planning_flags(command, flags.spec);
  add_run_flags(command, flags.options.run);
  const std::vector<CLI::Option*> for_a_real_run = command.get_options();

  const auto flag = [&](const char* name, const char* value, const char* help,
                        const std::function<void(const std::string&)>& take) {
    return command.add_option_function<std::string>(name, take, help)->type_name(value);
  };
  flag("-o,--output", "DIR", "The folder for plan.json, and verdicts.json or sweep.json",
       [&flags](const std::string& text) { flags.options.folder = text; })
      ->required();
  flag("--strategy", "NAME", "exhaustive, random or model (default: model with --evals or --budget, else exhaustive)",
       [&flags](const std::string& text) { flags.strategy = text; });
  flag("--evals", "N", "Try at most this many configurations, failed ones included",
       [&flags](const std::string& text) { flags.options.search.evals = parse_whole_number("--evals", text, 1); });
  flag("--seed", "N", "Seeds the search (default 0)",
       [&flags](const std::string& text) { flags.options.search.seed = parse_whole_number("--seed", text, 0); });
  command.add_option("--from", flags.from, "Earlier results that guide the search; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
  flag("--replay", "RECORDING", "Search recorded times in place of a SPEC; needs no GPU",
       [&flags](const std::string& text) { flags.replay = text; });

  command.callback([&flags, for_a_real_run, parsed = std::move(parsed)] {
    for (const CLI::Option* option : for_a_real_run) {
      if (flags.replay.empty() || option->count() == 0 || option->get_name() == "--fresh") continue;
      throw InputError("--replay compiles and measures nothing, so it does not go with {}", option->get_name());
    }
    parsed();
  });
}

}  // namespace ptxtune::app
