#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "launch/launch.hpp"
#include "launch/term.hpp"

/// Launches and buffers whose numbers are terms. A spec is read into these, launch/evaluator.hpp makes each candidate
/// from them, and a plan keeps them as `formulas`, so that a kernel can be launched at a problem that was not planned.
namespace ptxtune::formulas {

struct Scalar {
  ElementType type = ElementType::kU8;
  std::variant<Bits, Term> value;
};

struct Address {
  std::string buffer;
  Term offset;
  std::optional<std::uint64_t> element_bytes;  ///< With this, the offset counts elements, and not bytes.
  Place place;                                 ///< Of the value that it is, or is the start of.

  [[nodiscard]] Term offset_in_bytes() const;
};

struct TensorMap : BasicTensorMap<Term> {
  Address start;
  ElementType type = ElementType::kU8;
};

struct Texture : BasicTexture<Term, Term> {
  Address start;
  ElementType type = ElementType::kU8;
};

using Content = std::variant<Scalar, Address, TensorMap, Texture>;

struct Field {
  std::uint64_t at = 0;
  Content content;

  [[nodiscard]] std::uint64_t bytes() const;
};

/// How a value's fields nest: it is either the next field, or a C struct. An array is a struct of equal members.
struct Declaration {
  bool is_struct = false;
  std::optional<std::uint32_t> align;  ///< As `alignas`; for a tensor map, in place of its own.
  std::vector<Declaration> members;
};

/// An argument, a variable's value or a buffer's contents: zeros, with these fields written over them.
struct Value {
  std::uint64_t bytes = 0;
  std::vector<Field> fields;
  Declaration declared;
  Place place;

  static Value of(Content content, Place place = {});
  /// It has no size and no offsets until it is laid out.
  static Value of_struct(const std::vector<Value>& members, std::uint32_t align, Place place);
  /// As a C compiler does whose cuda.h aligns a CUtensorMap so.
  void lay_out(std::uint32_t tensor_map_align);

  /// Null unless the value is one of these, outside any struct.
  template <typename Kind>
  [[nodiscard]] const Kind* bare() const {
    return declared.is_struct ? nullptr : std::get_if<Kind>(&fields.at(0).content);
  }
};

using Symbol = BasicSymbol<Value>;

struct Terms {
  using Count = Term;
  using CountOrNone = std::optional<Term>;
  using Flag = Term;
  using Value = formulas::Value;
  using GridFormulas = std::monostate;  ///< The grid's own terms may read `sm_count`.
};

struct Launch : BasicLaunch<Terms> {
  Term when{1};  ///< The launch is left out where this is 0.
};
using Axes = Launch::Axes;

struct Buffer {
  std::string name;
  ElementType type = ElementType::kU8;
  Role role = Role::kScratch;
  Term len;
  std::optional<Value> contents;  ///< A struct or a descriptor that it starts with; zeros follow.
  Init init;                      ///< In place of `contents`. A plan's `formulas` lack it.
  Place place;
  /// Where the `init` of an input follows the constants: its value, or its low and high bounds.
  std::vector<Term> init_terms;
};

struct Run {
  std::vector<Buffer> buffers;
  std::vector<Launch> launches;
};

struct NamedTerm {
  std::string name;
  Term value;
};

/// What a plan keeps.
struct Formulas {
  /// The integers that may take other values. The rest, such as template arguments, are part of the code.
  std::vector<std::string> free_constants;
  /// The constants that follow from others. Every term has their expressions in place of their names.
  std::vector<NamedTerm> derived;
  std::vector<Term> constraints;
  Run run;
  std::vector<Launch> reference;  ///< Of a reference kernel, where its code suits any value of the free constants.
  std::vector<NamedTerm> counts;  ///< By buffer: how many elements are compared.
};

/// The bits of a scalar whose term reads only what `lookup` gives. Throws InputError.
Bits bits_of(const Scalar& scalar, const expr::Lookup& lookup);

/// Calls `visit` on each `Wanted`, such as each Term, in any of the above or in a list of them.
template <typename Wanted, typename Part, typename Visit>
void for_each(Part& part, const Visit& visit) {
  using Plain = std::remove_const_t<Part>;
  const auto descend = [&](auto&... inner) { (formulas::for_each<Wanted>(inner, visit), ...); };
  if constexpr (std::is_same_v<Plain, Wanted>) {
    visit(part);
  } else if constexpr (requires { Plain::fields(); }) {
    if constexpr (std::is_base_of_v<Launch, Plain>) {
      descend(part.when);
    } else {
      descend(part.start);
    }
    for_each_field([&](const FieldKey& /*key*/, auto& field) { descend(field); }, part);
  } else if constexpr (std::is_same_v<Plain, Scalar> || std::is_same_v<Plain, Symbol> ||
                       std::is_same_v<Plain, NamedTerm>) {
    descend(part.value);
  } else if constexpr (std::is_same_v<Plain, Address>) {
    descend(part.offset);
  } else if constexpr (std::is_same_v<Plain, Field>) {
    descend(part.content);
  } else if constexpr (std::is_same_v<Plain, Value>) {
    descend(part.fields);
  } else if constexpr (std::is_base_of_v<Buffer, Plain>) {
    descend(part.len, part.contents, part.init_terms);
  } else if constexpr (std::is_same_v<Plain, Run>) {
    descend(part.buffers, part.launches);
  } else if constexpr (std::is_same_v<Plain, Formulas>) {
    descend(part.derived, part.constraints, part.run, part.reference, part.counts);
  } else if constexpr (requires { part.valueless_by_exception(); }) {
    std::visit(descend, part);
  } else if constexpr (requires { part.has_value(); }) {
    if (part) descend(*part);
  } else if constexpr (std::ranges::range<Plain>) {
    for (auto& item : part) descend(item);
  }
}

/// Whether it depends on the configuration, which is so when a term in it reads a name that is not a constant.
template <typename Part>
bool varies(const Part& part, const Constants& constants) {
  bool found = false;
  for_each<Term>(part, [&](const Term& term) {
    found = found || std::ranges::any_of(term.names(), [&](const auto& name) { return !constants.contains(name); });
  });
  return found;
}

}  // namespace ptxtune::formulas
