#include "tuner/search_journal.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "formats/serialize.hpp"
#include "input/json.hpp"

namespace ptxtune::tune {
namespace {

std::string space_text(const space::Definition& definition) {
  std::string text;
  for (const Dimension& dimension : definition.dimensions) {
    text += "\n" + dimension.name;
    for (const DimValue& value : dimension.values) text += " " + to_string(value);
  }
  for (const space::Constraint& constraint : definition.constraints) text += "\n" + constraint.expression.text();
  for (const Config& config : definition.listed) text += "\n" + config_text(config);
  for (const auto& [name, value] : definition.constants) text += fmt::format("\n{}={}", name, value);
  return text;
}

/// What was tried under the same `key`, up to any damage. Cuts off the rest.
std::vector<Config> recover(JournalFile& journal, const std::string& key, bool fresh) {
  constexpr std::string_view kTag = "ptxtune.search.v1 ";
  const std::string origin = journal.path().string();
  const std::string text = read_file(origin, kMaxJsonBytes);
  if (!text.starts_with(kTag.substr(0, text.size()))) {
    throw InputError("{} is not a search's journal and is left as it is; remove it, or choose another folder with -o",
                     origin);
  }
  const std::string header = fmt::format("{}{}\n", kTag, key);
  std::vector<Config> tried;
  std::size_t kept = !fresh && text.starts_with(header) ? header.size() : 0;
  for (const std::string_view line : whole_lines(kept > 0 ? std::string_view(text).substr(kept) : "")) {
    try {
      tried.push_back(config_from_json(parse_json(line, origin), origin));
    } catch (const InputError&) {
      break;
    }
    kept += line.size() + 1;
  }
  journal.truncate(kept);
  if (kept == 0) journal.write(header);
  return tried;
}

}  // namespace

SearchJournal::SearchJournal(const fs::path& file, const std::string& setup, const space::Definition& space, bool fresh)
    : file_(file),
      earlier_(recover(file_, fingerprint(setup + space_text(space)), fresh)),
      recorded_(earlier_.begin(), earlier_.end()) {}

void SearchJournal::record(const Config& config) {
  if (recorded_.insert(config).second) file_.write(compact_json(as_json(config)) + "\n");
}

}  // namespace ptxtune::tune
