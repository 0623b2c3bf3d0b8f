#include "spec/formulas.hpp"

#include <algorithm>
#include <cmath>

namespace ptxtune::formulas {

std::uint64_t Field::bytes() const {
  if (const auto* scalar = std::get_if<Scalar>(&content)) return size_of(scalar->type);
  return std::holds_alternative<TensorMap>(content) ? ptxtune::TensorMap::kBytes : sizeof(std::uint64_t);
}

Value Value::of(Field field) { return {field.bytes(), {std::move(field)}}; }

Scalar scalar_of(ElementType type, Bits bits) {
  using enum ElementType;
  if (is_float(type) && std::isfinite(to_double(type, bits)))
    return {type, Term(to_string(to_double(type, bits)), expr::Dialect::kPython)};
  if (is_float(type) || (type == kU64 && bits > INT64_MAX)) {
    const std::size_t bytes = size_of(type);
    type = bytes == 1 ? kU8 : bytes == 2 ? kU16 : bytes == 4 ? kU32 : kI64;
  }
  return {type, Term(to_int64(type, bits))};
}

Bits bits_of(const Scalar& scalar, const expr::Lookup& lookup) {
  const DimValue value = scalar.value.value(lookup);
  const auto* real = std::get_if<double>(&value);
  return real != nullptr ? to_bits(scalar.type, *real) : to_bits(scalar.type, scalar.value.integer(lookup));
}

void for_each_value(Launch& launch, const std::function<void(Value&)>& visit) {
  std::ranges::for_each(launch.args, visit);
  for (Symbol& symbol : launch.symbols) {
    if (auto* value = std::get_if<Value>(&symbol.value)) visit(*value);
  }
}

void for_each_value(Run& run, const std::function<void(Value&)>& visit) {
  for (Buffer& buffer : run.buffers) {
    if (buffer.contents) visit(*buffer.contents);
  }
  for (Launch& launch : run.launches) for_each_value(launch, visit);
}

void for_each_term(Value& value, const std::function<void(Term&)>& visit) {
  for (Field& field : value.fields) {
    if (auto* scalar = std::get_if<Scalar>(&field.content)) visit(scalar->value);
    if (auto* address = std::get_if<Address>(&field.content)) visit(address->offset);
    if (auto* map = std::get_if<TensorMap>(&field.content)) {
      for (Term* term : {&map->start.offset, &map->swizzle, &map->interleave, &map->l2_promotion}) visit(*term);
      for (auto* terms : {&map->shape, &map->box, &map->strides}) std::ranges::for_each(*terms, visit);
    }
    if (auto* texture = std::get_if<Texture>(&field.content)) {
      for (Term* term : {&texture->start.offset, &texture->channels, &texture->array}) visit(*term);
      std::ranges::for_each(texture->shape, visit);
    }
  }
}

void for_each_term(Run& run, const std::function<void(Term&)>& visit) {
  for_each_value(run, [&](Value& value) { for_each_term(value, visit); });
  for (Buffer& buffer : run.buffers) visit(buffer.len);
  for (Launch& launch : run.launches) {
    for (Term* term : {&launch.when, &launch.shared_bytes, &launch.cooperative, &launch.programmatic}) visit(*term);
    for (Shape* shape : {&launch.grid, &launch.block}) std::ranges::for_each(*shape, visit);
    if (launch.cluster) std::ranges::for_each(*launch.cluster, visit);
    if (launch.blocks_per_sm) visit(*launch.blocks_per_sm);
    for (Symbol& symbol : launch.symbols) {
      if (auto* source = std::get_if<Address>(&symbol.value)) visit(source->offset);
    }
  }
}

}  // namespace ptxtune::formulas
