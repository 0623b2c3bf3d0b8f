#include "formats/serialize.hpp"

#include "base/files.hpp"
#include "base/log.hpp"
#include "formats/plan_files.hpp"
#include "formats/signature_cache.hpp"
#include "formats/wire.hpp"
#include "input/text_file.hpp"

namespace ptxtune {
namespace {

void write_document(const fs::path& path, const std::string& text, Durability durability) {
  write_file(path, text, durability);
  if (text.size() <= kMaxJsonBytes) return;
  log::warn("{} is whole, but above the {} bytes that ptxtune reads; use fewer candidates or repeats", path.string(),
            kMaxJsonBytes);
}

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

}  // namespace

Plan read_plan(const fs::path& path) {
  const fs::path file = file_or_inside(path, "plan.json");
  Plan plan = wire::parse_plan_as_written(read_text(file, kMaxJsonBytes), file.string());
  const PlanFolder folder(file.parent_path());
  name_missing_entries(plan, folder);
  check_plan(plan, folder, file.string());
  return plan;
}

void write_plan(const fs::path& path, const Plan& plan) {
  write_document(path, format_plan(plan), Durability::kUnsynced);
}

Verdicts read_verdicts(const fs::path& path) {
  const fs::path file = file_or_inside(path, "verdicts.json");
  return parse_verdicts(read_text(file, kMaxJsonBytes), file.string());
}

void write_verdicts(const fs::path& path, const Verdicts& verdicts) {
  write_document(path, format_verdicts(verdicts), Durability::kSynced);
}

}  // namespace ptxtune
