#include "spec/program_spec.hpp"

#include <algorithm>
#include <charconv>

#include <set>
#include "base/files.hpp"
#include "base/text.hpp"
#include "compile/knobs.hpp"
#include "spec/sections.hpp"

namespace ptxtune::spec {
namespace {

std::vector<std::string> strings_at(const Node& table, std::string_view key) {
  std::vector<std::string> strings;
  if (const Node* list = table.find(key)) {
    for (const Node& item : list->one_or_many()) strings.push_back(item.string());
  }
  return strings;
}

/// A string is for the shell, and a list is a program with its arguments.
std::vector<std::string> command_at(const Node& table, std::string_view key) {
  const Node* command = table.find(key);
  if (command == nullptr) return {};
  std::vector<std::string> words = strings_at(table, key);
  if (words.empty() || trimmed(words.front()).empty()) command->place.fail("'{}' needs a command", key);
  return command->is<std::string>() ? std::vector<std::string>{"/bin/sh", "-c", words.front()} : words;
}

DimValue value_of_word(std::string_view word) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error == std::errc() && end == word.data() + word.size()) return number;
  return word == "true" || word == "false" ? DimValue(word == "true") : DimValue(std::string(word));
}

/// Commas inside brackets belong to a value, as in `Shape<64,64>`.
Dimension dimension_of_flag(const std::string& text) {
  const std::size_t equals = text.find('=');
  Dimension dimension{std::string(trimmed(text.substr(0, equals)))};
  if (equals == text.npos || dimension.name.empty())
    throw InputError("--dim takes a knob and its values, as in --dim TILE=8,16,32; not '{}'", text);
  int depth = 0;
  for (std::size_t start = equals + 1, at = start; at <= text.size(); ++at) {
    const char next = at < text.size() ? text[at] : ',';
    depth += next == '<' || next == '(' ? 1 : next == '>' || next == ')' ? -1 : 0;
    if (next != ',' || (depth > 0 && at < text.size())) continue;
    const std::string_view word = trimmed(std::string_view(text).substr(start, at - start));
    if (word.empty()) throw InputError("--dim {}: a value is missing", text);
    dimension.values.push_back(value_of_word(word));
    start = at + 1;
  }
  return dimension;
}

/// A build of the user's may compile any of them.
std::vector<fs::path> code_files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied);
  for (; entry != fs::recursive_directory_iterator(); ++entry) {
    const fs::path& path = entry->path();
    const std::string ending = path.extension();
    if (entry->is_directory() && (path.filename().string().starts_with('.') || fs::exists(path / "CMakeCache.txt")))
      entry.disable_recursion_pending();
    if (entry->is_regular_file() && (is_source_file(path) || ending == ".h" || ending == ".cuh" || ending == ".hpp"))
      files.push_back(path);
  }
  std::ranges::sort(files);
  return files;
}

/// Definitions that differ are of different things, and only one of them can be meant.
void require_one_value(const ProgramSpec& program, const std::string& name) {
  const Knob* first = nullptr;
  for (const Knob& knob : program.knobs) {
    const DimValue value = knob.value();
    if (knob.name != name || knob.applies != Knob::Applies::kAlways || std::holds_alternative<std::string>(value))
      continue;
    if (first == nullptr) first = &knob;
    if (first->says(value)) continue;
    program.place.fail("{} is {} at {} and {} at {}; rename the one that is not to be tuned{}", name, first->text,
                       first->place(), knob.text, knob.place(),
                       program.sources.empty() ? ", or list the build's files in 'sources'" : "");
  }
}

/// Without a definition, a dimension is a macro for nvcc, or a variable for the user's commands.
void require_a_way_in(const ProgramSpec& program, const std::string& name) {
  const auto takes_it = [&](const std::string& word) {
    return word.find("$" + name) != word.npos || word.find("${" + name + "}") != word.npos;
  };
  if (std::ranges::any_of(program.build, takes_it)) return;
  std::set<std::string> words;
  for (const fs::path& file : program.files) {
    const std::string text = read_file(file);
    for (const compile::Token& token : compile::tokens_of(text, compile::DirectiveNames::kKept))
      words.emplace(token.text);
  }
  if (!words.contains(name))
    program.place.fail("the program has no '{}'{}", name, suggestion(name, {words.begin(), words.end()}));
  if (program.build.empty()) return;
  program.place.fail(
      "no file here defines {0}; list the one that does in 'sources', or pass it on in 'build', as in make {0}=${0}",
      name);
}

}  // namespace

bool is_source_file(const fs::path& file) {
  const std::string ending = file.extension();
  return ending == ".cu" || ending == ".cpp" || ending == ".cc" || ending == ".cxx" || ending == ".c";
}

ProgramSpec read_program(const Node& root, const Scope& scope) {
  for (const char* key : {"kernel", "workload", "buffers", "launch", "work", "problem", "problems"}) {
    if (const Node* table = root.find(key))
      table->key_place.fail("a [program] makes its own launches; remove '{}'", key);
  }
  const Node& table = root.at("program");
  table.allow_keys({"sources", "options", "build", "run", "entries", "timeout", "scratch", "types"});
  ProgramSpec program{.folder = fs::canonical(scope.folder.empty() ? "." : scope.folder),
                      .sources = strings_at(table, "sources"),
                      .options = strings_at(table, "options"),
                      .build = command_at(table, "build"),
                      .run = command_at(table, "run"),
                      .entries = strings_at(table, "entries"),
                      .place = Place(table.place.name())};
  if (program.build.empty() && program.sources.empty())
    table.place.fail("[program] needs 'sources' or a 'build' command");
  if (!program.build.empty() && program.run.empty())
    table.place.fail("[program] needs a 'run' command for what 'build' makes");
  if (!program.build.empty() && !program.options.empty())
    table.at("options").key_place.fail("'build' has its own options; put these in that command");
  if (program.run.empty()) program.run = {"./a.out"};
  if (const Node* timeout = table.find("timeout")) {
    program.timeout_s = timeout->number();
    if (!(program.timeout_s > 0)) timeout->place.fail("'timeout' takes a positive number of seconds");
  }
  if (const Node* scratch = table.find("scratch")) program.scratch = scratch->one_or_many();
  if (const Node* types = table.find("types")) program.types = types->members();
  for (const Node& name : program.scratch) static_cast<void>(name.string());
  for (const Node& type : program.types) read_type(type, scope);
  if (const Node* check = root.find("check")) {
    check->allow_keys({"rtol", "atol", "mismatches", "equal_nan", "precision"});
    for (const Node& member : check->members()) {
      if (member.is<Node::Table>())
        member.place.fail("for a [program], '{}' takes one value for all buffers", member.key);
    }
    program.check = read_check(*check, scope, {});
  }
  return program;
}

Spec spec_of_sources(const std::vector<std::string>& sources, const std::vector<std::string>& dimensions,
                     const std::vector<std::string>& arguments) {
  if (dimensions.empty()) {
    throw InputError(
        "{0} is a program, so name what to vary, as in --dim TILE=8,16,32; `ptxtune init {0}` lists the likely knobs",
        sources.front());
  }
  ProgramSpec program{
      .folder = fs::current_path(), .sources = sources, .run = {"./a.out"}, .place = Place(sources.front())};
  program.run.insert(program.run.end(), arguments.begin(), arguments.end());
  Spec spec{.file = sources.front(), .kernel = name_of(program), .subject = program};
  std::ranges::transform(dimensions, std::back_inserter(spec.space.dimensions), dimension_of_flag);
  return spec;
}

std::string name_of(const ProgramSpec& program) {
  return program.sources.empty() ? "program" : fs::path(program.sources.front()).stem().string();
}

void find_knobs(ProgramSpec& program, const std::vector<Dimension>& dimensions) {
  std::vector<fs::path> sources;
  for (const std::string& source : program.sources) {
    if (!fs::is_regular_file(sources.emplace_back(program.folder / source)))
      program.place.fail("there is no file {}", source);
  }
  std::vector<std::string> options = program.options;
  for (const std::string& part : program.build) {
    for (const std::string& word : split(part, " \t\"'")) {
      if (word.starts_with("-I") && word.size() > 2) options.push_back(word);
    }
  }
  program.files =
      compile::project_files(sources.empty() ? code_files_in(program.folder) : sources, options, program.folder);
  std::vector<std::string> names;
  std::ranges::transform(dimensions, std::back_inserter(names), &Dimension::name);
  program.knobs = compile::find_knobs(program.files, names, options);
  for (const std::string& name : names) {
    require_one_value(program, name);
    if (std::ranges::count(program.knobs, name, &Knob::name) == 0) require_a_way_in(program, name);
  }
}

}  // namespace ptxtune::spec
