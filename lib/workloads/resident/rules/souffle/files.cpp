#include "workloads/resident/rules/souffle/files.hpp"

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace ptxtune::resident::rules::souffle {
namespace {

std::vector<std::string> file_names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder, unreadable))
    names.push_back(entry.path().filename().string());
  std::ranges::sort(names);
  return names;
}

/// A plan writes nothing outside the folder that it is given.
std::string saved_name(const Transfer& output) {
  if (output.file.empty()) return output.relation.text + ".csv";
  std::string name = fs::path(output.file).filename();
  if (name.empty() || name == "." || name == "..")
    output.relation.place.fail("'{}' is a folder; give a file's name", excerpt(output.file));
  if (name != output.file) {
    log::warn("{}: '{}' is saved as {}, in the folder of --save-outputs", output.relation.place.name(),
              output.relation.text, name);
  }
  return name;
}

}  // namespace

fs::path fact_file_of(const Transfer& input, const Syntax& syntax, const std::optional<fs::path>& given) {
  const Place& place = input.relation.place;
  std::error_code missing;
  if (given && !fs::is_directory(*given, missing)) {
    if (std::ranges::count(syntax.transfers, Transfer::Kind::kInput, &Transfer::kind) == 1) return *given;
    place.fail("{} is not a folder, and the program reads several files; pass the folder that has them",
               given->string());
  }
  fs::path file =
      given.value_or(syntax.fact_folder) / (input.file.empty() ? input.relation.text + ".facts" : input.file);
  if (fs::exists(file, missing)) return file;
  const std::string hint = suggestion(file.filename().string(), file_names_in(file.parent_path()));
  place.fail("'{}' is read from {}, which does not exist{}", input.relation.text, file.string(),
             hint.empty() ? "; name the folder of the facts with --input" : hint);
}

std::map<std::string, std::vector<OutputText>> output_texts(const Syntax& syntax) {
  std::map<std::string, std::vector<OutputText>> texts;
  std::map<std::string, Place> taken;
  for (const Transfer& output : syntax.transfers) {
    if (output.kind != Transfer::Kind::kOutput) continue;
    OutputText text{saved_name(output), output.delimiter};
    for (const Attribute& attribute : syntax.relations.at(output.relation.text).attributes) {
      if (output.has_header) text.header.push_back(attribute.name);
    }
    std::vector<OutputText>& own = texts[output.relation.text];
    if (std::ranges::count(own, text) > 0) continue;
    if (const auto [other, is_new] = taken.emplace(text.file, output.relation.place); !is_new) {
      output.relation.place.fail("{} is also written by the .output at {}; give one another filename", text.file,
                                 other->second.name());
    }
    own.push_back(std::move(text));
  }
  return texts;
}

}  // namespace ptxtune::resident::rules::souffle
