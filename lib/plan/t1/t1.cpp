#include "t1/t1.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/log.hpp"
#include "base/text.hpp"
#include "formats/foreign_values.hpp"
#include "input/json.hpp"
#include "input/table_lines.hpp"
#include "input/text_file.hpp"
#include "t1/t1_sections.hpp"

namespace ptxtune {
namespace t1 {
namespace {

spec::KernelSpec read_kernel(const JsonNode& section, const spec::Spec& spec) {
  const JsonNode language = section.at("Language");
  if (lower_case(language.as<std::string>()) != "cuda")
    language.fail(fmt::format("ptxtune tunes CUDA kernels, not {}", excerpt(language.as<std::string>())));
  const JsonNode file = section.at("KernelFile");
  spec::KernelSpec kernel{.space_is_fixed = true};
  kernel.source = {.file = find_file(file, spec.file), .place = place_of(file)};
  kernel.source.is_ptx = lower_case(kernel.source.file.extension().string()) == ".ptx";
  section.read("CompilerOptions", kernel.source.options);
  spec::LaunchSpec& launch = kernel.launches.emplace_back();
  launch.entry = spec.kernel;
  launch.place = place_of(section);
  read_launch_shape(section, spec.space, kernel);
  read_arguments(section, spec, kernel);
  if (const std::optional<JsonNode> simulation = section.find("SimulationInput"))
    log::warn("{} is ignored; 'ptxtune tune --replay FILE' searches recorded times", simulation->where());
  return kernel;
}

/// Upstream, attribute values are strings.
double positive_number(const JsonNode& node) {
  const double number =
      node.json().is_string() ? table_lines::parse_number(node.as<std::string>()).value_or(0) : node.as<double>();
  if (!(number > 0 && number < 0x1p63)) node.expected("a number above 0");
  return number;
}

void limit_evals(spec::SearchDefaults& search, double count) {
  search.evals = std::min(search.evals.value_or(UINT64_MAX), static_cast<std::uint64_t>(std::max(count, 1.0)));
}

void limit_time(spec::SearchDefaults& search, double seconds) {
  search.budget_s = std::min(search.budget_s.value_or(seconds), seconds);
}

void read_search(const JsonNode& section, spec::SearchDefaults& search) {
  const std::string name = lower_case(section.at("Name").as<std::string>());
  search.strategy = "model";  // It stands in for every other tool's guided search.
  if (name == "deterministic" || name == "brute_force" || name == "exhaustive") search.strategy = "exhaustive";
  if (name == "random" || name == "random_sample") search.strategy = "random";
  const std::optional<JsonNode> attributes = section.find("Attributes");
  for (const JsonNode& attribute : elements_of(attributes)) {
    const std::string key = text_of(attribute.json(), "Name");
    if (key == "max_fevals") limit_evals(search, positive_number(attribute.at("Value")));
    if (key == "time_limit") limit_time(search, positive_number(attribute.at("Value")));
  }
}

void read_budget(const JsonNode& entry, spec::Spec& spec) {
  constexpr std::array<std::string_view, 3> kTypes{"TuningDuration", "ConfigurationCount", "ConfigurationFraction"};
  const std::string_view type = kTypes.at(entry.at("Type").one_of(kTypes));
  const JsonNode value = entry.at("BudgetValue");
  const double amount = positive_number(value);
  if (type == "TuningDuration") return limit_time(spec.search, amount);
  if (type == "ConfigurationCount") return limit_evals(spec.search, amount);
  if (amount > 1) value.expected("a fraction from 0 to 1");
  limit_evals(spec.search,
              std::min(0x1p63, std::round(amount * static_cast<double>(space::Space(spec.space).count()))));
}

}  // namespace
}  // namespace t1

bool is_t1(const std::filesystem::path& path) {
  try {
    const std::string text = read_text(path, kMaxSpecBytes);
    return opens_json_object(text) && text.find("\"ConfigurationSpace\"") != std::string::npos;
  } catch (const InputError&) {
    return false;  // Whichever reader is tried instead gives the reason.
  }
}

spec::Spec read_t1(const std::filesystem::path& path, T1Parts parts) {
  const std::string origin = path.string();
  const Json json = parse_json(read_text(path, kMaxSpecBytes), origin);
  const JsonNode root(json, origin);
  spec::Spec spec{.file = path, .kernel = text_of(field_of(json, "KernelSpecification"), "KernelName")};
  spec.space.origin = origin;
  t1::read_space(root.at("ConfigurationSpace"), spec);
  if (parts == T1Parts::kSpace) return spec;

  const JsonNode kernel = root.at("KernelSpecification");
  if (kernel.at("KernelName").as<std::string>().empty()) kernel.at("KernelName").expected("the kernel's name");
  spec.subject = t1::read_kernel(kernel, spec);
  spec.fixed_problem = t1::read_problem_size(kernel, spec.space);
  if (const std::optional<JsonNode> search = root.find("Search")) t1::read_search(*search, spec.search);
  const std::optional<JsonNode> budget = root.find("Budget");
  for (const JsonNode& entry : t1::elements_of(budget)) t1::read_budget(entry, spec);
  return spec;
}

}  // namespace ptxtune
