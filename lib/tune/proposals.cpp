#include "tune/proposals.hpp"

#include <algorithm>
#include <utility>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "formats/serialize.hpp"
#include "input/json.hpp"
#include "planner/whole_plan.hpp"

namespace ptxtune::tune {
namespace {

std::string space_text(const space::Definition& definition) {
  std::string text;
  for (const Dimension& dimension : definition.dimensions) {
    text += "\n" + dimension.name;
    for (const DimValue& value : dimension.values) text += " " + to_string(value);
  }
  for (const space::Constraint& constraint : definition.constraints) text += "\n" + constraint.expression.text();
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

Proposals::Proposals(const spec::Settled& settled, search::Options options, bool has_budget,
                     const std::filesystem::path& folder)
    : settled_(settled),
      options_(std::move(options)),
      total_(options_.evals),
      journal_path_(folder / "search.journal") {
  if (settled.spec.start) options_.first.push_back(*settled.spec.start);
  if (!options_.evals && !has_budget) {
    total_ = planner::plannable_count(settled);
  } else if (settled.space.product() <= static_cast<double>(planner::kMaxPlanned)) {
    total_ = std::min(settled.space.count(), options_.evals.value_or(UINT64_MAX));
  } else if (options_.evals > planner::kMaxPlanned) {
    total_ = std::min(planner::plannable_count(settled), *options_.evals);
  } else if (!options_.evals) {
    options_.evals = planner::kMaxPlanned;
  }
}

std::uint64_t Proposals::model_width(unsigned jobs) const {
  constexpr std::uint64_t kNarrowest = 4;
  constexpr std::uint64_t kWithTheRunner = 2;
  return std::min(jobs + kWithTheRunner, std::max(kNarrowest, options_.evals.value_or(UINT64_MAX) / 4));
}

void Proposals::identify(const std::string& setup, bool fresh) {
  if (!learns()) return;
  const std::string key = fingerprint(fmt::format("{} {}{}", setup, options_.seed, space_text(settled_.spec.space)));
  const std::vector<Config> earlier = recover(journal_.emplace(journal_path_), key, fresh);
  if (!earlier.empty()) log::info("resuming a search that has tried {} configurations", earlier.size());
  recorded_.insert(earlier.begin(), earlier.end());
  options_.first.insert(options_.first.begin(), earlier.begin(), earlier.end());
}

std::vector<Config> Proposals::ask(std::uint64_t count) {
  if (!search_) search_.emplace(settled_.space, options_);
  return search_->ask(count);
}

void Proposals::record(const Config& config) {
  if (journal_ && recorded_.insert(config).second) journal_->write(compact_json(as_json(config)) + "\n");
}

void Proposals::tell(const Config& config, search::Outcome outcome) {
  if (search_ && learns()) search_->tell(config, outcome);
}

}  // namespace ptxtune::tune
