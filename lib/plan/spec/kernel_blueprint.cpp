#include "spec/kernel_blueprint.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/hash.hpp"
#include "formats/serialize.hpp"
#include "input/json.hpp"
#include "spec/checks.hpp"
#include "spec/kernel_formulas.hpp"
#include "spec/resolver.hpp"
#include "spec/substitution.hpp"
#include "spec/type_spelling.hpp"

namespace ptxtune::spec {
namespace {

/// Keeps the first reason why a configuration's numbers cannot be a launch's.
class Narrower {
 public:
  Narrower(const Resolver& resolver, std::optional<std::string>& over_limit)
      : resolver_(resolver), over_limit_(over_limit) {}

  std::uint32_t number(const Formula& formula, std::string_view what, std::int64_t least) {
    const std::int64_t value = resolver_.integer(formula);
    if (value >= least && value <= UINT32_MAX) return static_cast<std::uint32_t>(value);
    const std::string limit =
        value < least ? fmt::format("least is {}", least) : "most that a launch holds is 2^32 - 1";
    if (!over_limit_) over_limit_ = fmt::format("{} is {}; the {}", what, value, limit);
    return 1;
  }

  Dim3 shape(const Shape& axes, const std::string& what) {
    return {number(axes[0], what + " x", 1), number(axes[1], what + " y", 1), number(axes[2], what + " z", 1)};
  }

 private:
  const Resolver& resolver_;
  std::optional<std::string>& over_limit_;
};

Launch resolve_launch(const LaunchSpec& spec, const Resolver& resolver, Narrower narrow) {
  Launch launch{.label = spec.label,
                .entry = resolver.entry(spec.entry),
                .cooperative = resolver.integer(spec.cooperative) != 0,
                .programmatic = resolver.integer(spec.programmatic) != 0,
                .fills = spec.fills,
                .timed = spec.timed};
  Shape grid = spec.grid;
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    if (resolver.needs_device(grid[axis]))
      launch.grid_formulas[axis] = resolver.for_runner(std::exchange(grid[axis], literal(1)));
  }
  launch.grid = narrow.shape(grid, "grid");
  launch.block = narrow.shape(spec.block, "block");
  launch.shared_bytes = narrow.number(spec.shared_bytes, "shared_bytes", 0);
  if (spec.blocks_per_sm) launch.blocks_per_sm = narrow.number(*spec.blocks_per_sm, "blocks_per_sm", 1);
  if (spec.cluster) launch.cluster = narrow.shape(*spec.cluster, "cluster");
  for (const ValueSpec& value : spec.args) launch.args.push_back(resolver.argument(value));
  for (const SymbolSpec& symbol : spec.symbols)
    launch.symbols.push_back({symbol.name, resolver.argument(symbol.value)});
  return launch;
}

bool takes_part(const LaunchSpec& launch, const Resolver& resolver) {
  return !launch.when || resolver.integer(*launch.when) != 0;
}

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
  const auto open_all = [&](std::vector<LaunchSpec>& launches) {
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
  require_file(source.file, source.place);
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
            .project_files = source.project.linked};
  unit.options.insert(unit.options.begin(), source.project.options.begin(), source.project.options.end());
  if (source.macros)
    std::erase_if(unit.macros, [&](const auto& macro) { return std::ranges::count(*source.macros, macro.first) == 0; });
  return unit;
}

bool KernelBlueprint::is_per_candidate(const BufferSpec& buffer) const {
  return (buffer.len && varies(*buffer.len, constants_)) || (buffer.record && varies(*buffer.record, constants_));
}

Buffer KernelBlueprint::resolve_buffer(const BufferSpec& spec, const Resolver& resolver) const {
  if (spec.len && resolver.needs_device(*spec.len) && !spec.record)
    return {spec.name, spec.type, resolver.for_runner(*spec.len), spec.role, spec.init};
  const std::uint64_t len = resolver.amount(spec.len.value_or(Formula{}), "len");
  if (len > INT64_MAX / size_of(spec.type))
    spec.place.fail("'{}' has {} elements, more than 2^63 bytes", spec.name, len);
  Buffer buffer{spec.name, spec.type, static_cast<std::int64_t>(len), spec.role, spec.init};
  if (spec.record) {
    const std::size_t bytes = buffer.init.emplace<Record>(resolver.record(*spec.record)).bytes.size();
    if (bytes > len * size_of(spec.type)) {
      spec.record->place.fail("the struct has {} bytes, but '{}' holds {}", bytes, spec.name, len * size_of(spec.type));
    }
  }
  return buffer;
}

void KernelBlueprint::store_initial_data(BufferSpec& buffer, const StoreData& store) const {
  if (!buffer.data) return;
  if (is_per_candidate(buffer)) buffer.place.fail("'{}' starts from given data, so its 'len' cannot vary", buffer.name);
  const std::string bytes = load_data(*buffer.data, buffer);
  const auto elements = static_cast<std::int64_t>(bytes.size() / size_of(buffer.type));
  if (!buffer.len) buffer.len = literal(elements, buffer.place);
  if (const std::int64_t len = Resolver(kernel_, constants_, {}).integer(*buffer.len); len != elements) {
    buffer.data->place.fail("the data has {} elements, but the 'len' of '{}' is {}", elements, buffer.name, len);
  }
  buffer.init = FileInit{store(buffer.name + ".bin", bytes)};
  buffer.data.reset();
}

Work KernelBlueprint::work(const Resolver& resolver, bool per_candidate) const {
  const auto amount = [&](const std::optional<Formula>& formula, std::string_view what) {
    const bool wanted = formula && varies(*formula, constants_) == per_candidate;
    return wanted ? std::optional(resolver.amount(*formula, what)) : std::nullopt;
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
    if (is_input(buffer) && is_per_candidate(buffer))
      add({buffer.name, buffer.type, std::int64_t{0}, buffer.role, buffer.init});
  }
  if (inputs.empty()) return "";
  // A stored file's name holds the digest of its contents.
  for (const Buffer& buffer : plan.buffers) {
    if (is_input(buffer)) add(buffer);
  }
  return fingerprint(compact_json(Json(inputs)));
}

Plan KernelBlueprint::shared(const StoreData& store) {
  const Config no_config;
  const Resolver resolver(kernel_, constants_, no_config);
  Plan plan;
  plan.work = work(resolver, false);
  for (BufferSpec& buffer : kernel_.buffers) store_initial_data(buffer, store);
  for (const BufferSpec& buffer : kernel_.buffers) {
    if (!is_per_candidate(buffer)) plan.buffers.push_back(resolve_buffer(buffer, resolver));
  }
  plan.inputs = varying_inputs_digest(plan);
  add_checks(kernel_, constants_, store, plan);
  if (space_ && !kernel_.command) plan.formulas = formulas_json(kernel_, *space_);
  return plan;
}

Recipe KernelBlueprint::recipe_of(const std::vector<LaunchSpec>& launches, const Config& config) const {
  const Resolver resolver(kernel_, constants_, config);
  Recipe recipe;
  for (const LaunchSpec& launch : launches) {
    if (!takes_part(launch, resolver)) continue;
    recipe.candidate.launches.push_back(resolve_launch(launch, resolver, {resolver, recipe.over_limit}));
    recipe.unit_of_launch.push_back(
        index_of_unit(unit_for(launch.source ? *launch.source : kernel_.source, config), recipe.units));
  }
  if (!kernel_.command) require_timed_launch(launches, recipe, config);
  for (const BufferSpec& buffer : kernel_.buffers) {
    if (is_per_candidate(buffer)) recipe.candidate.buffers.push_back(resolve_buffer(buffer, resolver));
  }
  recipe.candidate.work = work(resolver, true);
  if (!recipe.over_limit) recipe.over_limit = resolver.unfit_descriptor();
  return recipe;
}

Recipe KernelBlueprint::recipe(const Config& config) const { return recipe_of(kernel_.launches, config); }

Recipe KernelBlueprint::reference_recipe(const ReferenceSpec& reference) const {
  return recipe_of(reference.launches.empty() ? kernel_.launches : reference.launches, reference.dims);
}

Place KernelBlueprint::launch_place(const Config& config, std::size_t launch) const {
  const Resolver resolver(kernel_, constants_, config);
  for (const LaunchSpec& spec : kernel_.launches) {
    if (takes_part(spec, resolver) && launch-- == 0) return spec.place;
  }
  return kernel_.source.place;
}

}  // namespace ptxtune::spec
