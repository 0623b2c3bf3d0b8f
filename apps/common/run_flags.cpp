#include "common/run_flags.hpp"

#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

#include "base/error.hpp"

namespace ptxtune::app {
namespace {

template <typename Number>
std::optional<Number> whole_text_as(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

double parse_seconds(std::string_view flag, const std::string& text) {
  const auto value = whole_text_as<double>(text);
  if (!value || !(*value > 0) || *value > 1e9) {
    throw InputError("{} takes a positive number of seconds, such as 2.5, not '{}'", flag, text);
  }
  return *value;
}

Shard parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto index = whole_text_as<std::uint32_t>(text.substr(0, slash));
  const auto count = slash == text.npos ? std::nullopt : whole_text_as<std::uint32_t>(text.substr(slash + 1));
  if (!index || !count || *index >= *count) {
    throw InputError("--shard takes I/N with I from 0 to N-1, such as 0/4, not '{}'", text);
  }
  return {*index, *count};
}

}  // namespace

void add_run_flags(CLI::App& app, RunOptions& options) {
  const auto flag = [&](const char* name, const char* value, const char* help,
                        const std::function<void(const std::string&)>& take) {
    return app.add_option_function<std::string>(name, take, help)->type_name(value);
  };
  flag("--timeout", "SECS", "Longest time that one launch may take",
       [&](const std::string& text) { options.timeout_s = parse_seconds("--timeout", text); });
  flag("--budget", "SECS", "Stop after this much time, keeping what is finished",
       [&](const std::string& text) { options.budget_s = parse_seconds("--budget", text); });
  flag("--device", "N|all", "The GPU to use (default 0), or all that are visible", [&](const std::string& text) {
    options.all_devices = text == "all";
    const auto ordinal = whole_text_as<std::uint32_t>(text);
    if (!ordinal && !options.all_devices) throw InputError("--device takes a number or 'all', not '{}'", text);
    options.device = ordinal.value_or(0);
  });
  flag("--idle-processes", "N", "So many other processes hold the GPU but are idle", [&](const std::string& text) {
    const auto count = whole_text_as<std::uint16_t>(text);
    if (!count) throw InputError("--idle-processes takes a whole number, such as 1, not '{}'", text);
    options.idle_processes = *count;
  });
  flag("--shard", "I/N", "Measure every Nth candidate, starting at I (from 0)",
       [&](const std::string& text) { options.shard = parse_shard(text); });
  flag("--only", "ID", "Measure one candidate", [&](const std::string& text) { options.only = text; });
  flag("--cache", "MODE", "cold flushes L2 before each sample", [&](const std::string& text) {
    options.cache = text == "cold" ? CacheMode::kCold : CacheMode::kWarm;
  })->check(CLI::IsMember({"warm", "cold"}));
  flag("--stopping", "RULE", "race drops slow candidates early; fixed takes every sample",
       [&](const std::string& text) { options.stopping = text == "fixed" ? Stopping::kFixed : Stopping::kRace; })
      ->check(CLI::IsMember({"race", "fixed"}));
  flag("--objective", "NAME", "Rank by the time (the default) or the energy of one run", [&](const std::string& text) {
    options.objective = text == "energy" ? Objective::kEnergy : Objective::kTime;
  })->check(CLI::IsMember({"time", "energy"}));
  app.add_flag("--counters", options.counters, "Read hardware counters, to say what bounds the winner");
  flag("--save-outputs", "DIR", "Write the winner's outputs there as .npy or text files",
       [&](const std::string& text) { options.save_outputs = text; });
  app.add_flag("--fresh", options.fresh, "Start over instead of resuming");
  app.add_flag("--winner-only", options.winner_only, "Audit the winner and start, and no other finalist");
  add_selection_flags(app, options.selection);
}

void add_selection_flags(CLI::App& app, Selection& selection) {
  const auto take_count = [&selection](const std::string& text) {
    selection.max_kernels = whole_text_as<std::uint32_t>(text);
    if (selection.max_kernels.value_or(0) == 0)
      throw InputError("--max-kernels takes a whole number of 1 or more, not '{}'", text);
  };
  const auto take_percent = [&selection](const std::string& text) {
    selection.within_percent = parse_percent("--within", text);
  };
  app.add_option_function<std::string>("--max-kernels", take_count, "Serve a sweep with at most this many kernels")
      ->type_name("K");
  app.add_option_function<std::string>("--within", take_percent,
                                       "Serve a sweep with the fewest kernels that lose at most this much")
      ->type_name("PERCENT");
}

double parse_percent(std::string_view flag, std::string_view text) {
  const auto percent = whole_text_as<double>(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0)));
  if (!percent || !(*percent >= 0) || *percent > 1e6) {
    throw InputError("{} takes a percentage of 0 or more, such as 3 or 2.5, not '{}'", flag, text);
  }
  return *percent;
}

}  // namespace ptxtune::app
