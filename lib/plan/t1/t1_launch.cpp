#include <algorithm>
#include <array>

#include "formats/foreign_values.hpp"
#include "t1/t1_sections.hpp"

namespace ptxtune::t1 {
namespace {

struct Axis {
  std::size_t index;
  std::string_view upper;
  std::string_view lower;
};
constexpr std::array<Axis, 3> kAxes{{{0, "X", "x"}, {1, "Y", "y"}, {2, "Z", "z"}}};

/// The axis of `LocalSize` or `GlobalSize`, which is 1 where it is missing.
formulas::Term size_along(const JsonNode& sizes, const Axis& axis, const space::Definition& space) {
  const std::optional<JsonNode> size = axis.index == 0 ? sizes.at(axis.upper) : sizes.find(axis.upper);
  return size ? formula_of(expression_text(*size), *size, space) : formulas::Term(1, place_of(sizes));
}

formulas::Term blocks_to_cover(const formulas::Term& extent, const std::string& divisor, const JsonNode& blamed,
                               const space::Definition& space) {
  return formula_of(fmt::format("ceil_div({}, {})", extent.text(), divisor), blamed, space);
}

void read_ktt_shape(const JsonNode& section, const space::Definition& space, spec::LaunchSpec& launch) {
  constexpr std::array<std::string_view, 3> kSizeTypes{"CUDA", "OpenCL", "Vulkan"};
  const std::optional<JsonNode> type = section.find("GlobalSizeType");
  const bool counts_threads = type && kSizeTypes.at(type->one_of(kSizeTypes)) == "OpenCL";
  const JsonNode global = section.at("GlobalSize");
  for (const Axis& axis : kAxes) {
    const formulas::Term& block = launch.block[axis.index] = size_along(section.at("LocalSize"), axis, space);
    const formulas::Term extent = size_along(global, axis, space);
    launch.grid[axis.index] = counts_threads ? blocks_to_cover(extent, block.text(), global, space) : extent;
  }
}

formulas::Term kernel_tuner_block(const JsonNode& section, const Axis& axis, const space::Definition& space) {
  const std::string name = fmt::format("block_size_{}", axis.lower);
  if (std::ranges::find(space.dimensions, name, &Dimension::name) != space.dimensions.end())
    return formula_of(name, section, space);
  if (const std::optional<JsonNode> local = section.find("LocalSize")) return size_along(*local, axis, space);
  constexpr std::int64_t kDefaultThreads = 256;
  return formulas::Term(axis.index == 0 ? kDefaultThreads : 1, place_of(section));
}

std::string grid_divisor(const JsonNode& section, const Axis& axis, const formulas::Term& block,
                         const space::Definition& space) {
  const std::string key = fmt::format("GridDiv{}", axis.upper);
  const std::optional<JsonNode> factors = section.find(key);
  if (!factors || factors->elements().empty()) return block.text();
  std::string product = "1";
  for (const JsonNode& factor : elements_of(factors))
    product += fmt::format(" * int({})", formula_of(expression_text(factor), factor, space).text());
  return product;
}

/// Kernel Tuner gives every kernel these macros beside its parameters.
std::string kernel_tuner_macros(const spec::LaunchSpec& launch) {
  const auto macro = [](const std::string& name, const std::string& value) {
    return fmt::format("#ifndef {0}\n#define {0} {1}\n#endif\n", name, value);
  };
  std::string text = macro("kernel_tuner", "1");
  for (const Axis& axis : kAxes) {
    const formulas::Term& block = launch.block[axis.index];
    text += macro(fmt::format("block_size_{}", axis.lower),
                  block.names().empty() ? std::to_string(block.place.blame([&] { return block.integer(Constants{}); }))
                                        : fmt::format("((int)blockDim.{})", axis.lower));
    text += macro(fmt::format("grid_size_{}", axis.lower), fmt::format("((int)gridDim.{})", axis.lower));
  }
  return text;
}

/// They must not outlive `problem`.
std::vector<JsonNode> problem_axes(const std::optional<JsonNode>& problem) {
  return problem && !problem->json().is_array() ? std::vector{*problem} : elements_of(problem);
}

void read_kernel_tuner_shape(const JsonNode& section, const JsonNode& problem, const space::Definition& space,
                             spec::LaunchSpec& launch) {
  const std::optional<JsonNode> list = problem;
  const std::vector<JsonNode> sizes = problem_axes(list);
  if (sizes.empty() || sizes.size() > kAxes.size()) problem.expected("one to three sizes");
  for (const Axis& axis : kAxes) {
    const formulas::Term& block = launch.block[axis.index] = kernel_tuner_block(section, axis, space);
    if (axis.index >= sizes.size()) continue;
    const JsonNode& size = sizes[axis.index];
    launch.grid[axis.index] = blocks_to_cover(formula_of(expression_text(size), size, space),
                                              grid_divisor(section, axis, block, space), size, space);
  }
}

}  // namespace

Constants read_problem_size(const JsonNode& section, const space::Definition& space) {
  const std::optional<JsonNode> problem = section.find("ProblemSize");
  const std::vector<JsonNode> sizes = problem_axes(problem);
  Constants constants;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const formulas::Term size = formula_of(expression_text(sizes[axis]), sizes[axis], space);
    if (!size.names().empty()) continue;
    constants[problem_size_name(axis, sizes.size())] = size.place.blame([&] { return size.integer(Constants{}); });
  }
  return constants;
}

void read_launch_shape(const JsonNode& section, const space::Definition& space, spec::KernelSpec& kernel) {
  spec::LaunchSpec& launch = kernel.launches.front();
  // Where a file has both, its GlobalSize is the one that was never run.
  if (const std::optional<JsonNode> problem = section.find("ProblemSize")) {
    read_kernel_tuner_shape(section, *problem, space, launch);
    kernel.source.preamble = kernel_tuner_macros(launch);
  } else {
    read_ktt_shape(section, space, launch);
  }
  if (const std::optional<JsonNode> shared = section.find("SharedMemory"))
    launch.shared_bytes = formula_of(expression_text(*shared), *shared, space);
}

}  // namespace ptxtune::t1
