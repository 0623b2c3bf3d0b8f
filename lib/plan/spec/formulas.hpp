#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "expr/expression.hpp"
#include "formats/launch.hpp"
#include "input/json_node.hpp"

/// A kernel's timed run with its expressions kept, so that it can be launched at a problem that was not planned. A plan
/// holds this as `formulas`. Structs are laid out already, and offsets are in bytes.
namespace ptxtune::formulas {

/// Over the constants, the dimensions and `sm_count`.
using Term = expr::Expression;
using Shape = std::array<Term, 3>;

struct Scalar {
  ElementType type = ElementType::kU8;
  Term value{0};
};

struct Address {
  std::string buffer;
  Term offset{0};
};

/// See formats/descriptor.hpp, also for the next.
struct TensorMap {
  Address start;
  ElementType type = ElementType::kU8;
  std::vector<Term> shape;
  std::vector<Term> box;
  std::vector<Term> strides;
  Term swizzle{0};
  Term interleave{0};
  Term l2_promotion{0};
  ptxtune::TensorMap::Fill fill = ptxtune::TensorMap::Fill::kZero;
};

struct Texture {
  Address start;
  ElementType type = ElementType::kU8;
  std::vector<Term> shape;
  Term channels{0};
  Term array{0};
  ptxtune::Texture sampling;  ///< Without what the terms give.
};

struct Field {
  std::uint64_t at = 0;
  std::variant<Scalar, Address, TensorMap, Texture> content;

  [[nodiscard]] std::uint64_t bytes() const;
};

/// Zeros, with these fields written over them.
struct Value {
  std::uint64_t bytes = 0;
  std::vector<Field> fields;

  static Value of(Field field);
};

struct Symbol {
  std::string name;
  std::variant<Value, Address> value;  ///< An Address gives the buffer's contents from there on.
};

struct Launch {
  Term when{1};
  Shape grid{Term(1), Term(1), Term(1)};
  Shape block{Term(1), Term(1), Term(1)};
  std::optional<Term> blocks_per_sm;
  Term shared_bytes{0};
  Term cooperative{0};
  Term programmatic{0};
  std::optional<Shape> cluster;
  std::vector<Value> args;
  std::vector<Symbol> symbols;
  std::vector<Fill> fills;
};

struct Buffer {
  std::string name;
  ElementType type = ElementType::kU8;
  Role role = Role::kScratch;
  Term len{0};
  std::optional<Value> contents;  ///< A struct or a descriptor that it starts with; zeros follow.
};

struct Run {
  std::vector<Buffer> buffers;
  std::vector<Launch> launches;
};

struct Formulas {
  /// The constants that may take any value. The others, such as template arguments, are part of the code.
  std::vector<std::string> free_constants;
  std::vector<Term> constraints;
  Run run;
};

/// The scalar with these bits. Its type is another of the same size where no literal spells the value.
Scalar scalar_of(ElementType type, Bits bits);
/// The bits of a scalar whose term reads only what `lookup` gives. Throws InputError.
Bits bits_of(const Scalar& scalar, const expr::Lookup& lookup);

/// Arguments, symbols and the buffers' contents.
void for_each_value(Run& run, const std::function<void(Value&)>& visit);
void for_each_value(Launch& launch, const std::function<void(Value&)>& visit);
void for_each_term(Run& run, const std::function<void(Term&)>& visit);
void for_each_term(Value& value, const std::function<void(Term&)>& visit);

/// A number where the term is a constant integer, else its plain text.
Json as_json(const Term& term);
Json as_json(const Buffer& buffer);
Json as_json(const Launch& launch);
Json as_json(const Formulas& formulas);
/// Throws InputError with the place.
Formulas read_formulas(const JsonNode& node);

}  // namespace ptxtune::formulas
