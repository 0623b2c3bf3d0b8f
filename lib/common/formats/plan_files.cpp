#include "formats/plan_files.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/inputs.hpp"
#include "base/text.hpp"
#include "formats/wire.hpp"

namespace ptxtune {
namespace {

template <typename Item>
std::vector<Item> overlaid(std::vector<Item> items, const std::vector<Item>& own, std::string Item::*key) {
  if (own.empty()) return items;
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < items.size(); ++i) places[items[i].*key] = i;
  for (const Item& item : own) {
    const auto place = places.find(item.*key);
    (place == places.end() ? items.emplace_back() : items[place->second]) = item;
  }
  return items;
}

bool climbs_out(const fs::path& relative) { return relative.empty() || *relative.begin() == ".."; }

}  // namespace

fs::path PlanFolder::resolve(std::string_view relative) const {
  const std::scoped_lock lock(mutex_);
  if (const auto known = resolved_.find(relative); known != resolved_.end()) return known->second;
  const auto outside = [&](std::string_view how) {
    return InputError("the path '{}' {}; a plan's files must be inside its folder, so copy the file there",
                      excerpt(relative, 200), how);
  };
  if (relative.empty() || relative.find('\0') != std::string_view::npos) throw outside("names no file");
  const fs::path inner = fs::path(relative).lexically_normal();
  if (inner.is_absolute()) throw outside("is absolute");
  if (climbs_out(inner)) throw outside("leaves the folder");

  std::error_code failure;
  const fs::path real_root = fs::weakly_canonical(fs::absolute(root_ / "."), failure);
  const fs::path real = failure ? fs::path() : fs::weakly_canonical(real_root / inner, failure);
  if (failure) throw_file_error("read", root_ / inner, failure.value());
  if (climbs_out(real.lexically_relative(real_root))) throw outside("leaves the folder through a link");
  note_input(real);
  return resolved_[std::string(relative)] = root_ / inner;
}

std::vector<fs::path> PlanFolder::files_of(const Plan& plan, const Candidate& candidate) const {
  std::vector<fs::path> files;
  const auto add = [&](const std::string& relative) {
    if (!relative.empty()) files.push_back(resolve(relative));
  };
  for (const std::vector<Buffer>* buffers : {&plan.buffers, &candidate.buffers}) {
    for (const Buffer& buffer : *buffers) {
      if (const auto* file = std::get_if<FileInit>(&buffer.init); file != nullptr && !file->loan) add(file->path);
    }
  }
  for (const Check& check : plan.checks) {
    const auto* values = std::get_if<ValuesCheck>(&check);
    if (values == nullptr) continue;
    add(values->file);
    for (const auto& [inputs, file] : values->other_files) add(file);
  }
  for (const Launch& launch : candidate.launches) std::ranges::for_each(std::array{launch.ptx, launch.cubin}, add);
  return files;
}

const Loan* PlanFolder::loan_of(const Buffer& buffer) const {
  const auto* file = std::get_if<FileInit>(&buffer.init);
  std::error_code unreadable;
  return file != nullptr && file->loan && !fs::exists(resolve(file->path), unreadable) ? &*file->loan : nullptr;
}

std::vector<Buffer> buffers_of(const Plan& plan, const Candidate& candidate) {
  return overlaid(plan.buffers, candidate.buffers, &Buffer::name);
}

std::vector<std::string> entries_in(const Candidate& candidate, const std::string& ptx) {
  std::vector<std::string> entries;
  for (const Launch& launch : candidate.launches) {
    if (launch.ptx == ptx && std::ranges::count(entries, launch.entry) == 0) entries.push_back(launch.entry);
  }
  return entries;
}

std::vector<TraceField> trace_of(const Plan& plan, const Candidate& candidate) {
  return overlaid(plan.trace, candidate.trace, &TraceField::path);
}

bool needs_reference(const Check& check) {
  return std::visit(
      wire::Overloaded{[](const ValuesCheck& values) { return values.file.empty(); },
                       [](const DigestCheck& digest) { return !digest.digest; },
                       [](const RowsCheck& rows) { return !rows.rows || (!rows.checksum && !rows.columns.empty()); }},
      check);
}

}  // namespace ptxtune
