#include "interchange/kernel_tuner_cache.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "interchange/foreign.hpp"
#include "interchange/record_list.hpp"

namespace ptxtune::interchange {
namespace {

std::vector<std::string> cache_parameters(const Json& header, std::string_view origin) {
  const Json& keys = field_of(header, "tune_params_keys");
  if (!keys.is_array() || !std::all_of(keys.begin(), keys.end(), [](const Json& key) { return key.is_string(); })) {
    throw InputError("{}: a Kernel Tuner cache needs 'tune_params_keys', the list of its parameters' names", origin);
  }
  return keys.get<std::vector<std::string>>();
}

ProblemValues cache_problem(const Json& size) {
  ProblemValues problem;
  const Json axes = size.is_array() ? size : Json::array({size});
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (!axes[axis].is_number_integer()) continue;
    problem[problem_size_name(axis, axes.size())] = axes[axis].get<std::int64_t>();
  }
  return problem;
}

Verdicts cache_header(const Json& header) {
  Verdicts verdicts;
  verdicts.kernel = verdicts.entry = text_of(header, "kernel_name");
  verdicts.device.name = text_of(header, "device_name");
  verdicts.problem = cache_problem(field_of(header, "problem_size"));
  verdicts.check = "not recorded in a Kernel Tuner cache";
  verdicts.complete = true;
  const Json& objective = field_of(header, "objective");
  if (!objective.is_null() && objective != "time" && objective != Json::array({"time"})) {
    verdicts.notes.push_back(fmt::format("The file's objective is {}; this ranking is by time.", objective.dump()));
  }
  return verdicts;
}

void add_cache_entry(ForeignRun& run, const Json& entry, const std::vector<std::string>& parameters,
                     const RecordPlace& place) {
  Verdict verdict;
  for (const std::string& name : parameters) {
    if (!entry.contains(name)) place.refuse(fmt::format("parameter '{}' is missing", name));
    verdict.dims[name] = foreign_value(entry[name]);
  }
  // The failure word stands in `time` or in `__error__`, by version, and Kernel Tuner accepts it in any field.
  for (const Json& value : entry) {
    const auto failure = status_of_failure_word(value);
    if (!failure) continue;
    verdict.status = *failure;
    verdict.detail = value.get<std::string>();
    if (*failure != Status::kNotRun) run.add(std::move(verdict), 0, place);
    return;
  }
  const double headline = set_times(verdict, field_of(entry, "times"), field_of(entry, "time"), 1, place);
  run.add(std::move(verdict), headline, place);
}

}  // namespace

Verdicts parse_kernel_tuner_cache(std::string_view text, std::string_view origin) {
  const RecordList file = read_record_list(text, "cache", origin);
  const std::vector<std::string> parameters = cache_parameters(file.header, origin);
  ForeignRun run(cache_header(file.header));
  for (const ListedRecord& entry : file.records) add_cache_entry(run, entry.fields, parameters, {origin, entry.place});
  return std::move(run).finish(file.cut_short);
}

}  // namespace ptxtune::interchange
