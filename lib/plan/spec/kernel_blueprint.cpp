#include "spec/kernel_blueprint.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/hash.hpp"
#include "expr/plain_text.hpp"
#include "formats/serialize.hpp"
#include "input/json.hpp"
#include "spec/checks.hpp"
#include "spec/kernel_formulas.hpp"
#include "spec/substitution.hpp"
#include "spec/type_spelling.hpp"

namespace ptxtune::spec {
namespace {

using formulas::Evaluator;

std::size_t index_of_unit(Unit unit, std::vector<Unit>& units) {
  const auto index = static_cast<std::size_t>(std::ranges::find(units, unit) - units.begin());
  if (index == units.size()) units.push_back(std::move(unit));
  return index;
}

void require_timed_launch(const std::vector<LaunchSpec>& launches, const Recipe& recipe, const Config& config) {
  if (recipe.units.empty()) launches.front().place.fail("with {}: 'when' leaves no launch", config_text(config));
  if (!timed_launches_lead(recipe.candidate.launches)) {
    std::ranges::find(launches, false, &LaunchSpec::timed)
        ->place.fail(
            "a launch with timed = false prepares the outputs for comparing, so it must follow all timed ones, and "
            "there must be one");
  }
}

void require_file(const std::filesystem::path& file, const Place& place) {
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(file, unreadable)) {
    place.fail("there is no file {}; paths start from the spec's folder", file.string());
  }
}

}  // namespace

KernelBlueprint::KernelBlueprint(KernelSpec kernel, Constants constants)
    : kernel_(std::move(kernel)), constants_(std::move(constants)) {
  const auto lay_out = [&](formulas::Value& value) { value.lay_out(kernel_.tensor_map_align); };
  formulas::for_each<formulas::Value>(kernel_.buffers, lay_out);
  const auto open_all = [&](std::vector<LaunchSpec>& launches) {
    formulas::for_each<formulas::Value>(launches, lay_out);
    for (LaunchSpec& launch : launches) {
      if (launch.source) open(*launch.source);
      const Config strings = spelt_for(launch.source.value_or(kernel_.source), kernel_.strings);
      launch.entry = substitute_cpp(launch.entry, {Constants{}, strings});
      compile::add_words(launch.entry, in_entries_);
    }
  };
  if (kernel_.command) return;
  open(kernel_.source);
  open_all(kernel_.launches);
  if (kernel_.check.reference) open_all(kernel_.check.reference->launches);
}

void KernelBlueprint::open(SourceSpec& source) {
  if (!source.file.empty() || source.cubin.empty()) require_file(source.file, source.place);
  if (!source.cubin.empty()) require_file(source.cubin, source.place);
  if (!kernel_.strings.empty()) {
    source.options = source.place.blame([&] {
      return substitute_options(source.options, {Constants{}, spelt_for(source, kernel_.strings)});
    });
  }
  if (source.compile_commands.empty()) return;
  source.project = read_compile_commands(source.compile_commands, source.file);
  std::ranges::copy(source.project.architectures, std::back_inserter(architectures_));
  compile::Arguments all = source.project.options;
  std::ranges::copy(source.options, std::back_inserter(all));
  if (compile::makes_debug_code(all) && !compile::makes_debug_code(source.options)) {
    source.place.fail(
        "{} builds this file only with -G, and debug code's times say nothing of a release's. Configure a release "
        "build, as with -DCMAKE_BUILD_TYPE=Release or --buildtype=release; or add \"-G\" to 'options' to tune debug "
        "code",
        source.compile_commands.string());
  }
}

Unit KernelBlueprint::unit_for(const SourceSpec& source, const Config& config) const {
  if (source.is_ptx) return {.file = source.file, .is_ptx = true, .cubin = source.cubin};
  Unit unit{.file = source.file,
            .macros = config,
            .options = source.place.blame([&] {
              return substitute_options(source.options, {constants_, config});
            }),
            .preamble = source.preamble,
            .hints = {source.macros.has_value(), in_entries_},
            .project_files = source.project.linked,
            .knobs = source.knobs};
  unit.options.insert(unit.options.begin(), source.project.options.begin(), source.project.options.end());
  if (source.macros)
    std::erase_if(unit.macros, [&](const auto& macro) { return std::ranges::count(*source.macros, macro.first) == 0; });
  return unit;
}

void KernelBlueprint::store_initial_data(BufferSpec& buffer, const StoreData& store) const {
  if (!buffer.data) return;
  if (varies(buffer, constants_))
    buffer.place.fail("'{}' starts from given data, so its 'len' cannot vary", buffer.name);
  const std::string bytes = load_data(*buffer.data, buffer);
  const auto elements = static_cast<std::int64_t>(bytes.size() / size_of(buffer.type));
  if (!buffer.has_len) buffer.len = Term(elements, buffer.place);
  if (const std::int64_t len = Evaluator(kernel_.buffers, constants_, {}).integer(buffer.len); len != elements) {
    buffer.data->place.fail("the data has {} elements, but the 'len' of '{}' is {}", elements, buffer.name, len);
  }
  buffer.init = FileInit{store(buffer.name + ".bin", bytes)};
  buffer.data.reset();
}

Work KernelBlueprint::work(const Evaluator& evaluator, bool per_candidate) const {
  const auto amount = [&](const std::optional<Term>& formula, std::string_view what) {
    const bool wanted = formula && varies(*formula, constants_) == per_candidate;
    return wanted ? std::optional(evaluator.amount(*formula, what)) : std::nullopt;
  };
  return {amount(kernel_.bytes, "bytes"), amount(kernel_.flops, "flops")};
}

std::string KernelBlueprint::varying_inputs_digest(const Plan& plan) const {
  const auto is_input = [](const auto& buffer) { return buffer.role == Role::kIn || buffer.role == Role::kInout; };
  std::map<std::string, Json> inputs;
  const auto add = [&](Buffer buffer) {
    forget_statement(buffer.init);
    inputs[buffer.name] = as_json(buffer);
  };
  for (const BufferSpec& buffer : kernel_.buffers) {
    if (is_input(buffer) && varies(buffer, constants_))
      add({buffer.name, buffer.type, std::int64_t{0}, buffer.role, buffer.init});
  }
  if (inputs.empty()) return "";
  // A stored file's name holds the digest of its contents.
  for (const Buffer& buffer : plan.buffers) {
    if (is_input(buffer)) add(buffer);
  }
  return fingerprint(compact_json(Json(inputs)));
}

void KernelBlueprint::write_out_floats() {
  const Config& floats = kernel_.freedom.floats;
  const auto write_out = [&](Term& term) {
    if (std::ranges::any_of(term.names(), [&](const std::string& name) { return floats.contains(name); }))
      term = Term(expr::simplified(term, expr::Values{Constants{}, floats}), term.place);
  };
  formulas::for_each<Term>(kernel_.buffers, write_out);
  formulas::for_each<Term>(kernel_.launches, write_out);
  if (kernel_.check.reference) formulas::for_each<Term>(kernel_.check.reference->launches, write_out);
}

Plan KernelBlueprint::shared(const StoreData& store) {
  const Config no_config;
  Evaluator evaluator(kernel_.buffers, constants_, no_config);
  Plan plan;
  plan.work = work(evaluator, false);
  plan.knobs = kernel_.knobs;
  for (BufferSpec& buffer : kernel_.buffers) store_initial_data(buffer, store);
  if (space_ && !kernel_.command) add_formulas(kernel_, *space_, plan);
  write_out_floats();
  for (const BufferSpec& buffer : kernel_.buffers) {
    if (!varies(buffer, constants_)) plan.buffers.push_back(evaluator.buffer(buffer));
  }
  plan.inputs = varying_inputs_digest(plan);
  add_checks(kernel_, constants_, store, plan);
  return plan;
}

Recipe KernelBlueprint::recipe_of(const std::vector<LaunchSpec>& launches, const Config& config) const {
  Evaluator evaluator(kernel_.buffers, constants_, config);
  Recipe recipe;
  for (const LaunchSpec& launch : launches) {
    if (!evaluator.takes_part(launch)) continue;
    recipe.candidate.launches.emplace_back(evaluator.launch(launch)).entry =
        substitute_entry(launch.entry, {constants_, config});
    recipe.unit_of_launch.push_back(
        index_of_unit(unit_for(launch.source ? *launch.source : kernel_.source, config), recipe.units));
  }
  if (!kernel_.command) require_timed_launch(launches, recipe, config);
  for (const BufferSpec& buffer : kernel_.buffers) {
    if (varies(buffer, constants_)) recipe.candidate.buffers.push_back(evaluator.buffer(buffer));
  }
  recipe.candidate.work = work(evaluator, true);
  recipe.over_limit = evaluator.over_limit();
  return recipe;
}

Recipe KernelBlueprint::recipe(const Config& config) const { return recipe_of(kernel_.launches, config); }

Recipe KernelBlueprint::reference_recipe(const ReferenceSpec& reference) const {
  return recipe_of(reference.launches.empty() ? kernel_.launches : reference.launches, reference.dims);
}

Place KernelBlueprint::launch_place(const Config& config, std::size_t launch) const {
  const Evaluator evaluator(kernel_.buffers, constants_, config);
  for (const LaunchSpec& spec : kernel_.launches) {
    if (evaluator.takes_part(spec) && launch-- == 0) return spec.place;
  }
  return kernel_.source.place;
}

}  // namespace ptxtune::spec
