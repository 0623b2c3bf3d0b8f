#include "input/json.hpp"
#include "t1/t1_sections.hpp"

namespace ptxtune::t1 {

spec::Place place_of(const JsonNode& node) { return spec::Place(node.where()); }

std::vector<JsonNode> elements_of(const std::optional<JsonNode>& list) {
  std::vector<JsonNode> nodes;
  if (!list) return nodes;
  for (const Json& element : list->elements()) nodes.emplace_back(*list, element, nodes.size());
  return nodes;
}

std::string expression_text(const JsonNode& node) {
  if (node.json().is_number()) return compact_json(node.json());
  if (!node.json().is_string()) node.expected("a number, or a Python expression in a string");
  return node.as<std::string>();
}

formulas::Term formula_of(const std::string& text, const JsonNode& node, const space::Definition& space) {
  std::vector<std::string> names;
  names.reserve(space.dimensions.size());
  for (const Dimension& dimension : space.dimensions) names.push_back(dimension.name);
  const spec::Place place = place_of(node);
  return place.blame([&] {
    const expr::Expression expression(text, expr::Dialect::kPython);
    expression.require_names(names);
    return formulas::Term{expression, place};
  });
}

std::filesystem::path find_file(const JsonNode& name, const std::filesystem::path& t1_file) {
  const std::filesystem::path given = name.as<std::string>();
  const std::filesystem::path folder = t1_file.parent_path();
  for (const std::filesystem::path& path : {folder / given, folder / ".." / given, given}) {
    std::error_code unreadable;
    if (std::filesystem::is_regular_file(path, unreadable)) return path;
  }
  return folder / given;
}

}  // namespace ptxtune::t1
