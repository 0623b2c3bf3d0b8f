#include "formats/sweep.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "formats/wire.hpp"
#include "input/text_file.hpp"

namespace ptxtune {
namespace {

bool suits_a_file_name(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '=' || c == ','; }

/// Any version counts, so that its reader can refuse it by name. So does a file that breaks after its schema.
bool has_schema(const fs::path& file, std::string_view schema) {
  std::error_code unreadable;
  if (!fs::is_regular_file(file, unreadable)) return false;
  try {
    // Both files are small, so a large plan or large verdicts are not read whole to learn that they are neither.
    constexpr std::size_t kStartBytes = 4096;
    const std::string text = fs::file_size(file, unreadable) > kMaxSweepBytes ? read_start(file, kStartBytes)
                                                                              : read_text(file, kMaxSweepBytes);
    const std::size_t key = text.find("\"schema\"");
    const std::size_t value = key == text.npos ? key : text.find_first_not_of(": \t\r\n\"", key + 8);
    return value != text.npos && std::string_view(text).substr(value).starts_with(schema.substr(0, schema.rfind('v')));
  } catch (const InputError&) {
    return false;
  }
}

Json read_list_of_problems(const fs::path& file) { return parse_json(read_text(file, kMaxSweepBytes), file.string()); }

JsonObject problem_json(const ProblemValues& problem, double weight) {
  JsonObject object;
  object.add("problem", as_json(problem)).add("weight", weight);
  return object;
}

double read_weight(const JsonNode& owner) {
  double weight = 1;
  owner.read("weight", weight);
  if (!(weight > 0) || !std::isfinite(weight)) owner.at("weight").expected("a number above 0");
  return weight;
}

template <typename Listed, typename Read>
std::vector<Listed> read_problems(const JsonNode& file, const Read& read) {
  const JsonNode list = file.at("problems");
  if (list.elements().empty() || list.elements().size() > kMaxProblems)
    list.expected(fmt::format("1 to {} problems", kMaxProblems));
  std::vector<Listed> problems;
  std::set<ProblemValues> seen;
  std::optional<ProblemValues> first;
  file.read_list("problems", problems, [&](const JsonNode& node) {
    Listed one{.problem = wire::read_problem(node.at("problem")), .weight = read_weight(node)};
    if (!seen.insert(one.problem).second) node.fail("this problem is listed twice");
    if (!first) first = one.problem;
    const auto alike = [](const auto& a, const auto& b) {
      return a.first == b.first && a.second.index() == b.second.index();
    };
    if (!std::ranges::equal(one.problem, *first, alike)) node.at("problem").expected("the first problem's constants");
    read(node, one);
    return one;
  });
  return problems;
}

Selection read_selection(const JsonNode& file) {
  Selection selection;
  file.read("max_kernels", selection.max_kernels);
  file.read("within_percent", selection.within_percent);
  if (selection.max_kernels == 0U) file.at("max_kernels").expected("1 or more");
  if (selection.within_percent.value_or(0) < 0) file.at("within_percent").expected("0 or more");
  return selection;
}

}  // namespace

std::vector<std::string> swept_names(const std::vector<ProblemValues>& problems) {
  std::vector<std::string> names;
  for (const auto& constant : problems.front()) {
    const auto differs = [&](const ProblemValues& other) { return other.at(constant.first) != constant.second; };
    if (std::ranges::any_of(problems, differs)) names.push_back(constant.first);
  }
  return names;
}

std::vector<ProblemValues> swept_values(const std::vector<ProblemValues>& problems) {
  std::vector<ProblemValues> swept(problems.size());
  for (const std::string& name : swept_names(problems))
    for (std::size_t p = 0; p < problems.size(); ++p) swept[p][name] = problems[p].at(name);
  return swept;
}

std::vector<std::string> problem_names(const std::vector<ProblemValues>& problems) {
  constexpr std::size_t kLongest = 100;
  std::vector<std::string> names;
  for (const ProblemValues& swept : swept_values(problems)) {
    std::string exact;
    for (const auto& [name, value] : swept)
      exact += fmt::format("{}{}={}", exact.empty() ? "" : ",", name, to_string(value));
    std::string name = exact.substr(0, kLongest);
    std::ranges::replace_if(name, std::not_fn(suits_a_file_name), '_');
    names.push_back(name == exact ? name : fmt::format("{}-{}", name, fingerprint(exact).substr(0, 8)));
  }
  return names;
}

std::optional<SweepPlan> read_if_sweep_plan(const fs::path& path) {
  const fs::path file = file_or_inside(path, "plan.json");
  if (!has_schema(file, kSweepPlanSchema)) return std::nullopt;
  return sweep_plan_from_json(read_list_of_problems(file), file.string());
}

SweepPlan sweep_plan_from_json(const Json& json, std::string_view origin) {
  const JsonNode root(json, origin);
  wire::require_schema(root, kSweepPlanSchema);
  root.allow_only({"schema", "kernel", "problems"});
  std::set<std::string> names;
  const auto read_name = [&](const JsonNode& node, PlannedProblem& one) {
    node.allow_only({"problem", "weight", "plan"});
    const auto plan = node.at("plan").as<std::string>();
    one.name = fs::path(plan).stem().extension().string().erase(0, 1);
    if (one.name.empty() || one.plan_file() != plan || !std::ranges::all_of(one.name, suits_a_file_name) ||
        !names.insert(one.name).second)
      node.at("plan").expected("plan.NAME.json, with a NAME of its own in letters, digits and _-=,");
  };
  return SweepPlan{root.at("kernel").as<std::string>(), read_problems<PlannedProblem>(root, read_name)};
}

Json as_json(const SweepPlan& plan) {
  const auto as_entry = [](const PlannedProblem& one) {
    return problem_json(one.problem, one.weight).add("plan", one.plan_file()).take();
  };
  JsonObject object;
  object.add("schema", kSweepPlanSchema).add("kernel", plan.kernel).add_list("problems", plan.problems, as_entry);
  return object.take();
}

std::optional<fs::path> find_sweep(const fs::path& path) {
  fs::path file = file_or_inside(path, "sweep.json");
  std::error_code unreadable;
  // Where a folder has nothing else, a damaged one is still its sweep, and the reader says what is wrong.
  if (file != path && fs::exists(file, unreadable) && !fs::exists(path / "verdicts.json", unreadable)) return file;
  if (!has_schema(file, kSweepSchema)) return std::nullopt;
  const bool outdated =
      file != path && fs::exists(path / "verdicts.json") && !has_schema(path / "plan.json", kSweepPlanSchema);
  return outdated ? std::nullopt : std::optional(file);
}

Sweep read_sweep(const fs::path& file) {
  const std::string origin = file.string();
  const Json json = read_list_of_problems(file);
  const JsonNode root(json, origin);
  wire::require_schema(root, kSweepSchema);
  Sweep sweep{.kernel = root.at("kernel").as<std::string>(), .selection = read_selection(root)};
  root.read("plan", sweep.plan);
  root.read("shard", sweep.shard, wire::read_shard);
  root.read("search", sweep.search, wire::read_search);
  root.read("complete", sweep.complete);
  root.read("budget_exhausted", sweep.budget_exhausted);
  sweep.problems = read_problems<SweptProblem>(root, [](const JsonNode& node, SweptProblem& one) {
    one.verdicts = node.at("verdicts").as<std::string>();
    node.read("chosen", one.chosen);
  });
  return sweep;
}

Results read_sweep_results(const fs::path& file) {
  Results results{file, read_sweep(file)};
  for (const SweptProblem& one : results.sweep.problems) {
    const fs::path own = file.parent_path() / one.verdicts;
    const Verdicts& run = results.runs.emplace_back(read_verdicts(own));
    const Verdict* chosen = one.chosen ? find_verdict(run, *one.chosen) : nullptr;
    if (run.problem == one.problem && (!one.chosen || (chosen != nullptr && score(*chosen, run.objective)))) continue;
    throw InputError("{}: {} is of another run than this sweep, as {}; run the sweep again, and it resumes",
                     file.string(), own.string(),
                     run.problem == one.problem ? "it has no time for the chosen " + one.chosen.value_or("")
                                                : "its problem is " + config_text(run.problem));
  }
  return results;
}

std::optional<Sweep> read_replaceable_sweep(const fs::path& file, const std::string& kernel) {
  if (!fs::exists(file) || (fs::is_regular_file(file) && fs::file_size(file) == 0)) return std::nullopt;
  Sweep earlier;
  try {
    earlier = read_sweep(file);
  } catch (const InputError& error) {
    throw InputError("{}: refusing to replace a file that is not a sweep; move it, or choose another output ({})",
                     file.string(), error.what());
  }
  if (earlier.kernel == kernel) return earlier;
  throw InputError("{}: it holds a sweep of kernel '{}', not '{}'; move it, or choose another output", file.string(),
                   earlier.kernel, kernel);
}

void sum_up(Results& results) {
  results.sweep.search = results.runs.front().search;
  results.sweep.complete = std::ranges::all_of(results.runs, &Verdicts::complete);
  results.sweep.budget_exhausted = std::ranges::any_of(results.runs, &Verdicts::budget_exhausted);
}

void write_sweep(const fs::path& file, const Sweep& sweep) {
  const auto as_entry = [](const SweptProblem& one) {
    JsonObject entry = problem_json(one.problem, one.weight);
    return entry.add("verdicts", one.verdicts).add("chosen", one.chosen ? Json(*one.chosen) : Json()).take();
  };
  JsonObject object;
  object.add("schema", kSweepSchema).add("kernel", sweep.kernel).add_unless_empty("plan", sweep.plan);
  if (sweep.shard) object.add("shard", wire::shard_json(*sweep.shard));
  if (sweep.search) object.add("search", as_json(*sweep.search));
  object.add_if_set("max_kernels", sweep.selection.max_kernels);
  object.add_if_set("within_percent", sweep.selection.within_percent);
  object.add("complete", sweep.complete).add_if(sweep.budget_exhausted, "budget_exhausted", true);
  write_file(file, format_json(object.add_list("problems", sweep.problems, as_entry).take()), Durability::kSynced);
}

fs::path sweep_output(const fs::path& output) {
  if (is_stream(output)) {
    throw InputError("{}: a sweep's results are several files; -o takes a folder, or a file such as sweep.json",
                     output.string());
  }
  return output.has_extension() ? file_or_inside(output, "sweep.json") : output / "sweep.json";
}

std::string verdicts_path(const fs::path& file, const std::string& problem_name) {
  return fmt::format("{}/{}.json", file.stem().string(), problem_name);
}

}  // namespace ptxtune
