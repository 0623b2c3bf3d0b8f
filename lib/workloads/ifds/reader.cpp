#include "workloads/ifds/reader.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "input/json.hpp"
#include "input/table.hpp"

namespace ptxtune::ifds {
namespace {

fs::path plain_or_gzipped(const fs::path& folder, const std::string& name) {
  const fs::path plain = folder / name;
  const fs::path gzipped = folder / (name + ".gz");
  std::error_code ignored;
  const bool has_plain = fs::exists(plain, ignored);
  const bool has_gzipped = fs::exists(gzipped, ignored);
  if (has_plain && has_gzipped) throw InputError("{} holds both {} and {}.gz; remove one", folder.string(), name, name);
  if (!has_plain && !has_gzipped) {
    throw InputError(
        "{} has no {}; an IFDS input is a folder with shape.json, intra.facts, inter.facts, gen.facts and "
        "kill.facts, where a list without rules is an empty file",
        folder.string(), name);
  }
  return has_plain ? plain : gzipped;
}

Shape read_shape(const fs::path& path) {
  const Json json = read_json(path);
  const auto extent = [&](const char* key, std::uint32_t most) {
    if (!json.contains(key)) {
      throw InputError(R"({}: "{}" is missing; a shape reads {{"procs": 2, "blocks": 8, "facts": 4}})", path.string(),
                       key);
    }
    const Json& value = json[key];
    if (!value.is_number_unsigned() || value.get<std::uint64_t>() > most) {
      throw InputError(R"({}: "{}" must be a whole number from 0 to {}, not {})", path.string(), key, most,
                       value.dump());
    }
    return value.get<std::uint32_t>();
  };
  const Shape shape{extent("procs", kMaxShape.procs), extent("blocks", kMaxShape.blocks),
                    extent("facts", kMaxShape.facts)};
  check_shape(shape, path.string());
  return shape;
}

RuleList read_list(const fs::path& path, const ListKind& kind, const Shape& shape) {
  std::vector<std::string> names;
  names.reserve(kind.columns.size());
  for (const ColumnKind& column : kind.columns) names.push_back(column.name);
  const UnsignedTable table = read_unsigned_table(path, names);
  RuleList list{std::vector<Column>(names.size(), Column(table.lines.size()))};
  for (std::size_t rule = 0; rule < table.lines.size(); ++rule) {
    for (std::size_t column = 0; column < names.size(); ++column) {
      const std::uint64_t cell = table.columns[column][rule];
      if (cell >= shape.*kind.columns[column].extent) {
        refuse_cell(shape, kind.columns[column], cell, fmt::format("{}:{}", path.string(), table.lines[rule]));
      }
      list.columns[column][rule] = static_cast<std::uint32_t>(cell);
    }
  }
  return list;
}

}  // namespace

Problem read_problem(const fs::path& folder) {
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored)) {
    throw InputError("{} is not a folder; give the folder that holds shape.json and the .facts tables",
                     folder.string());
  }
  Problem problem;
  problem.shape = read_shape(plain_or_gzipped(folder, "shape.json"));
  for (const ListKind& kind : list_kinds()) {
    problem.*kind.list = read_list(plain_or_gzipped(folder, kind.name + ".facts"), kind, problem.shape);
  }
  return problem;
}

}  // namespace ptxtune::ifds
