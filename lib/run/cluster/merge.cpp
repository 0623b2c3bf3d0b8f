#include "cluster/merge.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "base/earlier_results.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/journal_file.hpp"
#include "formats/kernel_table.hpp"
#include "formats/serialize.hpp"

namespace ptxtune::cluster {
namespace {

Shard shard_of(const ShardFile& file) {
  if (file.verdicts.shard) return *file.verdicts.shard;
  throw InputError("{}: these verdicts are not a shard; merge takes files that `ptxtune-runner --shard I/N` wrote",
                   file.origin);
}

std::string model_of(const DeviceInfo& device) {
  return fmt::format("{} ({})", device.name, device.compute_capability);
}

void require_alike(const ShardFile& first, const ShardFile& other) {
  const auto require = [&](std::string_view what, const auto& ours, const auto& theirs, std::string_view fix) {
    if (ours == theirs) return;
    throw InputError("{} and {} are shards of different {}, {} and {}; {}", first.origin, other.origin, what, ours,
                     theirs, fix);
  };
  const Verdicts& a = first.verdicts;
  const Verdicts& b = other.verdicts;
  require("kernels", a.kernel, b.kernel, "merge the shards of one plan");
  require("plans", a.plan_digest, b.plan_digest, "run every shard on the same plan");
  require("splits", fmt::format("{}-way", shard_of(first).count), fmt::format("{}-way", shard_of(other).count),
          "give every shard the same N in --shard I/N");
  require("GPU models", model_of(a.device), model_of(b.device),
          "their times cannot be ranked together, so ask for one model");
  require("objectives", a.objective, b.objective, "give every shard the same flags");
  require("settings", as_json(a.settings).dump(), as_json(b.settings).dump(), "give every shard the same flags");
}

/// `shards` are sorted by index.
void require_each_once(const std::vector<ShardFile>& shards) {
  const std::uint32_t count = shard_of(shards.front()).count;
  std::vector<std::string> missing;
  std::uint32_t expected = 0;
  const auto skip_to = [&](std::uint32_t index) {
    if (index == expected + 1) missing.push_back(fmt::format("{}/{}", expected, count));
    if (index > expected + 1) missing.push_back(fmt::format("{}/{} to {}/{}", expected, count, index - 1, count));
    expected = index + 1;
  };
  for (std::size_t i = 0; i < shards.size(); ++i) {
    const std::uint32_t index = shard_of(shards[i]).index;
    if (index < expected) {
      throw InputError("{} and {} are both shard {}/{}; give each shard once", shards[i - 1].origin, shards[i].origin,
                       index, count);
    }
    skip_to(index);
  }
  skip_to(count);
  if (missing.empty()) return;
  throw InputError("missing shards: {}; run each with `ptxtune-runner PLAN --shard I/{} -o FILE`, then merge again",
                   fmt::join(missing, ", "), count);
}

void take_heading(Verdicts& merged, const ShardFile& shard) {
  const Verdicts& own = shard.verdicts;
  const auto note = [&](std::string text) {
    if (std::find(merged.notes.begin(), merged.notes.end(), text) == merged.notes.end())
      merged.notes.push_back(std::move(text));
  };
  for (const std::string& text : own.notes) note(text);
  const std::string name = fmt::format("shard {}/{}", shard_of(shard).index, shard_of(shard).count);
  if (!own.complete) note(name + " is unfinished; the runner measures what it left");
  if (own.device.driver != merged.device.driver) {
    note(fmt::format("{} ran on driver {}, not {}; the runner keeps only what its own driver measured", name,
                     own.device.driver, merged.device.driver));
  }
  if (!merged.doubt) merged.doubt = own.doubt;
  if (!merged.doubt && own.reference != merged.reference) {
    merged.doubt = Doubt{
        Doubt::Kind::kDisagreement,
        "the shards took different configurations for right; run ptxtune-runner on the merged file, which settles it"};
  }
  if (merged.answers.empty()) merged.answers = own.answers;
  if (merged.entry.empty()) merged.entry = own.entry;
  merged.complete &= own.complete;
  merged.budget_exhausted |= own.budget_exhausted;
}

/// Shards were dealt in turn, so taking from each in turn restores the plan's order.
void take_candidates(Verdicts& merged, std::vector<ShardFile>& shards) {
  std::size_t rounds = 0;
  for (const ShardFile& shard : shards) rounds = std::max(rounds, shard.verdicts.candidates.size());
  for (std::size_t round = 0; round < rounds; ++round) {
    for (ShardFile& shard : shards) {
      if (round >= shard.verdicts.candidates.size()) continue;
      Verdict& verdict = merged.candidates.emplace_back(std::move(shard.verdicts.candidates[round]));
      if (verdict.device.empty() && verdict.status != Status::kNotRun) verdict.device = shard.verdicts.device.uuid;
      if (verdict.device == merged.device.uuid) verdict.device.clear();
    }
  }
  std::stable_partition(merged.candidates.begin(), merged.candidates.end(),
                        [](const Verdict& verdict) { return !verdict.unsafe_candidate; });
}

void check_verdicts_file(const fs::path& output, const std::string& kernel) {
  const auto refuse = [&](std::string_view held) {
    throw InputError("{}: it holds {}; move it, or choose another output", output.string(), held);
  };
  if (fs::is_directory(output)) throw InputError("{}: this is a folder; -o takes a file", output.string());
  if (!fs::is_regular_file(output) || fs::file_size(output) == 0) return;
  Verdicts earlier;
  try {
    earlier = read_verdicts(output);
  } catch (const InputError&) {
    refuse("something that is not verdicts");
  }
  if (earlier.kernel != kernel) refuse(fmt::format("verdicts of kernel '{}', not '{}'", earlier.kernel, kernel));
  if (earlier.shard) refuse(fmt::format("shard {}/{}", earlier.shard->index, earlier.shard->count));
}

void write_merged(const fs::path& output, const Verdicts& merged) {
  if (output.has_parent_path()) fs::create_directories(output.parent_path());
  std::optional<JournalFile> lock;  // A runner holds this while it writes the same file.
  if (!is_stream(output)) lock.emplace(output.string() + ".journal");
  if (lock && fs::exists(output) && fs::file_size(output) > 0) {
    const Verdicts earlier = read_verdicts(output);
    if (!earlier.candidates.empty() && earlier != merged) keep_earlier_results(output, format_verdicts(earlier));
  }
  write_verdicts(output, merged);
}

}  // namespace

Verdicts merge_shards(std::vector<ShardFile> shards) {
  if (shards.empty()) throw InputError("there are no shards to merge");
  for (const ShardFile& shard : shards) require_alike(shards.front(), shard);
  std::stable_sort(shards.begin(), shards.end(),
                   [](const ShardFile& a, const ShardFile& b) { return shard_of(a).index < shard_of(b).index; });
  require_each_once(shards);

  Verdicts merged = shards.front().verdicts;
  merged.candidates.clear();
  merged.shard.reset();
  merged.merged_shards = static_cast<std::uint32_t>(shards.size());
  for (const ShardFile& shard : shards) take_heading(merged, shard);
  take_candidates(merged, shards);
  std::vector<const Verdict*> field;
  field.reserve(merged.candidates.size());
  for (const Verdict& one : merged.candidates) field.push_back(&one);
  const Verdict* fastest = first_of_fastest(field, merged.start, merged.objective);
  rank(merged, fastest != nullptr ? std::optional(fastest->id) : std::nullopt);
  // Shards of a release that made no audits are taken as they are.
  const bool has_audits =
      std::ranges::any_of(merged.candidates, [](const Verdict& one) { return one.audit.has_value(); });
  for (Verdict& one : merged.candidates) {
    if (has_audits && one.id == merged.best) flag_if_unaudited(one);
  }
  check_verdicts(merged, "the shards together");
  return merged;
}

void check_output(const RunFiles& files, const std::string& kernel) {
  std::ignore = files.earlier_list();
  for (std::size_t p = 0; p < files.size(); ++p) check_verdicts_file(files.verdicts(p), kernel);
}

Results merge_files(const std::vector<fs::path>& inputs, const fs::path& output) {
  std::vector<Results> shards;
  for (const fs::path& input : inputs) {
    const Results& shard = shards.emplace_back(read_results(input));
    if (shard.runs.size() == shards.front().runs.size()) continue;
    throw InputError(
        "{} and {} are shards of different plans, with {} and {} problems; run every shard on the same plan",
        shards.front().file.string(), shard.file.string(), shards.front().runs.size(), shard.runs.size());
  }
  const Results& first = shards.at(0);
  const RunFiles files(output, first);
  Results merged = files.blank_results(first.sweep.plan.empty() ? "" : first.file.parent_path() / first.sweep.plan);
  for (std::size_t p = 0; p < files.size(); ++p) {
    std::vector<ShardFile> own;
    own.reserve(shards.size());
    for (Results& shard : shards) own.push_back({shard.file.string(), std::move(shard.runs[p])});
    merged.runs.push_back(merge_shards(std::move(own)));
  }
  check_output(files, merged.sweep.kernel);
  sum_up(merged);
  choose_kernels(merged, first.sweep.selection);
  for (std::size_t p = 0; p < files.size(); ++p) write_merged(files.verdicts(p), merged.runs[p]);
  files.write_list(merged.sweep);
  return merged;
}

}  // namespace ptxtune::cluster
