#include "spec/written_start.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "launch/evaluator.hpp"

namespace ptxtune::spec {
namespace {

/// As the dimension spells it. Nothing for a value of another kind, such as an expression among integers.
std::optional<DimValue> value_in(const Dimension& dimension, const DimValue& written) {
  const Knob knob{.text = to_string(written)};
  const auto same = std::ranges::find_if(dimension.values, [&](const DimValue& value) { return knob.says(value); });
  if (same != dimension.values.end()) return *same;
  const DimValue& example = dimension.values.front();
  if (example.index() == written.index()) return written;
  if (std::holds_alternative<std::string>(example)) return knob.text;
  if (!knob.says(true) && !knob.says(false)) return std::nullopt;
  if (std::holds_alternative<bool>(example)) return knob.says(true);
  return std::int64_t{knob.says(true) ? 1 : 0};
}

/// One value in place of a default is a setting, and no choice.
bool is_set(const Dimension& dimension, std::span<const Knob> knobs) {
  return dimension.values.size() == 1 && std::ranges::all_of(knobs, [&](const Knob& knob) {
           return knob.name != dimension.name || knob.applies == Knob::Applies::kByDefault;
         });
}

/// Throws InputError where there is none.
Config first_with(space::Definition definition, const Config& values) {
  for (Dimension& dimension : definition.dimensions) {
    if (const auto value = values.find(dimension.name); value != values.end()) dimension.values = {value->second};
  }
  std::vector<Config> others = definition.listed;
  for (Config& config : others) {
    for (const auto& [name, value] : values) config[name] = value;
  }
  const auto is_listed = [&](const Config& config) { return std::ranges::count(definition.listed, config) > 0; };
  if (const auto listed = std::ranges::find_if(others, is_listed); listed != others.end()) others = {*listed};
  definition.listed = std::move(others);
  const space::Space space(std::move(definition));
  return space.config(space.first());
}

/// Throws InputError for a formula that has no value, as when a default of 0 divides.
void require_launches(const Spec& spec, const Config& config) {
  const auto* kernel = std::get_if<KernelSpec>(&spec.subject);
  if (kernel == nullptr) return;
  Config values = config;
  values.insert(spec.floats.begin(), spec.floats.end());
  formulas::Evaluator evaluator(kernel->buffers, spec.space.constants, values);
  bool launches = false;
  for (const LaunchSpec& launch : kernel->launches) {
    if (!evaluator.takes_part(launch)) continue;
    evaluator.launch(launch);
    launches = true;
  }
  for (const BufferSpec& buffer : kernel->buffers) {
    if (buffer.has_len) evaluator.buffer(buffer);
  }
  if (!launches) throw InputError("'when' leaves no launch");
  if (evaluator.over_limit()) throw InputError("{}", *evaluator.over_limit());
}

bool lists(const space::Definition& definition, const Config& config) {
  return std::ranges::all_of(definition.dimensions, [&](const Dimension& dimension) {
    return std::ranges::count(dimension.values, config.at(dimension.name)) > 0;
  });
}

void add_to(space::Definition& definition, const Config& config) {
  for (auto& [name, values] : definition.dimensions) {
    const DimValue& value = config.at(name);
    if (std::ranges::count(values, value) > 0) continue;
    values.insert(std::ranges::is_sorted(values) ? std::ranges::lower_bound(values, value) : values.end(), value);
  }
  if (!definition.listed.empty() && std::ranges::count(definition.listed, config) == 0)
    definition.listed.push_back(config);
}

}  // namespace

bool start_as_written(Spec& spec, std::span<const Knob> knobs, const Settings& settings) {
  const Config written = written_values(knobs);
  Config values;
  for (const Dimension& dimension : spec.space.dimensions) {
    const auto own = written.find(dimension.name);
    if (own == written.end() || settings.contains(dimension.name) || is_set(dimension, knobs)) continue;
    if (const std::optional<DimValue> value = value_in(dimension, own->second)) values[dimension.name] = *value;
  }
  if (values.empty()) return false;
  try {
    const Config start = first_with(spec.space, values);
    if (!lists(spec.space, start)) require_launches(spec, start);
    add_to(spec.space, start);
    spec.start = start;
    return true;
  } catch (const InputError& error) {
    log::debug("the source's own {} cannot be the start: {}", config_text(values), error.what());
    return false;
  }
}

}  // namespace ptxtune::spec
