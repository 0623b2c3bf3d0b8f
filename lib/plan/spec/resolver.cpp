#include "spec/resolver.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "spec/substitution.hpp"

namespace ptxtune::spec {
namespace {

constexpr std::size_t kAddressBytes = 8;

std::vector<Formula> formulas_of(const DescriptorSpec& descriptor) {
  std::vector<Formula> all = descriptor.shape;
  all.push_back(descriptor.address.offset);
  if (const auto* texture = std::get_if<TextureSpec>(&descriptor.kind)) {
    all.insert(all.end(), {texture->channels, texture->array.value_or(Formula{})});
    return all;
  }
  const auto& map = std::get<TensorMapSpec>(descriptor.kind);
  all.insert(all.end(), map.box.begin(), map.box.end());
  all.insert(all.end(), map.strides.begin(), map.strides.end());
  all.insert(all.end(), {map.swizzle, map.interleave, map.l2_promotion});
  return all;
}

void pad(std::string& bytes, std::size_t alignment) {
  bytes.resize((bytes.size() + alignment - 1) / alignment * alignment);
}

}  // namespace

bool varies(const Formula& formula, const Constants& constants) {
  return std::ranges::any_of(formula.expression.names(), [&](const auto& name) { return !constants.contains(name); });
}

bool varies(const ValueSpec& value, const Constants& constants) {
  if (const auto* address = std::get_if<AddressSpec>(&value.value)) return varies(address->offset, constants);
  if (const auto* layout = std::get_if<StructSpec>(&value.value)) {
    return std::ranges::any_of(layout->fields, [&](const ValueSpec& field) { return varies(field, constants); });
  }
  if (const auto* descriptor = std::get_if<DescriptorSpec>(&value.value)) {
    return std::ranges::any_of(formulas_of(*descriptor), [&](const Formula& one) { return varies(one, constants); });
  }
  const auto* formula = std::get_if<Formula>(&std::get<ScalarSpec>(value.value).value);
  return formula != nullptr && varies(*formula, constants);
}

void Resolver::fail(const Formula& formula, std::string_view message) const {
  if (!varies(formula, constants_)) formula.place.fail("{}", message);
  formula.place.fail("with {}: {}", config_text(config_), message);
}

std::int64_t Resolver::integer(const Formula& formula) const {
  try {
    return formula.expression.integer(constants_, config_);
  } catch (const InputError& error) {
    fail(formula, error.what());
  }
}

std::uint64_t Resolver::amount(const Formula& formula, std::string_view what) const {
  const std::int64_t value = integer(formula);
  if (value < 0) fail(formula, fmt::format("'{}' is {}, and may not be negative", what, value));
  return static_cast<std::uint64_t>(value);
}

std::vector<std::uint64_t> Resolver::amounts(const std::vector<Formula>& formulas, std::string_view what) const {
  std::vector<std::uint64_t> values;
  values.reserve(formulas.size());
  for (const Formula& formula : formulas) values.push_back(amount(formula, what));
  return values;
}

bool Resolver::needs_device(const Formula& formula) const {
  return std::ranges::count(formula.expression.names(), kSmCount) > 0 && !Values{constants_, config_}(kSmCount);
}

std::string Resolver::for_runner(const Formula& formula) const {
  return substitute_expression(formula.expression, {constants_, config_});
}

std::string Resolver::entry(const std::string& name) const {
  const Constants no_constants;
  const std::size_t arguments = std::min(name.find('<'), name.size());
  return substitute_cpp(name.substr(0, arguments), {no_constants, config_}) +
         substitute_cpp(name.substr(arguments), {constants_, config_});
}

Arg Resolver::scalar(const ScalarSpec& spec) const {
  const auto* formula = std::get_if<Formula>(&spec.value);
  if (formula == nullptr) return ScalarArg{spec.type, std::get<Bits>(spec.value)};
  if (needs_device(*formula)) return SizeArg{spec.type, for_runner(*formula)};
  try {
    const DimValue value = formula->is_real ? formula->expression.value(Values{constants_, config_}) : DimValue();
    if (const auto* real = std::get_if<double>(&value)) return ScalarArg{spec.type, to_bits(spec.type, *real)};
    return ScalarArg{spec.type, to_bits(spec.type, formula->expression.integer(constants_, config_))};
  } catch (const InputError& error) {
    fail(*formula, error.what());
  }
}

const BufferSpec& Resolver::buffer_named(const std::string& name, const Place& place) const {
  const auto buffer = std::ranges::find(kernel_.buffers, name, &BufferSpec::name);
  if (buffer == kernel_.buffers.end()) place.fail("there is no buffer '{}'", name);
  return *buffer;
}

BufferArg Resolver::address(const AddressSpec& spec, const Place& place) const {
  const BufferSpec& buffer = buffer_named(spec.buffer, place);
  const std::uint64_t offset = amount(spec.offset, "offset");
  if (offset > 0 && buffer.len && !needs_device(*buffer.len) && offset > amount(*buffer.len, "len")) {
    fail(spec.offset, fmt::format("the offset {} is past the end of '{}'", offset, spec.buffer));
  }
  return {spec.buffer, offset * size_of(buffer.type)};
}

Patch Resolver::descriptor(const DescriptorSpec& spec, const Place& place) const {
  const BufferSpec& buffer = buffer_named(spec.address.buffer, place);
  const std::uint64_t offset = address(spec.address, place).offset;
  Patch patch{
      .buffer = buffer.name, .value = static_cast<std::int64_t>(offset), .type = spec.type.value_or(buffer.type)};
  if (const auto* map = std::get_if<TensorMapSpec>(&spec.kind)) {
    patch.descriptor = TensorMap{amounts(spec.shape, "shape"),
                                 amounts(map->box, "box"),
                                 amounts(map->strides, "strides"),
                                 amount(map->swizzle, "swizzle"),
                                 amount(map->interleave, "interleave"),
                                 amount(map->l2_promotion, "l2_promotion"),
                                 map->fill};
  } else {
    const auto& given = std::get<TextureSpec>(spec.kind);
    Texture& texture = patch.descriptor.emplace<Texture>(given.sampling);
    texture.shape = amounts(spec.shape, "shape");
    texture.channels = amount(given.channels, "channels");
    texture.array = given.array ? integer(*given.array) != 0 : texture.is_sampled() && buffer.role == Role::kIn;
    if (texture.array && buffer.role != Role::kIn)
      place.fail("a texture's array is filled before the run, so '{}' must be an `in` buffer", buffer.name);
  }
  const bool knows_len =
      buffer.len && !needs_device(*buffer.len) && !(config_.empty() && varies(*buffer.len, constants_));
  const std::uint64_t bytes = knows_len ? amount(*buffer.len, "len") * size_of(buffer.type) : UINT64_MAX;
  const auto problem = descriptor_problem(patch.descriptor, patch.type, offset, bytes);
  // What is wrong whatever the configuration is the spec's fault.
  if (problem && !varies(ValueSpec{spec}, constants_) && !(knows_len && varies(*buffer.len, constants_)))
    place.fail("{}", *problem);
  if (problem && !unfit_descriptor_) unfit_descriptor_ = fmt::format("'{}': {}", buffer.name, *problem);
  return patch;
}

std::size_t Resolver::alignment_of(const ValueSpec& value) const {
  if (const auto* scalar = std::get_if<ScalarSpec>(&value.value)) return size_of(scalar->type);
  if (const auto* descriptor = std::get_if<DescriptorSpec>(&value.value)) {
    if (const auto* map = std::get_if<TensorMapSpec>(&descriptor->kind))
      return map->align.value_or(kernel_.tensor_map_align);
  }
  const auto* layout = std::get_if<StructSpec>(&value.value);
  if (layout == nullptr) return kAddressBytes;
  std::size_t alignment = layout->align;
  for (const ValueSpec& field : layout->fields) alignment = std::max(alignment, alignment_of(field));
  return alignment;
}

void Resolver::append(const ValueSpec& value, Record& record) const {
  const std::size_t alignment = alignment_of(value);
  pad(record.bytes, alignment);
  const auto leave_to_runner = [&](Patch patch) {
    patch.offset = record.bytes.size();
    record.bytes.append(patch.size(), '\0');
    record.patches.push_back(std::move(patch));
  };
  if (const auto* spec = std::get_if<ScalarSpec>(&value.value)) {
    const Arg number = scalar(*spec);
    if (const auto* size = std::get_if<SizeArg>(&number))
      return leave_to_runner({.value = size->value, .type = size->type});
    record.bytes += bytes_of(std::array{std::get<ScalarArg>(number).value}).substr(0, size_of(spec->type));
  } else if (const auto* layout = std::get_if<StructSpec>(&value.value)) {
    for (const ValueSpec& field : layout->fields) append(field, record);
    if (layout->fields.empty()) record.bytes += '\0';  // In C++ an empty struct has one byte.
    pad(record.bytes, alignment);
  } else if (const auto* described = std::get_if<DescriptorSpec>(&value.value)) {
    leave_to_runner(descriptor(*described, value.place));
  } else {
    const BufferArg target = address(std::get<AddressSpec>(value.value), value.place);
    leave_to_runner({.buffer = target.buffer, .value = static_cast<std::int64_t>(target.offset)});
  }
}

Record Resolver::record(const ValueSpec& value) const {
  Record record;
  append(value, record);
  return record;
}

Arg Resolver::argument(const ValueSpec& value) const {
  if (const auto* spec = std::get_if<ScalarSpec>(&value.value)) return scalar(*spec);
  if (const auto* spec = std::get_if<AddressSpec>(&value.value)) return address(*spec, value.place);
  return record(value);
}

}  // namespace ptxtune::spec
