#include "formats/serialize.hpp"

#include "base/files.hpp"
#include "base/log.hpp"
#include "formats/plan_files.hpp"
#include "formats/signature_cache.hpp"
#include "formats/wire.hpp"
#include "input/text_file.hpp"

namespace ptxtune {
namespace {

/// An entry that is left out is the PTX's only one, or else the kernel's name.
void name_missing_entries(Plan& plan, const PlanFolder& folder) {
  SignatureCache cache(folder);
  wire::for_each_candidate(plan, [&](Candidate& candidate) {
    for (Launch& launch : candidate.launches) {
      if (!launch.entry.empty()) continue;
      const auto* const signatures = std::get_if<ptx::Signatures>(&cache.of(launch.ptx));
      launch.entry =
          signatures != nullptr && signatures->entries.size() == 1 ? signatures->entries[0].name : plan.kernel;
    }
  });
}

fs::path real_folder_of(const fs::path& file) { return fs::weakly_canonical(fs::absolute(file).parent_path()); }

}  // namespace

Plan read_plan(const fs::path& path) {
  const fs::path file = file_or_inside(path, "plan.json");
  Plan plan = wire::parse_plan_as_written(read_text(file, kMaxJsonBytes), file.string());
  const PlanFolder folder(file.parent_path());
  name_missing_entries(plan, folder);
  for (Knob& knob : plan.knobs) knob.file = (real_folder_of(file) / knob.file).lexically_normal();
  check_plan(plan, folder, file.string());
  return plan;
}

std::string format_readable_plan(const Plan& plan, const fs::path& path, std::uint64_t most_bytes) {
  std::string text = format_plan(plan, real_folder_of(path));
  if (text.size() > most_bytes) {
    throw InputError(
        "{}: the plan of {} candidates would have {} bytes, and ptxtune reads at most {}, so it is not written; narrow "
        "the space "
        "with constraints or --set, or search it with `ptxtune tune --evals N`",
        path.string(), plan.candidates.size(), text.size(), most_bytes);
  }
  try {
    wire::parse_plan_as_written(text, path.string());
  } catch (const InputError& error) {
    throw InputError(
        "the plan is not written, because ptxtune could not read it back; make the space or the spec smaller: {}",
        error.what());
  }
  return text;
}

Verdicts read_verdicts(const fs::path& path) {
  const fs::path file = file_or_inside(path, "verdicts.json");
  return parse_verdicts(read_text(file, kMaxJsonBytes), file.string());
}

void write_verdicts(const fs::path& path, const Verdicts& verdicts) {
  const std::string text = format_verdicts(verdicts);
  write_file(path, text, Durability::kSynced);
  if (text.size() <= kMaxJsonBytes) return;
  log::warn("{} is whole, but above the {} bytes that ptxtune reads; use fewer candidates or repeats", path.string(),
            kMaxJsonBytes);
}

}  // namespace ptxtune
