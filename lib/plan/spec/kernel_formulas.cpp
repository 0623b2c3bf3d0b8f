#include "spec/kernel_formulas.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "expr/plain_text.hpp"
#include "spec/formulas.hpp"
#include "spec/resolver.hpp"
#include "spec/substitution.hpp"

namespace ptxtune::spec {
namespace {

using formulas::Term;

std::vector<Term> terms_of(const std::vector<Formula>& list) {
  std::vector<Term> terms(list.size());
  std::ranges::transform(list, terms.begin(), &Formula::expression);
  return terms;
}

formulas::Shape terms_of(const Shape& shape) { return {shape[0].expression, shape[1].expression, shape[2].expression}; }

/// Does what Resolver does, but keeps the expressions.
class FormulaKeeper {
 public:
  explicit FormulaKeeper(const Resolver& resolver) : resolver_(resolver) {}

  [[nodiscard]] formulas::Buffer buffer(const BufferSpec& spec) const {
    formulas::Buffer buffer{spec.name, spec.type, spec.role, spec.len.value_or(Formula{}).expression};
    if (spec.record) buffer.contents = value(*spec.record);
    return buffer;
  }

  [[nodiscard]] formulas::Launch launch(const LaunchSpec& spec) const {
    formulas::Launch launch{.when = spec.when.value_or(literal(1)).expression,
                            .grid = terms_of(spec.grid),
                            .block = terms_of(spec.block),
                            .shared_bytes = spec.shared_bytes.expression,
                            .cooperative = spec.cooperative.expression,
                            .programmatic = spec.programmatic.expression,
                            .fills = spec.fills};
    if (spec.blocks_per_sm) launch.blocks_per_sm = spec.blocks_per_sm->expression;
    if (spec.cluster) launch.cluster = terms_of(*spec.cluster);
    for (const ValueSpec& argument : spec.args) launch.args.push_back(value(argument));
    for (const SymbolSpec& symbol : spec.symbols) {
      const auto* source = std::get_if<AddressSpec>(&symbol.value.value);
      launch.symbols.push_back(source != nullptr ? formulas::Symbol{symbol.name, address(*source, symbol.value.place)}
                                                 : formulas::Symbol{symbol.name, value(symbol.value)});
    }
    return launch;
  }

 private:
  [[nodiscard]] formulas::Value value(const ValueSpec& spec) const {
    formulas::Value whole;
    append(spec, whole);
    return whole;
  }

  void append(const ValueSpec& spec, formulas::Value& whole) const {
    const std::size_t alignment = resolver_.alignment_of(spec);
    const auto align = [&] { whole.bytes = (whole.bytes + alignment - 1) / alignment * alignment; };
    align();
    if (const auto* layout = std::get_if<StructSpec>(&spec.value)) {
      for (const ValueSpec& member : layout->fields) append(member, whole);
      if (layout->fields.empty()) ++whole.bytes;
      return align();
    }
    whole.bytes += whole.fields.emplace_back(field(spec, whole.bytes)).bytes();
  }

  [[nodiscard]] formulas::Field field(const ValueSpec& spec, std::uint64_t at) const {
    if (const auto* scalar = std::get_if<ScalarSpec>(&spec.value)) {
      const auto* formula = std::get_if<Formula>(&scalar->value);
      return {at, formula != nullptr ? formulas::Scalar{scalar->type, formula->expression}
                                     : formulas::scalar_of(scalar->type, std::get<Bits>(scalar->value))};
    }
    if (const auto* target = std::get_if<AddressSpec>(&spec.value)) return {at, address(*target, spec.place)};
    const auto& descriptor = std::get<DescriptorSpec>(spec.value);
    const BufferSpec& buffer = resolver_.buffer_named(descriptor.address.buffer, spec.place);
    const formulas::Address start = address(descriptor.address, spec.place);
    const ElementType type = descriptor.type.value_or(buffer.type);
    if (const auto* map = std::get_if<TensorMapSpec>(&descriptor.kind)) {
      return {at, formulas::TensorMap{start, type, terms_of(descriptor.shape), terms_of(map->box),
                                      terms_of(map->strides), map->swizzle.expression, map->interleave.expression,
                                      map->l2_promotion.expression, map->fill}};
    }
    const auto& texture = std::get<TextureSpec>(descriptor.kind);
    const bool is_sampled = descriptor.shape.size() > 1 || texture.sampling.is_sampled();
    const Formula array = texture.array.value_or(literal(is_sampled && buffer.role == Role::kIn ? 1 : 0));
    return {at, formulas::Texture{start, type, terms_of(descriptor.shape), texture.channels.expression,
                                  array.expression, texture.sampling}};
  }

  [[nodiscard]] formulas::Address address(const AddressSpec& spec, const Place& place) const {
    const std::size_t bytes = size_of(resolver_.buffer_named(spec.buffer, place).type);
    return {spec.buffer,
            Term(fmt::format("({}) * {}", expr::plain_text(spec.offset.expression), bytes), expr::Dialect::kPython)};
  }

  const Resolver& resolver_;
};

/// What the compiler is told for the timed launches.
std::vector<std::string> compiler_inputs(const KernelSpec& kernel, const Constants& constants, const Config& config) {
  std::vector<std::string> inputs;
  for (const LaunchSpec& launch : kernel.launches) {
    if (!launch.timed) continue;
    inputs.push_back(Resolver(kernel, constants, config).entry(launch.entry));
    for (const std::string& option : (launch.source ? *launch.source : kernel.source).options) {
      try {
        inputs.push_back(substitute_options({option}, {constants, config}).front());
      } catch (const InputError& error) {
        inputs.emplace_back(error.what());
      }
    }
  }
  return inputs;
}

/// Those that the compiler would not miss.
std::vector<std::string> free_constants(const KernelSpec& kernel, const space::Definition& space) {
  Config any;
  for (const Dimension& dimension : space.dimensions) any[dimension.name] = dimension.values.at(0);
  const std::vector<std::string> with_all = compiler_inputs(kernel, space.constants, any);
  std::vector<std::string> names;
  for (const auto& constant : space.constants) {
    Constants others = space.constants;
    others.erase(constant.first);
    if (compiler_inputs(kernel, others, any) == with_all) names.push_back(constant.first);
  }
  return names;
}

}  // namespace

Json formulas_json(const KernelSpec& kernel, const space::Definition& space) {
  const Config no_config;
  const Resolver resolver(kernel, space.constants, no_config);
  const FormulaKeeper keeper(resolver);
  try {
    formulas::Formulas kept{.free_constants = free_constants(kernel, space)};
    for (const space::Constraint& constraint : space.constraints) kept.constraints.push_back(constraint.expression);
    for (const BufferSpec& buffer : kernel.buffers) kept.run.buffers.push_back(keeper.buffer(buffer));
    for (const LaunchSpec& launch : kernel.launches) {
      if (launch.timed) kept.run.launches.push_back(keeper.launch(launch));
    }
    return formulas::as_json(kept);
  } catch (const InputError& error) {
    log::debug("the plan gets no formulas: {}", error.what());
    return nullptr;
  }
}

}  // namespace ptxtune::spec
