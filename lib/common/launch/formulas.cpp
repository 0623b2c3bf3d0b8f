#include "launch/formulas.hpp"

#include <utility>

namespace ptxtune::formulas {
namespace {

/// Walks a declaration and its fields together.
class Layout {
 public:
  Layout(Value& value, std::uint32_t tensor_map_align) : value_(value), tensor_map_align_(tensor_map_align) {}

  void place(const Declaration& declared) {
    std::size_t first = next_;
    const std::uint64_t alignment = alignment_of(declared, first);
    pad(alignment);
    if (!declared.is_struct) {
      Field& field = value_.fields.at(next_++);
      field.at = value_.bytes;
      value_.bytes += field.bytes();
      return;
    }
    for (const Declaration& member : declared.members) place(member);
    if (declared.members.empty()) ++value_.bytes;  // In C++ an empty struct has one byte.
    pad(alignment);
  }

 private:
  void pad(std::uint64_t alignment) { value_.bytes = (value_.bytes + alignment - 1) / alignment * alignment; }

  /// Moves `index` from its first field to past its last.
  std::uint64_t alignment_of(const Declaration& declared, std::size_t& index) const {
    if (!declared.is_struct) {
      const Field& field = value_.fields.at(index++);
      return std::holds_alternative<TensorMap>(field.content) ? declared.align.value_or(tensor_map_align_)
                                                              : field.bytes();
    }
    std::uint64_t alignment = declared.align.value_or(1);
    for (const Declaration& member : declared.members) alignment = std::max(alignment, alignment_of(member, index));
    return alignment;
  }

  Value& value_;
  std::uint32_t tensor_map_align_;
  std::size_t next_ = 0;
};

}  // namespace

Term Address::offset_in_bytes() const {
  return element_bytes ? offset * Term(static_cast<std::int64_t>(*element_bytes)) : offset;
}

std::uint64_t Field::bytes() const {
  if (const auto* scalar = std::get_if<Scalar>(&content)) return size_of(scalar->type);
  return std::holds_alternative<TensorMap>(content) ? TensorMap::kBytes : sizeof(std::uint64_t);
}

Value Value::of(Content content, Place place) {
  Value value{.fields = {{0, std::move(content)}}, .place = std::move(place)};
  value.bytes = value.fields[0].bytes();
  return value;
}

Value Value::of_struct(const std::vector<Value>& members, std::uint32_t align, Place place) {
  Value whole{.declared = {true, align}, .place = std::move(place)};
  for (const Value& member : members) {
    whole.fields.insert(whole.fields.end(), member.fields.begin(), member.fields.end());
    whole.declared.members.push_back(member.declared);
  }
  return whole;
}

void Value::lay_out(std::uint32_t tensor_map_align) {
  bytes = 0;
  Layout(*this, tensor_map_align).place(declared);
}

Bits bits_of(const Scalar& scalar, const expr::Lookup& lookup) {
  const auto* term = std::get_if<Term>(&scalar.value);
  if (term == nullptr) return std::get<Bits>(scalar.value);
  const DimValue value = is_float(scalar.type) ? term->value(lookup) : DimValue();
  const auto* real = std::get_if<double>(&value);
  return real != nullptr ? to_bits(scalar.type, *real) : to_bits(scalar.type, term->integer(lookup));
}

}  // namespace ptxtune::formulas
