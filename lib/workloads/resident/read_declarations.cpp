#include <algorithm>
#include <cctype>
#include <map>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "input/table.hpp"
#include "workloads/resident/program.hpp"
#include "workloads/resident/table_folder.hpp"

namespace ptxtune::resident {
namespace {

u64 greatest(ColumnType type) { return width_of(type) == 8 ? ~0ULL : ~0U; }

void read_inline_rows(const Node& list, const Constants& problem, Relation& relation) {
  for (const Node& row : list.items()) {
    std::size_t column = 0;
    for (const Node& cell : read_items(row, relation.schema.size())) {
      relation.rows.cells.push_back(read_number(cell, problem, greatest(relation.schema[column++])));
    }
    ++relation.rows.count;
  }
}

void read_file_rows(const Node& node, const std::filesystem::path& path, Variable& variable) {
  if (variable.columns.empty()) node.place.fail("a relation without columns cannot come from a file; give its rows");
  const UnsignedTable table = read_unsigned_table(path, variable.columns);
  if (table.lines.empty()) {
    log::warn("{} has no rows, so the relation '{}' is empty and the times say little; is this the right file?",
              path.string(), variable.relation.name);
  }
  Rows& rows = variable.relation.rows;
  rows.count = table.lines.size();
  rows.cells.reserve(rows.count * rows.arity);
  for (std::size_t row = 0; row < rows.count; ++row) {
    for (std::size_t column = 0; column < rows.arity; ++column) {
      const u64 cell = table.columns[column][row];
      if (cell > greatest(variable.relation.schema[column])) {
        throw InputError("{}:{}: {} does not fit the 32 bits of {}.{}; declare the column as \"{}:u64\"", path.string(),
                         table.lines[row], cell, variable.relation.name, variable.columns[column],
                         variable.columns[column]);
      }
      rows.cells.push_back(cell);
    }
  }
}

/// True also where `input` names a table.
bool reads_input(const Node& relation) {
  const Node* input = relation.find("input");
  return input != nullptr && (input->is<std::string>() || input->boolean());
}

/// The input, or the relation's table in that folder.
fs::path input_table(const Node& relation, const WorkloadRequest& request) {
  if (!request.input)
    relation.place.fail("there is no input to read; set input = \"FILE\" in [workload], or pass --input FILE");
  if (!input_is_folder(request)) return *request.input;
  const Node* input = relation.find("input");
  const std::string& name = input != nullptr && input->is<std::string>() ? input->string() : relation.key;
  return relation.place.blame([&] { return TableFolder(*request.input).table(name); });
}

/// False for a relation that is not a source.
bool read_source(const Node& node, const WorkloadRequest& request, Variable& variable) {
  const bool input = reads_input(node);
  const Node* file = node.find("file");
  const Node* rows = node.find("rows");
  const int ways = (input ? 1 : 0) + (file ? 1 : 0) + (rows ? 1 : 0);
  if (ways > 1) node.place.fail("give only one of input, file and rows");
  if (input || (file && input_replaces_files(request))) {
    read_file_rows(node, input_table(node, request), variable);
  } else if (file) {
    read_file_rows(node, request.spec_folder / file->string(), variable);
  }
  if (rows) read_inline_rows(*rows, request.problem, variable.relation);
  return ways > 0;
}

Variable read_relation(const Node& node, const WorkloadRequest& request, const Supplied& supplied) {
  const std::string& name = node.key;
  check_name(node, name);
  node.allow_keys({"columns", "input", "file", "rows", "capacity"});
  Variable variable = sized_variable(name, node, request.problem);
  Relation& relation = variable.relation;
  read_columns(node.at("columns"), variable);
  const bool has_rows = supplied.sources.contains(name);
  if (has_rows) relation.rows = *supplied.sources.at(name);
  if (supplied.listings.contains(name)) relation.listing = supplied.listings.at(name);
  relation.flags = has_rows || read_source(node, request, variable) ? kSource : kPermanent;
  if (relation.flags == kPermanent) return variable;
  if (const Node* capacity = node.find("capacity"))
    capacity->place.fail("a source's capacity is its row count; remove this");
  relation.capacity = static_cast<u32>(std::min<u64>(relation.rows.count, kMaxCapacity));
  return variable;
}

void read_heads(const Node& list, Program& program) {
  std::vector<std::string> names;
  names.reserve(program.variables.size());
  for (const Variable& variable : program.variables) names.push_back(variable.relation.name);
  for (const Node& item : list.items()) {
    const std::string& name = item.string();
    const auto head = static_cast<u32>(std::find(names.begin(), names.end(), name) - names.begin());
    if (head == names.size())
      item.place.fail("'{}' is not under [workload.relations]{}", name, suggestion(name, names));
    if (program.variables[head].relation.flags == kSource)
      item.place.fail("'{}' is a source, so it cannot be a head", name);
    if (std::count(program.heads.begin(), program.heads.end(), head) > 0)
      item.place.fail("head '{}' is repeated", name);
    program.heads.push_back(head);
  }
  if (program.heads.empty()) list.place.fail("name at least one relation that is a result");
}

}  // namespace

void read_columns(const Node& list, Variable& variable) {
  for (const Node& item : list.items()) {
    const std::string& text = item.string();
    const std::size_t colon = text.find(':');
    const std::string name = text.substr(0, colon);
    check_name(item, name);
    if (std::count(variable.columns.begin(), variable.columns.end(), name) > 0)
      item.place.fail("column '{}' is repeated", name);
    variable.columns.push_back(name);
    variable.relation.schema.push_back(colon == std::string::npos ? ColumnType::kU32
                                                                  : read_type(item, text.substr(colon + 1)));
  }
  if (variable.columns.size() > kMaxArity) list.place.fail("a relation has at most {} columns", kMaxArity);
  variable.relation.rows.arity = variable.columns.size();
}

bool is_source(const Node& relation) {
  return reads_input(relation) || relation.find("file") != nullptr || relation.find("rows") != nullptr;
}

bool input_is_folder(const WorkloadRequest& request) {
  std::error_code missing;
  return request.input && fs::is_directory(*request.input, missing);
}

bool has_input_table(const std::string& name, const WorkloadRequest& request) {
  return input_is_folder(request) && !TableFolder(request.input.value()).files_for(name).empty();
}

bool input_replaces_files(const WorkloadRequest& request) {
  const Node* relations = request.table.find("relations");
  const auto has_own_table = [](const Node& node) { return reads_input(node) && node.at("input").is<bool>(); };
  return input_is_folder(request) && relations != nullptr &&
         std::ranges::none_of(relations->members(), has_own_table) &&
         std::ranges::any_of(relations->members(), [](const Node& node) { return node.find("file") != nullptr; });
}

void check_name(const Node& node, const std::string& name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ||
      !std::all_of(name.begin(), name.end(), allowed)) {
    node.place.fail("'{}' is not a name; use letters, digits and _, and no digit first", name);
  }
}

ColumnType read_type(const Node& node, const std::string& name) {
  for (const ColumnType type : {ColumnType::kSymbol, ColumnType::kU32, ColumnType::kU64}) {
    if (name == name_of(type)) return type;
  }
  node.place.fail("unknown column type '{}'; use u32, u64 or symbol", name);
}

Variable sized_variable(const std::string& name, const Node& owner, const Constants& problem) {
  Variable variable{.relation = {.name = name}};
  const auto common = problem.find("capacity");
  if (const Node* own = owner.find("capacity")) {
    variable.relation.capacity = static_cast<u32>(read_number(*own, problem, kMaxCapacity));
    variable.setting = fmt::format("the capacity of '{}'", name);
    if (own->is<std::string>()) variable.setting += fmt::format(", which is \"{}\"", own->string());
  } else if (common != problem.end() && common->second != 0) {
    if (common->second < 0 || common->second > kMaxCapacity) {
      owner.place.fail("capacity is {}; expected 1 to {}, or 0 to take it from free memory", common->second,
                       kMaxCapacity);
    }
    variable.relation.capacity = static_cast<u32>(common->second);
    variable.setting = "capacity under [problem] (--set capacity=ROWS, or 0 to take it from free memory)";
  } else {
    variable.setting = fmt::format("memory_percent under [problem], or give '{}' a larger capacity of its own", name);
  }
  return variable;
}

Program read_declarations(const WorkloadRequest& request, const Supplied& supplied) {
  const Node& workload = request.table;
  // By name, so that the order in which they are written does not change the plan.
  std::map<std::string, const Node*> relations;
  for (const Node& node : workload.at("relations").members()) relations[node.key] = &node;
  Program program;
  for (const auto& [name, node] : relations) program.variables.push_back(read_relation(*node, request, supplied));
  if (request.input && supplied.empty() && std::ranges::none_of(workload.at("relations").members(), reads_input) &&
      !input_replaces_files(request)) {
    workload.at("relations").place.fail("no relation reads {}; mark one with input = true", request.input->string());
  }
  program.declared = program.variables.size();
  program.winners = flag_or(workload, "winners", true);
  read_heads(workload.at("heads"), program);
  return program;
}

}  // namespace ptxtune::resident
