#include "draft/arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "formats/arguments.hpp"

namespace ptxtune::draft {
namespace {

/// A scalar, or a vector such as `float4`.
struct Number {
  ElementType type;
  int lanes = 1;
};

std::optional<Number> number_named(const std::string& name) {
  using enum ElementType;
  static const std::map<std::string_view, ElementType> kOtherNames{{"bool", kBool},
                                                                   {"char", kI8},
                                                                   {"signed char", kI8},
                                                                   {"unsigned char", kU8},
                                                                   {"uchar", kU8},
                                                                   {"ushort", kU16},
                                                                   {"unsigned", kU32},
                                                                   {"uint", kU32},
                                                                   {"long int", kI64},
                                                                   {"long long int", kI64},
                                                                   {"longlong", kI64},
                                                                   {"ptrdiff_t", kI64},
                                                                   {"ssize_t", kI64},
                                                                   {"unsigned long int", kU64},
                                                                   {"unsigned long long int", kU64},
                                                                   {"ulong", kU64},
                                                                   {"ulonglong", kU64},
                                                                   {"size_t", kU64},
                                                                   {"int8_t", kI8},
                                                                   {"int16_t", kI16},
                                                                   {"int32_t", kI32},
                                                                   {"int64_t", kI64},
                                                                   {"uint8_t", kU8},
                                                                   {"uint16_t", kU16},
                                                                   {"uint32_t", kU32},
                                                                   {"uint64_t", kU64},
                                                                   {"half", kF16},
                                                                   {"half_t", kF16},
                                                                   {"nv_bfloat16", kBF16},
                                                                   {"bfloat16_t", kBF16}};
  if (const auto other = kOtherNames.find(name); other != kOtherNames.end()) return Number{other->second};
  if (const auto type = element_type_of(name)) return Number{*type};
  if (name.empty() || name.back() < '2' || name.back() > '4') return std::nullopt;
  const auto lane = number_named(name.substr(0, name.size() - 1));
  return lane ? std::optional(Number{lane->type, name.back() - '0'}) : std::nullopt;
}

/// The role that the kernel's own subscripts show. A pointer that is passed on, or added to, may be used in any way.
std::pair<std::string_view, bool> role_in(Tokens body, const std::string& name) {
  bool reads = false;
  bool writes = false;
  for (std::size_t at = 0; at + 1 < body.size(); ++at) {
    if (body[at] != name) continue;
    if (at > 1 && body[at - 1] == "." && (body[at - 2].ends_with("Idx") || body[at - 2].ends_with("Dim"))) continue;
    const std::string_view before = at > 0 ? body[at - 1] : ";";
    if (body[at + 1] == "+" && at + 2 < body.size() && body[at + 2] == "=") continue;
    const bool is_dereferenced =
        before == "*" && at > 1 && (body[at - 2] == ";" || body[at - 2] == "{" || body[at - 2] == ")");
    if ((body[at + 1] != "[" && !is_dereferenced) || before == "&") return {"inout", false};
    std::size_t end = at + 1;
    while (end < body.size() && body[end] == "[") end = closing(body, end) + 1;
    const Tokens after = body.subspan(std::min(end, body.size()));
    const std::string next = spelt(after.first(std::min<std::size_t>(after.size(), 2)));
    const bool assigned = next.starts_with('=') && next != "==";
    if (next.starts_with('.')) return {"inout", false};
    writes |= assigned || next == "++" || next == "--" ||
              (next.size() == 2 && next[1] == '=' && next.find_first_of("+-*/|&^") == 0);
    reads |= !assigned;
  }
  return {!writes ? "in" : reads ? "inout" : "out", true};
}

class Drafter {
 public:
  Drafter(const Program& program, const Kernel& kernel, const std::map<std::string, std::string>& template_values,
          compile::Words taken, std::string length)
      : program_(program),
        kernel_(kernel),
        template_values_(template_values),
        taken_(std::move(taken)),
        length_(std::move(length)) {}

  Arguments run() {
    const auto first_count = std::ranges::find_if(kernel_.parameters, [&](Declaration parameter) {
      const auto number = resolve(parameter);
      return number && number->lanes == 1 && !is_float(number->type) && size_of(number->type) >= 4 &&
             parameter.stars == 0 && !parameter.name.empty();
    });
    made_.size = add_constant(first_count != kernel_.parameters.end() ? first_count->name : "n");
    for (Declaration parameter : kernel_.parameters) {
      if (parameter.name.empty()) parameter.name = fmt::format("argument{}", made_.values.size() + 1);
      Declaration resolved = parameter;
      resolve(resolved);
      if (!resolved.extent.empty()) parameter.stars += 1;
      parameter.extent = {};
      made_.values.push_back(value_of(parameter));
    }
    return std::move(made_);
  }

 private:
  std::optional<Number> resolve(Declaration& declaration) const {
    constexpr int kMostAliases = 16;
    if (const auto value = template_values_.find(declaration.type); value != template_values_.end())
      declaration.type = value->second;
    for (int step = 0; step < kMostAliases && program_.expand_alias(declaration);) ++step;
    return number_named(declaration.type);
  }

  std::string add_constant(std::string name) {
    if (name == made_.size) return name;
    while (!taken_.insert(name).second) name += '_';
    made_.names.insert(name);
    made_.constants.push_back({name + " = 1024", "its value"});
    return name;
  }

  std::string add_buffer(std::string name, std::string_view type, std::string_view role, std::string todo) {
    while (!buffers_.insert(name).second) name += '_';
    const std::optional<ElementType> element = parse_element_type(type);
    // Integers may be indexes, which must not be negative.
    const char* init = element && !is_float(*element) ? "random" : "normal";
    made_.buffers.push_back({fmt::format(R"({} = {{ type = "{}", len = "{}", role = "{}"{} }})", name, type,
                                         length_.empty() ? made_.size : length_, role,
                                         role == "out" ? "" : fmt::format(R"(, init = "{}")", init)),
                             std::move(todo)});
    return name;
  }

  Line pointer(const Declaration& declaration, const std::optional<Number>& number) {
    const auto [role, is_sure] =
        declaration.is_const ? std::pair<std::string_view, bool>("in", true) : role_in(kernel_.body, declaration.name);
    std::string todo = is_sure ? "len" : "len; role, if it is only read or only written";
    const bool knows_type = number && declaration.stars == 1;
    if (!knows_type) todo += fmt::format("; type, for {}{}", declaration.type, std::string(declaration.stars, '*'));
    if (knows_type && number->lanes > 1)
      todo += fmt::format(", which counts {} for each {}", number->lanes, declaration.type);
    return {fmt::format("\"{}\"", add_buffer(declaration.name, knows_type ? name_of(number->type) : "u8", role, todo))};
  }

  Line tensor_map(const Declaration& declaration) {
    const std::string data = add_buffer(declaration.name + "_data", "f16", "in", "type, len and role");
    Line map{fmt::format(R"({{ tensor_map = {{ buffer = "{}", shape = [64, "{} / 64"], box = [64, 8] }} }})", data,
                         made_.size),
             "shape and box, innermost first; any strides and swizzle"};
    if (declaration.stars == 0) return map;
    buffers_.insert(declaration.name);
    made_.buffers.push_back(
        {fmt::format(R"({} = {{ type = "u8", len = 128, role = "in", init = {} }})", declaration.name, map.text),
         map.todo});
    return {fmt::format("\"{}\"", declaration.name)};
  }

  Line scalar(const Declaration& declaration, const Number& number) {
    const std::string_view type = name_of(number.type);
    const std::string one = is_float(number.type) ? "1.0" : number.type == ElementType::kBool ? "true" : "1";
    if (number.lanes > 1) {
      return {fmt::format("{{ struct = [{{ {} = [{}] }}], align = {} }}", type,
                          fmt::join(std::vector(number.lanes, one), ", "),
                          size_of(number.type) * (number.lanes == 3 ? 1 : number.lanes)),
              declaration.name};
    }
    if (is_float(number.type) || size_of(number.type) < 4)
      return {fmt::format("{{ {} = {} }}", type, one), declaration.name};
    return {fmt::format(R"({{ {} = "{}" }})", type, add_constant(declaration.name))};
  }

  Line structure(const std::vector<Declaration>& fields) {
    std::vector<std::string> texts;
    std::vector<std::string> todos;
    for (Declaration field : fields) {
      Line line = value_of(field);
      resolve(field);
      texts.push_back(std::move(line.text));
      if (!field.extent.empty()) line.todo = fmt::format("all {} of {}", spelt(field.extent), field.name);
      if (!line.todo.empty()) todos.push_back(std::move(line.todo));
    }
    return {fmt::format("{{ struct = [{}] }}", fmt::join(texts, ", ")), fmt::format("{}", fmt::join(todos, "; "))};
  }

  Line value_of(Declaration declaration) {
    constexpr int kMostNesting = 8;
    const std::string written = declaration.type;
    const std::optional<Number> number = resolve(declaration);
    if (declaration.type == "CUtensorMap") return tensor_map(declaration);
    if (declaration.is_function)
      return {"{ u64 = 0 }",
              fmt::format("no spec can pass the function {}; make it a template argument", declaration.name)};
    if (declaration.stars > 0) return pointer(declaration, number);
    if (declaration.type == "cudaTextureObject_t" || declaration.type == "CUtexObject") {
      return {fmt::format(R"({{ texture = {{ buffer = "{}", shape = ["{}"] }} }})",
                          add_buffer(declaration.name, "f32", "in", "type and len"), made_.size),
              "shape, innermost first; any filter, addressing and normalized"};
    }
    if (number) return scalar(declaration, *number);
    const std::vector<Declaration>* fields = program_.fields_of(declaration.type);
    if (fields == nullptr || nesting_ == kMostNesting)
      return {"{ struct = [] }", fmt::format("the fields of {} {}, if it has any", written, declaration.name)};
    ++nesting_;
    Line line = structure(*fields);
    --nesting_;
    return line;
  }

  const Program& program_;
  const Kernel& kernel_;
  const std::map<std::string, std::string>& template_values_;
  compile::Words taken_;
  std::string length_;
  compile::Words buffers_;
  Arguments made_;
  int nesting_ = 0;
};

}  // namespace

Arguments arguments_of(const Program& program, const Kernel& kernel,
                       const std::map<std::string, std::string>& template_values, compile::Words taken,
                       std::string length) {
  return Drafter(program, kernel, template_values, std::move(taken), std::move(length)).run();
}

}  // namespace ptxtune::draft
