#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <map>

#include "base/log.hpp"
#include "base/text.hpp"
#include "expr/value.hpp"
#include "formats/data.hpp"
#include "formats/foreign_values.hpp"
#include "t1/t1_sections.hpp"

namespace ptxtune::t1 {
namespace {

Role role_of(const JsonNode& argument) {
  constexpr std::array<std::string_view, 3> kAccess{"ReadOnly", "WriteOnly", "ReadWrite"};
  constexpr std::array kRoles{Role::kIn, Role::kOut, Role::kInout};
  const std::optional<JsonNode> access = argument.find("AccessType");
  const Role role = access ? kRoles.at(access->one_of(kAccess)) : Role::kInout;
  const Json& output = field_of(argument.json(), "Output");
  const bool marked = output.is_boolean() ? output.get<bool>() : output == 1;
  return role == Role::kIn && marked ? Role::kInout : role;
}

formulas::Value scalar_of(const JsonNode& argument) {
  const ArgumentType type = argument_type(argument);
  auto lane =
      formulas::Value::of(formulas::Scalar{type.element, fill_value(argument, type.element)}, place_of(argument));
  if (type.width == 1) return lane;
  constexpr std::size_t kMostAlignment = 16;
  const std::size_t align = is_float(type.element) ? std::min(type.width * size_of(type.element), kMostAlignment) : 1;
  return formulas::Value::of_struct(std::vector(type.width, lane), static_cast<std::uint32_t>(align), lane.place);
}

void read_tolerance(const JsonNode& reference, std::uint64_t len, spec::BufferCheckSpec& check) {
  constexpr std::array<std::string_view, 3> kMethods{"SideBySideComparison", "SideBySideRelativeComparison",
                                                     "AbsoluteDifference"};
  constexpr double kAlwaysClose = 1e-4;
  const std::optional<JsonNode> given = reference.find("ValidationMethod");
  const std::string_view method = kMethods.at(given ? given->one_of(kMethods) : 0);
  const std::optional<JsonNode> threshold = reference.find("ValidationThreshold");
  if (!threshold) {
    check.atol = kAlwaysClose;
    return;
  }
  const auto limit = threshold->as<double>();
  if (limit < 0) threshold->fail("a tolerance cannot be negative");
  check.atol = limit;
  if (method == "SideBySideRelativeComparison") {
    check.atol = kAlwaysClose;
    check.rtol = limit;
  } else if (method == "AbsoluteDifference") {
    // Elements are checked one by one. An equal share each passes nothing that the sum would fail.
    check.atol = limit / static_cast<double>(std::max<std::uint64_t>(len, 1));
    log::info("{}: each element may differ by {:.3g}, its share of the threshold", threshold->where(), *check.atol);
  }
}

class ArgumentReader {
 public:
  ArgumentReader(const JsonNode& section, const spec::Spec& spec, spec::KernelSpec& kernel)
      : spec_(spec), kernel_(kernel), launch_(kernel.launches.front()) {
    for (const Dimension& dimension : spec.space.dimensions) lists_[dimension.name] = dimension.values;
    if (const std::optional<JsonNode> problem = section.find("ProblemSize"))
      for (const Json& size : problem->json()) lists_["ProblemSize"].push_back(foreign_value(size));
  }

  void add_argument(const JsonNode& argument, std::size_t position) {
    constexpr std::array<std::string_view, 4> kMemory{"Scalar", "Vector", "Local", "Symbol"};
    const std::string_view memory = kMemory.at(argument.at("MemoryType").one_of(kMemory));
    const bool constant = text_of(argument.json(), "MemType") == "Constant";
    if (memory == "Local") return add_shared_memory(argument);
    const bool scalar = memory == "Scalar" || (memory == "Symbol" && !argument.find("Size"));
    const formulas::Value value = scalar ? scalar_of(argument) : add_buffer(argument, position, memory == "Symbol");
    if (memory != "Symbol") launch_.args.push_back(value);
    if (memory == "Symbol" || constant) launch_.symbols.push_back({argument.at("Name").as<std::string>(), value});
  }

  void add_reference(const JsonNode& reference) {
    const JsonNode name = reference.at("TargetName");
    const auto found = vectors_.find(name.as<std::string>());
    if (found == vectors_.end()) {
      std::vector<std::string> known;
      known.reserve(vectors_.size());
      for (const auto& entry : vectors_) known.push_back(entry.first);
      name.fail(fmt::format("no Vector argument is called '{}'{}", excerpt(name.as<std::string>()),
                            suggestion(name.as<std::string>(), known)));
    }
    const auto& [index, type, len] = found->second;
    spec::BufferSpec& buffer = kernel_.buffers[index];
    if (std::ranges::count(kernel_.check.buffers, buffer.name, &spec::BufferCheckSpec::buffer) > 0)
      name.fail("this argument has a reference already; remove one");
    if (buffer.role == Role::kIn) buffer.role = Role::kInout;
    spec::BufferCheckSpec check{.buffer = buffer.name, .place = place_of(reference)};
    if (!reference.find("FillType")) reference.fail("'FillType' is missing");
    check.expected =
        as_data(read_contents(reference, buffer.name, type, len, spec_.file), type.element, len, reference);
    if (is_float(type.element)) read_tolerance(reference, len, check);
    kernel_.check.buffers.push_back(std::move(check));
  }

 private:
  struct Vector {
    std::size_t index = 0;  ///< Among the kernel's buffers.
    ArgumentType type;
    std::uint64_t len = 0;
  };

  /// In elements of `type.element`.
  [[nodiscard]] std::uint64_t length_of(const JsonNode& argument, ArgumentType type) const {
    const JsonNode size = argument.at("Size");
    const std::string text = expression_text(size);
    const DimValue result = place_of(size).blame([&] { return expr::evaluate_over_lists(text, lists_); });
    const expr::Value value = expr::Value::of(result);
    const double count = value.is_number() ? value.as_float() : -1;
    const auto bytes_each = static_cast<double>(type.width * size_of(type.element));
    if (count < 0 || count != std::floor(count) || count * bytes_each > static_cast<double>(kMaxBufferBytes))
      size.fail(fmt::format("{} is not a possible number of elements", excerpt(to_string(result))));
    return static_cast<std::uint64_t>(count) * type.width;
  }

  void add_shared_memory(const JsonNode& argument) {
    const ArgumentType type = argument_type(argument);
    const std::uint64_t bytes = length_of(argument, type) * size_of(type.element);
    launch_.shared_bytes =
        formula_of(fmt::format("({}) + {}", launch_.shared_bytes.text(), bytes), argument, spec_.space);
  }

  /// Names are optional and free-form in T1, but a buffer's becomes part of a file name.
  [[nodiscard]] std::string buffer_name(const std::string& given, std::size_t position) const {
    const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    std::string name = !given.empty() && std::ranges::all_of(given, in_name) ? given : fmt::format("arg{}", position);
    while (std::ranges::count(kernel_.buffers, name, &spec::BufferSpec::name) > 0) name += '_';
    return name;
  }

  formulas::Value add_buffer(const JsonNode& argument, std::size_t position, bool only_for_symbol) {
    const std::string given = text_of(argument.json(), "Name");
    const std::string name = buffer_name(given, position);
    const ArgumentType type = argument_type(argument);
    const std::uint64_t len = length_of(argument, type);
    const spec::Place place = place_of(argument);
    Contents contents = read_contents(argument, name, type, len, spec_.file);
    if (!only_for_symbol) vectors_.emplace(given, Vector{kernel_.buffers.size(), type, len});
    kernel_.buffers.push_back({{.name = name,
                                .type = type.element,
                                .role = only_for_symbol ? Role::kIn : role_of(argument),
                                .len = formulas::Term(static_cast<std::int64_t>(len), place),
                                .init = std::move(contents.init),
                                .place = place},
                               std::move(contents.data)});
    return formulas::Value::of(formulas::Address{name}, place);
  }

  const spec::Spec& spec_;
  spec::KernelSpec& kernel_;
  spec::LaunchSpec& launch_;
  expr::NamedLists lists_;
  std::map<std::string, Vector> vectors_;  ///< By their names in the file.
};

}  // namespace

void read_arguments(const JsonNode& section, const spec::Spec& spec, spec::KernelSpec& kernel) {
  constexpr std::size_t kMaxArguments = 4096;
  ArgumentReader reader(section, spec, kernel);
  const std::optional<JsonNode> arguments = section.find("Arguments");
  std::size_t position = 0;
  for (const JsonNode& argument : elements_of(arguments)) {
    if (position == kMaxArguments) argument.fail(fmt::format("more than {} arguments", kMaxArguments));
    reader.add_argument(argument, position++);
  }
  const std::optional<JsonNode> references = section.find("ReferenceArguments");
  for (const JsonNode& reference : elements_of(references)) reader.add_reference(reference);
}

}  // namespace ptxtune::t1
