#include "launch/evaluator.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "base/error.hpp"

namespace ptxtune::formulas {

/// Sets a field from its symbolic form. The pair of types says what the field is.
struct Evaluator::FieldEvaluator {
  Evaluator& evaluator;
  ptxtune::Launch* launch = nullptr;

  template <typename Same>
  void operator()(const FieldKey& /*key*/, const Same& from, Same& to) const {
    to = from;
  }
  void operator()(const FieldKey& /*key*/, const Term& from, bool& to) const { to = evaluator.integer(from) != 0; }
  void operator()(const FieldKey& key, const Term& from, std::uint64_t& to) const {
    to = evaluator.amount(from, key.name);
  }
  void operator()(const FieldKey& key, const Term& from, std::uint32_t& to) const {
    to = evaluator.count(from, 0, key.name);
  }
  void operator()(const FieldKey& key, const std::optional<Term>& from, std::uint32_t& to) const {
    if (from) to = evaluator.count(*from, 1, key.name);
  }
  void operator()(const FieldKey& key, const Axes& from, Dim3& to) const {
    constexpr std::array<std::string_view, 3> kAxes{" x", " y", " z"};
    for (std::size_t axis = 0; axis < kAxes.size(); ++axis) {
      if (&to == &launch->grid && evaluator.needs_device(from[axis])) {
        launch->grid_formulas[axis] = text_with(from[axis], evaluator.values_);
      } else {
        to[axis] = evaluator.count(from[axis], 1, key.name, kAxes[axis]);
      }
    }
  }
  void operator()(const FieldKey& key, const std::optional<Axes>& from, std::optional<Dim3>& to) const {
    if (from) (*this)(key, *from, to.emplace());
  }
  void operator()(const FieldKey& /*key*/, const Value& from, Arg& to) const { to = evaluator.argument(from); }
  void operator()(const FieldKey& /*key*/, const Symbol& from, ptxtune::Symbol& to) const {
    to = {from.name, evaluator.argument(from.value)};
  }
  template <typename From, typename To>
  requires(!std::is_same_v<From, To>) void operator()(const FieldKey& key, const std::vector<From>& from,
                                                      std::vector<To>& to) const {
    to.resize(from.size());
    for (std::size_t at = 0; at < from.size(); ++at) (*this)(key, from[at], to[at]);
  }
};

void Evaluator::fail(const Term& term, std::string_view message) const {
  if (!varies(term, values_.constants)) term.place.fail("{}", message);
  term.place.fail("with {}: {}", config_text(values_.config), message);
}

std::int64_t Evaluator::integer(const Term& term) const {
  try {
    return term.integer(values_.constants, values_.config);
  } catch (const InputError& error) {
    fail(term, error.what());
  }
}

std::uint64_t Evaluator::amount(const Term& term, std::string_view what) const {
  const std::int64_t value = integer(term);
  if (value < 0) fail(term, fmt::format("'{}' is {}, and may not be negative", what, value));
  return static_cast<std::uint64_t>(value);
}

std::uint32_t Evaluator::count(const Term& term, std::int64_t least, std::string_view what, std::string_view axis) {
  const std::int64_t value = integer(term);
  if (value >= least && value <= UINT32_MAX) return static_cast<std::uint32_t>(value);
  const std::string limit = value < least ? fmt::format("least is {}", least) : "most that a launch holds is 2^32 - 1";
  if (!unfit_number_) unfit_number_ = fmt::format("{}{} is {}; the {}", what, axis, value, limit);
  return 1;
}

bool Evaluator::needs_device(const Term& term) const {
  return std::ranges::count(term.names(), kSmCount) > 0 && !values_(kSmCount);
}

Arg Evaluator::scalar(const Scalar& symbolic) const {
  const auto* term = std::get_if<Term>(&symbolic.value);
  if (term != nullptr && needs_device(*term)) return SizeArg{symbolic.type, text_with(*term, values_)};
  try {
    return ScalarArg{symbolic.type, bits_of(symbolic, values_)};
  } catch (const InputError& error) {
    fail(std::get<Term>(symbolic.value), error.what());
  }
}

const Buffer& Evaluator::buffer_at(const Address& address) const {
  const Buffer* buffer = find_buffer_(address.buffer);
  if (buffer == nullptr) address.place.fail("there is no buffer '{}'", address.buffer);
  return *buffer;
}

BufferArg Evaluator::address(const Address& symbolic) const {
  const Buffer& buffer = buffer_at(symbolic);
  const std::uint64_t offset = amount(symbolic.offset, "offset");
  const std::uint64_t unit = symbolic.element_bytes.value_or(1);
  if (offset > 0 && !needs_device(buffer.len) && offset > amount(buffer.len, "len") * (size_of(buffer.type) / unit))
    fail(symbolic.offset, fmt::format("the offset {} is past the end of '{}'", offset, buffer.name));
  return {buffer.name, offset * unit};
}

template <typename Concrete, typename Symbolic>
Patch Evaluator::descriptor(const Symbolic& symbolic) {
  const Buffer& buffer = buffer_at(symbolic.start);
  const Place& place = symbolic.start.place;
  const std::uint64_t offset = address(symbolic.start).offset;
  Patch patch{.buffer = buffer.name, .value = static_cast<std::int64_t>(offset), .type = symbolic.type};
  for_each_field(FieldEvaluator{*this}, symbolic, patch.descriptor.emplace<Concrete>());
  const auto* texture = std::get_if<ptxtune::Texture>(&patch.descriptor);
  if (texture != nullptr && texture->array && buffer.role != Role::kIn)
    place.fail("a texture's array is filled before the run, so '{}' must be an `in` buffer", buffer.name);

  const bool len_varies = varies(buffer.len, values_.constants);
  const bool knows_len = !needs_device(buffer.len) && !(values_.config.empty() && len_varies);
  const std::uint64_t bytes = knows_len ? amount(buffer.len, "len") * size_of(buffer.type) : UINT64_MAX;
  const auto problem = descriptor_problem(patch.descriptor, patch.type, offset, bytes);
  // What is wrong whatever the configuration is the spec's fault.
  if (problem && !varies(symbolic, values_.constants) && !(knows_len && len_varies)) place.fail("{}", *problem);
  if (problem && !unfit_descriptor_) unfit_descriptor_ = fmt::format("'{}': {}", buffer.name, *problem);
  return patch;
}

Record Evaluator::record(const Value& value) {
  Record record{std::string(value.bytes, '\0')};
  for (const Field& field : value.fields) {
    const auto leave_to_runner = [&](Patch patch) { record.patches.emplace_back(std::move(patch)).offset = field.at; };
    if (const auto* symbolic = std::get_if<Scalar>(&field.content)) {
      const Arg number = scalar(*symbolic);
      if (const auto* size = std::get_if<SizeArg>(&number)) leave_to_runner({.value = size->value, .type = size->type});
      if (const auto* known = std::get_if<ScalarArg>(&number))
        std::memcpy(&record.bytes[field.at], &known->value, field.bytes());
    } else if (const auto* map = std::get_if<TensorMap>(&field.content)) {
      leave_to_runner(descriptor<ptxtune::TensorMap>(*map));
    } else if (const auto* texture = std::get_if<Texture>(&field.content)) {
      leave_to_runner(descriptor<ptxtune::Texture>(*texture));
    } else {
      const BufferArg target = address(std::get<Address>(field.content));
      leave_to_runner({.buffer = target.buffer, .value = static_cast<std::int64_t>(target.offset)});
    }
  }
  return record;
}

Arg Evaluator::argument(const Value& value) {
  if (const auto* number = value.bare<Scalar>()) return scalar(*number);
  if (const auto* target = value.bare<Address>()) return address(*target);
  return record(value);
}

ptxtune::Launch Evaluator::launch(const Launch& symbolic) {
  ptxtune::Launch made{
      .label = symbolic.label, .entry = symbolic.entry, .timed = symbolic.timed, .weight = symbolic.weight};
  for_each_field(FieldEvaluator{*this, &made}, symbolic, made);
  return made;
}

ptxtune::Buffer Evaluator::buffer(const Buffer& symbolic) {
  ptxtune::Buffer made{.name = symbolic.name, .type = symbolic.type, .role = symbolic.role, .init = symbolic.init};
  if (needs_device(symbolic.len) && !symbolic.contents) {
    made.len = text_with(symbolic.len, values_);
    return made;
  }
  const std::uint64_t len = amount(symbolic.len, "len");
  if (len > INT64_MAX / size_of(made.type))
    symbolic.place.fail("'{}' has {} elements, more than 2^63 bytes", made.name, len);
  made.len = static_cast<std::int64_t>(len);
  if (!symbolic.contents) return made;
  made.init = record(*symbolic.contents);
  if (const std::uint64_t bytes = len * size_of(made.type); symbolic.contents->bytes > bytes)
    symbolic.contents->place.fail("the struct has {} bytes, but '{}' holds {}", symbolic.contents->bytes, made.name,
                                  bytes);
  return made;
}

}  // namespace ptxtune::formulas
