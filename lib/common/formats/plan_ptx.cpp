#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/arguments.hpp"
#include "formats/machine_code.hpp"
#include "formats/signature_cache.hpp"
#include "formats/wire.hpp"
#include "input/text_file.hpp"

namespace ptxtune {
namespace {

std::optional<std::string> launch_mismatch(const Launch& launch, const ptx::Signatures& signatures) {
  if (const auto* entry = signatures.find(launch.entry)) return argument_mismatch(launch, *entry);
  std::vector<std::string> names;
  names.reserve(signatures.entries.size());
  for (const auto& entry : signatures.entries) names.push_back(entry.name);
  return fmt::format("{} has no entry '{}'{}", launch.ptx, launch.entry, suggestion(launch.entry, names));
}

}  // namespace

const SignatureCache::Entry& SignatureCache::of(const std::string& ptx) {
  const auto [entry, is_new] = entries_.try_emplace(ptx);
  if (!is_new) return entry->second;
  try {
    return entry->second = ptx::read_signatures(read_code(folder_.resolve(ptx), kMaxJsonBytes), ptx);
  } catch (const InputError& error) {
    return entry->second = std::string(error.what());
  }
}

std::vector<std::string> ptx_problems(const Plan& plan, const PlanFolder& folder) {
  SignatureCache cache(folder);
  std::set<std::string_view> malformed;
  std::set<std::string_view> cubins;
  std::vector<std::string> problems;
  wire::for_each_candidate(plan, [&](const Candidate& candidate) {
    for (const Launch& launch : candidate.launches) {
      if (!launch.cubin.empty() && cubins.insert(launch.cubin).second &&
          !is_machine_code(read_file(folder.resolve(launch.cubin), kMaxJsonBytes)))
        problems.push_back(fmt::format("{} is not a cubin or a fatbin, or is cut short", launch.cubin));
      if (launch.ptx.empty()) continue;
      const SignatureCache::Entry& file = cache.of(launch.ptx);
      if (const auto* error = std::get_if<std::string>(&file)) {
        if (malformed.insert(launch.ptx).second) problems.push_back(*error);
      } else if (const auto mismatch = launch_mismatch(launch, std::get<ptx::Signatures>(file))) {
        problems.push_back(fmt::format("candidate {} ({}): {}", candidate.id, config_text(candidate.dims), *mismatch));
      }
    }
  });
  return problems;
}

}  // namespace ptxtune
