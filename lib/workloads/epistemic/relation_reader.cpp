#include "workloads/epistemic/relation_reader.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "input/table.hpp"
#include "input/table_lines.hpp"

namespace ptxtune::epistemic {
namespace {

bool has_decimal_comma(CellType type, std::string_view text) {
  return is_float(element_type(type)) && text.find(',') != std::string_view::npos;
}

DeclaredColumn declaration_of(const Column& column) {
  if (column.type == CellType::kSymbol) return {column.name, nullptr};
  return {column.name, [type = column.type](std::string_view text) {
            return has_decimal_comma(type, text) ? table_lines::parse_number(text).has_value()
                                                 : CellParser().parse(type, text).has_value();
          }};
}

void read_table_rows(const std::filesystem::path& path, Relation& relation, CellParser& cells) {
  std::vector<DeclaredColumn> declared(relation.columns.size());
  std::transform(relation.columns.begin(), relation.columns.end(), declared.begin(), declaration_of);
  const TextTable table = read_declared_table(path, declared);
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    for (std::size_t i = 0; i < declared.size(); ++i) {
      Column& column = relation.columns[i];
      const std::string& text = table.rows[row][i];
      auto bits = cells.parse(column.type, text);
      if (!bits && has_decimal_comma(column.type, text)) {
        bits = cells.parse(column.type, fmt::to_string(cell_number(table, row, i, path.string())));
      }
      if (!bits) {
        throw InputError("{}:{}: column '{}': {}", path.string(), table.lines[row], column.name,
                         cell_mismatch(column.type, text));
      }
      column.cells.push_back(*bits);
    }
  }
  relation.rows = static_cast<std::uint32_t>(table.rows.size());
}

void read_inline_rows(const JsonNode& rows, Relation& relation, CellParser& cells) {
  for (const Json& json : rows.elements()) {
    const JsonNode row(rows, json, relation.rows++);
    if (row.elements().size() != relation.columns.size()) {
      row.fail(fmt::format("{} cells, but the relation has {} columns", json.size(), relation.columns.size()));
    }
    for (std::size_t i = 0; i < json.size(); ++i) {
      relation.columns[i].cells.push_back(cells.parse(relation.columns[i].type, JsonNode(row, json[i], i)));
    }
  }
}

}  // namespace

std::string checked_name(const JsonNode& place, const std::string& name) {
  const auto allowed = [](unsigned char c) { return c < 128 && (std::isalnum(c) != 0 || c == '_'); };
  if (name.empty() || !std::all_of(name.begin(), name.end(), allowed)) {
    place.fail(fmt::format("'{}' cannot be a name; use letters, digits and underscores", excerpt(name)));
  }
  return name;
}

Relation read_relation(const std::string& name, const JsonNode& node, const std::filesystem::path& folder,
                       CellParser& cells) {
  node.allow_only({"columns", "file", "rows"});
  Relation relation{.name = checked_name(node, name)};
  std::set<std::string> names;
  node.read_list("columns", relation.columns, [&](const JsonNode& column) {
    column.allow_only({"name", "type"});
    const std::string column_name = checked_name(column, column.at("name").as<std::string>());
    if (!names.insert(lower_case(column_name)).second) column.fail("another column has this name");
    return Column{column_name, static_cast<CellType>(column.at("type").one_of(kCellTypeNames))};
  });
  const auto file = node.find("file");
  const auto rows = node.find("rows");
  if (file.has_value() == rows.has_value()) node.fail(R"(give either "file" or "rows")");
  if (file && relation.columns.empty()) file->fail(R"(a relation without columns takes "rows": [[]] or "rows": [])");
  if (file) read_table_rows(folder / file->as<std::string>(), relation, cells);
  if (rows) read_inline_rows(*rows, relation, cells);
  return relation;
}

}  // namespace ptxtune::epistemic
