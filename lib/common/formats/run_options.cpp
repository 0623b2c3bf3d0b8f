#include "formats/run_options.hpp"

#include <fmt/format.h>

#include "formats/serialize.hpp"

namespace ptxtune {

std::vector<std::string> runner_arguments(const RunOptions& options) {
  std::vector<std::string> arguments;
  const auto add = [&](const char* flag, const auto& value) {
    arguments.emplace_back(flag);
    arguments.push_back(fmt::format("{}", value));
  };
  if (options.timeout_s) add("--timeout", *options.timeout_s);
  if (options.budget_s) add("--budget", *options.budget_s);
  if (options.stopping) add("--stopping", name_of(*options.stopping));
  if (options.cache) add("--cache", name_of(*options.cache));
  if (options.objective) add("--objective", name_of(*options.objective));
  if (options.all_devices) add("--device", "all");
  if (!options.all_devices && options.device != 0) add("--device", options.device);
  if (options.idle_processes != 0) add("--idle-processes", options.idle_processes);
  if (options.shard) add("--shard", fmt::format("{}/{}", options.shard->index, options.shard->count));
  if (options.only) add("--only", *options.only);
  if (options.save_outputs) add("--save-outputs", options.save_outputs->string());
  if (options.selection.max_kernels) add("--max-kernels", *options.selection.max_kernels);
  if (options.selection.within_percent) add("--within", *options.selection.within_percent);
  if (options.fresh) arguments.emplace_back("--fresh");
  if (options.counters) arguments.emplace_back("--counters");
  if (options.winner_only) arguments.emplace_back("--winner-only");
  return arguments;
}

MeasureSettings effective_settings(MeasureSettings planned, const RunOptions& options) {
  planned.timeout_s = options.timeout_s.value_or(planned.timeout_s);
  planned.stopping = options.stopping.value_or(planned.stopping);
  planned.cache = options.cache.value_or(planned.cache);
  planned.objective = options.objective.value_or(planned.objective);
  return planned;
}

}  // namespace ptxtune
