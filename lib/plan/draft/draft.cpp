#include "draft/draft.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "draft/arguments.hpp"
#include "draft/reading.hpp"
#include "expr/evaluate.hpp"
#include "expr/expression.hpp"
#include "input/json.hpp"

namespace ptxtune::draft {
namespace {

/// JSON's strings are TOML's too.
std::string in_quotes(const std::string& text) { return compact_json(Json(text)); }

/// An integer or a boolean as TOML spells it; empty for any other C++.
std::optional<std::string> literal_of(const std::string& text) {
  if (text == "true" || text == "false") return text;
  try {
    return std::to_string(expr::evaluate(text.substr(0, text.find_last_not_of("uUlL") + 1), Constants{}));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

struct Space {
  std::vector<Line> dimensions;
  std::vector<std::string> start;
  compile::Words names;
  std::map<std::string, std::string> template_values;
  std::vector<std::string> template_arguments;

  void add(const std::string& name, const std::string& first, const std::string& values, std::string todo) {
    if (!names.insert(name).second) return;
    dimensions.push_back({fmt::format("{} = [{}]", name, values), std::move(todo)});
    start.push_back(fmt::format("{} = {}", name, first));
  }
};

void add_template_parameters(Space& space, const Program& program, const Kernel& kernel) {
  const std::vector<std::string> used = program.first_instantiation(kernel);
  for (const Declaration& parameter : kernel.template_parameters) {
    if (parameter.name.empty() || parameter.type.find('.') != std::string::npos)
      break;  // Left to its default, or a pack.
    const std::size_t index = space.template_arguments.size();
    std::string value = index < used.size() ? used[index] : spelt(parameter.initial);
    const bool is_type = parameter.type == "class" || parameter.type == "typename";
    const bool is_text = is_type || parameter.is_function;
    const bool is_known = is_text ? !value.empty() && value != parameter.name : literal_of(value).has_value();
    if (!is_known) value = is_type ? "float" : parameter.type == "bool" ? "false" : "32";
    if (!is_known && parameter.is_function) value = program.function_returning(parameter.type);
    const std::string first = is_text ? in_quotes(value) : literal_of(value).value_or(value);
    space.add(parameter.name, first, first,
              is_known ? "more values to try"
                       : fmt::format("the {} to try", is_type   ? "types"
                                                      : is_text ? "functions"
                                                                : "values"));
    space.template_values[parameter.name] = value;
    space.template_arguments.push_back(parameter.name);
  }
}

bool has_in_row(Tokens tokens, std::initializer_list<std::string_view> row) {
  return std::search(tokens.begin(), tokens.end(), row.begin(), row.end()) != tokens.end();
}

bool is_formula_of(const std::string& text, const compile::Words& names) {
  try {
    return std::ranges::all_of(expr::Expression(text).names(),
                               [&](const std::string& name) { return names.contains(name); });
  } catch (const InputError&) {
    return false;
  }
}

bool are_formulas_of(const std::vector<std::string>& texts, const compile::Words& names) {
  return !texts.empty() && texts.size() <= 3 &&
         std::ranges::all_of(texts, [&](const std::string& text) { return is_formula_of(text, names); });
}

/// The program's own grid where the draft has all its names, and else blocks that cover the size.
std::vector<std::string> grid_of(const LaunchShape& written, const std::vector<std::string>& block, const Space& space,
                                 const Arguments& arguments) {
  compile::Words names = space.names;
  names.insert(arguments.names.begin(), arguments.names.end());
  if (written.block == block && are_formulas_of(written.grid, names)) return written.grid;
  std::vector<std::string> grid;
  grid.reserve(block.size());
  for (const std::string& axis : block) grid.push_back(fmt::format("ceil_div({}, {})", arguments.size, axis));
  return grid;
}

/// The product of the constants that the grid covers, where it covers several.
std::string length_under(const std::vector<std::string>& grid, const Arguments& arguments) {
  compile::Words covered;
  for (const std::string& axis : grid) compile::add_words(axis, covered);
  std::erase_if(covered, [&](const std::string& word) { return !arguments.names.contains(word); });
  return covered.size() == 2 ? fmt::format("{}", fmt::join(covered, " * ")) : "";
}

/// The threads along each axis: those of the program's launch where they follow a dimension, or the kernel's own bound,
/// or a dimension that is named as such, or else new dimensions.
std::vector<std::string> add_block(Space& space, const Reading& reading, const LaunchShape& written) {
  if (are_formulas_of(written.block, space.names) && !are_formulas_of(written.block, {})) return written.block;
  const bool is_flat = !has_in_row(reading.kernel().body, {"threadIdx", ".", "y"});
  for (const std::string& bound : reading.launch_bounds()) {
    if (!is_formula_of(bound, space.names)) continue;
    if (is_flat) return {bound};
    if (std::vector<std::string> factors = split(bound, "*"); factors.size() == 2 && space.names.contains(factors[0]))
      return factors;
  }
  constexpr std::array kUsualNames{"block",      "blocksize", "blockdim",       "threads",
                                   "numthreads", "nthreads",  "threadsperblock"};
  for (const std::string& name : space.names) {
    std::string plain = lower_case(name);
    std::erase(plain, '_');
    if (is_flat && has_in_row(reading.kernel().body, {"blockIdx", ".", "x", "*", name, "+", "threadIdx"}))
      return {name};
    if (std::ranges::count(kUsualNames, plain) > 0) return std::vector(is_flat ? 1 : 2, name);
  }
  std::vector<std::string> axes =
      is_flat ? std::vector<std::string>{"THREADS"} : std::vector<std::string>{"THREADS_X", "THREADS_Y"};
  for (std::string& name : axes) {
    while (reading.mentions(name)) name += '_';
    space.add(name, is_flat ? "256" : "16", is_flat ? "64, 128, 256, 512" : "8, 16, 32",
              "the block sizes that the kernel allows");
  }
  return axes;
}

std::vector<Line> launch_lines(const Reading& reading, const Space& space, const LaunchShape& shape,
                               const Arguments& arguments) {
  const Kernel& kernel = reading.kernel();
  const auto axes = [](std::vector<std::string> parts) {
    std::ranges::transform(parts, parts.begin(), in_quotes);
    return parts.size() == 1 ? parts[0] : fmt::format("[{}]", fmt::join(parts, ", "));
  };
  const std::string list = fmt::format("<{}>", fmt::join(space.template_arguments, ", "));
  std::vector<Line> lines{{"entry = " + in_quotes(kernel.name + (kernel.is_template ? list : ""))},
                          {"grid = " + axes(shape.grid), "as the program launches it"},
                          {"block = " + axes(shape.block), "likewise"}};
  if (has_in_row(reading.program().tokens(), {"extern", "__shared__"})) {
    lines.push_back({"shared_bytes = 0", "the bytes of `extern __shared__` memory, if this kernel uses any"});
  }
  for (const std::string& name : reading.program().constant_variables()) {
    lines.push_back({fmt::format("# symbols = {{ {} = \"BUFFER\" }}", name), "what this __constant__ variable holds"});
  }
  lines.push_back({"args = ["});
  for (const Line& value : arguments.values) lines.push_back({fmt::format("  {},", value.text), value.todo});
  lines.push_back({"]"});
  return lines;
}

std::vector<Line> kernel_lines(const Request& request, const Reading& reading) {
  const std::string& name = reading.kernel().name;
  std::vector<Line> lines{{"name = " + in_quotes(name.substr(name.rfind(':') + 1))},
                          {"source = " + in_quotes(request.source.string())}};
  if (request.compile_commands)
    lines.push_back({"compile_commands = " + in_quotes(request.compile_commands->string())});
  std::vector<std::string> options;
  std::ranges::transform(request.options, std::back_inserter(options), in_quotes);
  const std::string todo =
      reading.missing_header().empty() ? "" : fmt::format("an \"-IFOLDER\" that finds {}", reading.missing_header());
  if (!options.empty() || !todo.empty())
    lines.push_back({fmt::format("options = [{}]", fmt::join(options, ", ")), todo});
  if (reading.program().own_code_has("wgmma.") || reading.program().own_code_has("setmaxnreg"))
    lines.push_back({"arch = \"sm_90a\""});
  return lines;
}

std::string section(std::string_view heading, const std::vector<Line>& lines) {
  std::string text = lines.empty() ? "" : fmt::format("\n{}\n", heading);
  for (const Line& line : lines)
    text += fmt::format("{}{}{}\n", line.text, line.todo.empty() ? "" : "  # TODO: ", line.todo);
  return text;
}

}  // namespace

std::string draft_spec(const Request& request) {
  const Reading reading(request);
  Space space;
  add_template_parameters(space, reading.program(), reading.kernel());
  for (const auto& [name, value] : reading.open_macros()) {
    const std::string first = value.empty() ? "16" : literal_of(value).value_or(in_quotes(value));
    space.add(name, first, first,
              value.empty() ? "the values to try, since the source leaves it undefined" : "more values to try");
  }
  for (const auto& [name, value] : reading.written().likely_knobs(reading.kernel()))
    space.add(name, to_string(value), to_string(value), "more values to try, or remove it here and from start");
  const LaunchShape written = reading.written().launch_of(reading.kernel());
  LaunchShape shape{.block = add_block(space, reading, written)};
  Arguments arguments = arguments_of(reading.program(), reading.kernel(), space.template_values, space.names);
  shape.grid = grid_of(written, shape.block, space, arguments);
  if (const std::string length = length_under(shape.grid, arguments); !length.empty())
    arguments = arguments_of(reading.program(), reading.kernel(), space.template_values, space.names, length);
  const std::vector<Line> start{{fmt::format("start = {{ {} }}", fmt::join(space.start, ", ")),
                                 "what you ship today; nothing that disagrees with it can win"}};
  return "# A draft by `ptxtune init`. Settle each TODO, then run `ptxtune tune`. Paths start from this file's "
         "folder.\n" +
         section("[kernel]", kernel_lines(request, reading)) + section("[problem]", arguments.constants) +
         section("[space]", space.start.empty() ? std::vector<Line>{} : start) +
         section("[space.dims]", space.dimensions) + section("[buffers]", arguments.buffers) +
         section("[[launch]]", launch_lines(reading, space, shape, arguments));
}

}  // namespace ptxtune::draft
