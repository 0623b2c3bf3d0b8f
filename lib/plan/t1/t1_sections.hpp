#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/lists.hpp"
#include "input/json_node.hpp"
#include "spec/spec.hpp"

/// The readers of a T1 file's sections, and what they share.
namespace ptxtune::t1 {

spec::Place place_of(const JsonNode& node);
/// The elements of a list that may be absent. They must not outlive `list`.
std::vector<JsonNode> elements_of(const std::optional<JsonNode>& list);
/// A Python expression, or a number in place of one.
std::string expression_text(const JsonNode& node);
/// `text` as an expression over the parameters, blaming `node`.
formulas::Term formula_of(const std::string& text, const JsonNode& node, const space::Definition& space);
/// Looks beside the T1 file, in the folder above it, and in the working directory.
std::filesystem::path find_file(const JsonNode& name, const std::filesystem::path& t1_file);

/// Fills in the space, and the start where the defaults make a legal one.
void read_space(const JsonNode& section, spec::Spec& spec);
/// The grid, the block and the macros that go with them.
void read_launch_shape(const JsonNode& section, const space::Definition& space, spec::KernelSpec& kernel);
/// The axes of `ProblemSize` that depend on no parameter.
Constants read_problem_size(const JsonNode& section, const space::Definition& space);
/// Buffers, the launch's arguments and symbols, and the checks.
void read_arguments(const JsonNode& section, const spec::Spec& spec, spec::KernelSpec& kernel);

/// What an argument's `Type` means: `float4` is four f32, and `custom` is `TypeSize` bytes.
struct ArgumentType {
  ElementType element = ElementType::kF32;
  std::size_t width = 1;
};
ArgumentType argument_type(const JsonNode& argument);
Bits fill_value(const JsonNode& argument, ElementType type);

/// What `FillType` says about `len` elements. Exactly one of the two is set.
struct Contents {
  Init init;
  std::optional<spec::DataSpec> data;
};
Contents read_contents(const JsonNode& argument, const std::string& name, ArgumentType type, std::uint64_t len,
                       const std::filesystem::path& t1_file);
/// The same as bytes or a file, which is what a check compares with.
spec::DataSpec as_data(Contents contents, ElementType type, std::uint64_t len, const JsonNode& argument);

}  // namespace ptxtune::t1
