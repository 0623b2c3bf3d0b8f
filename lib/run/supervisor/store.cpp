#include "supervisor/store.hpp"

#include <algorithm>
#include <set>

#include "base/earlier_results.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/inputs.hpp"
#include "formats/serialize.hpp"

namespace ptxtune::supervisor {
namespace {

std::string shard_text(const std::optional<Shard>& shard) {
  return shard ? fmt::format("shard {}/{}", shard->index, shard->count) : "a whole plan";
}

}  // namespace

Store::Store(fs::path file, const Verdicts& header, bool fresh) : file_(std::move(file)), fresh_(fresh) {
  if (ptxtune::is_stream(file_)) return;
  if (fs::is_directory(file_)) {
    throw InputError("{}: this is a folder; -o takes a file, such as {}", file_.string(),
                     (file_ / "verdicts.json").string());
  }
  if (file_.has_parent_path()) fs::create_directories(file_.parent_path());
  note_input(file_);
  journal_.emplace(file_.string() + ".journal");
  if (fs::exists(file_) && fs::file_size(file_) > 0) read_earlier_file(header);
  for (Verdict& verdict : journal_->recover()) {
    earlier_winner_.reset();
    if (verdict.key.empty()) continue;
    Earlier& place = earlier_[verdict.key];
    place = {std::move(verdict), true};
  }
}

void Store::read_earlier_file(const Verdicts& header) {
  Verdicts earlier;
  try {
    earlier = read_verdicts(file_);
  } catch (const InputError& error) {
    throw InputError("{}: refusing to replace a file that is not verdicts; move it, or choose another output ({})",
                     file_.string(), error.what());
  }
  if (earlier.kernel != header.kernel) {
    throw InputError("{}: it holds verdicts of kernel '{}', not '{}'; move it, or choose another output",
                     file_.string(), earlier.kernel, header.kernel);
  }
  if (header.shard && earlier.shard != header.shard && !fresh_) {
    throw InputError("{}: it holds verdicts of {}, not {}; choose another output, or pass --fresh", file_.string(),
                     shard_text(earlier.shard), shard_text(header.shard));
  }
  file_is_whole_ = true;
  file_is_complete_ = earlier.complete;
  merged_ = earlier.merged_shards > 0 && !fresh_;
  if (earlier.complete && !merged_) earlier_winner_ = earlier.best;
  earlier_answers_ = std::move(earlier.answers);
  earlier_services_ = std::move(earlier.services);
  for (Verdict& verdict : earlier.candidates) {
    if (verdict.key.empty()) continue;
    if (verdict.status == Status::kNotRun) {
      if (verdict.gpu_seconds > 0) abandoned_[verdict.key] = std::move(verdict);
      continue;
    }
    Earlier& place = earlier_[verdict.key];
    place.verdict = std::move(verdict);
  }
}

void Store::keep_earlier(const Verdicts& header) const {
  Verdicts kept = file_is_whole_ ? read_verdicts(file_) : header;
  std::unordered_map<std::string, std::size_t> places;
  for (const Verdict& verdict : kept.candidates) places.emplace(verdict.id, places.size());
  std::vector<Verdict> unfiled;
  for (const auto& [key, earlier] : earlier_) {
    const auto place = places.find(earlier.verdict.id);
    const bool is_filed = place != places.end() && kept.candidates[place->second].key == key &&
                          kept.candidates[place->second].status != Status::kNotRun;
    if (!is_filed) unfiled.push_back(earlier.verdict);
  }
  const bool has_results =
      std::ranges::any_of(kept.candidates, [](const Verdict& one) { return one.status != Status::kNotRun; });
  if (has_results) keep_earlier_results(file_, format_verdicts(kept));
  // A killed run left these in the journal alone. They may be of several runs, and a file has each ID once.
  std::ranges::sort(unfiled, {}, &Verdict::key);
  while (!unfiled.empty()) {
    Verdicts part = has_results ? header : kept;
    part.notes = {
        "these verdicts are from the journal of an unfinished run, whose problem and settings may have been others"};
    part.candidates.clear();
    std::set<std::string> ids;
    std::erase_if(unfiled, [&](const Verdict& verdict) {
      const bool is_first = ids.insert(verdict.id).second;
      if (is_first) part.candidates.push_back(verdict);
      return is_first;
    });
    part.complete = false;
    rank(part);
    keep_earlier_results(file_, format_verdicts(part));
  }
}

void Store::begin(const Verdicts& header) {
  if (!journal_) return;
  if (fresh_) {
    if (!earlier_.empty()) keep_earlier(header);
    journal_->clear();
    earlier_.clear();
    abandoned_.clear();
    earlier_winner_.reset();
  }
  if (fresh_ || !file_is_whole_) write_verdicts(file_, header);
}

std::optional<Verdict> Store::take(const std::string& key) {
  auto found = earlier_.extract(key);
  return found ? std::optional(std::move(found.mapped().verdict)) : std::nullopt;
}

std::optional<Verdict> Store::take_abandoned(const std::string& key) {
  auto found = abandoned_.extract(key);
  return found ? std::optional(std::move(found.mapped())) : std::nullopt;
}

void Store::require_others_kept(const std::string& only) const {
  const auto lost = std::ranges::count_if(earlier_, [&](const auto& one) { return one.second.verdict.id != only; });
  if (lost == 0) return;
  throw InputError(
      "{}: --only would discard {} other verdicts, which were measured with another plan, GPU or settings; choose "
      "another output, or pass --fresh",
      file_.string(), lost);
}

std::optional<std::string> Store::standing_winner() const { return earlier_.empty() ? earlier_winner_ : std::nullopt; }

std::vector<Answer> Store::standing_answers() const {
  return standing_winner() ? earlier_answers_ : std::vector<Answer>{};
}

std::vector<Service> Store::earlier_services() const {
  return earlier_.empty() && !fresh_ ? earlier_services_ : std::vector<Service>{};
}

void Store::record(const Verdict& verdict) {
  earlier_winner_.reset();
  if (journal_) journal_->append(verdict);
}

void Store::sync_if_due() {
  if (journal_) journal_->sync_if_due();
}

void Store::finish(const Verdicts& verdicts) {
  if (journal_ && !earlier_.empty() && (verdicts.complete || file_is_complete_)) keep_earlier(verdicts);
  if (journal_ && !verdicts.complete) {
    // `tune` may not have come to these yet.
    for (const auto& [key, earlier] : earlier_) {
      if (!earlier.journalled) journal_->append(earlier.verdict);
    }
    journal_->sync();
  }
  write_verdicts(file_, verdicts);
  if (journal_ && verdicts.complete) journal_->clear();
}

}  // namespace ptxtune::supervisor
