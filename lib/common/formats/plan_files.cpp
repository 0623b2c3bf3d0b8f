#include "formats/plan_files.hpp"

#include <algorithm>
#include <array>
#include <set>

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

/// The data that a program's host made for its kernels. A buffer of one value throughout holds none.
std::vector<Buffer> data_among(std::vector<Buffer> buffers) {
  std::erase_if(buffers, [](const Buffer& buffer) {
    return std::holds_alternative<std::monostate>(buffer.init) || std::holds_alternative<FillInit>(buffer.init);
  });
  std::ranges::sort(buffers, {}, &Buffer::name);
  return buffers;
}

/// Likewise, in the order in which it was given, and without repeats.
std::vector<Arg> values_of_variables(const Candidate& candidate) {
  std::map<std::string_view, const Arg*> latest;
  std::vector<Arg> values;
  for (const Launch& launch : candidate.launches) {
    for (const Symbol& symbol : launch.symbols) {
      const Arg* before = std::exchange(latest[symbol.name], &symbol.value);
      if (before == nullptr || *before != symbol.value) values.push_back(symbol.value);
    }
  }
  return values;
}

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
  for (const Output& output : plan.outputs) std::ranges::for_each(output.codings, add, &Coding::names);
  for (const Launch* launch : kernels_of(candidate)) std::ranges::for_each(std::array{launch->ptx, launch->cubin}, add);
  return files;
}

const Loan* PlanFolder::loan_of(const Buffer& buffer) const {
  const auto* file = std::get_if<FileInit>(&buffer.init);
  std::error_code unreadable;
  return file != nullptr && file->loan && !fs::exists(resolve(file->path), unreadable) ? &*file->loan : nullptr;
}

std::vector<Buffer> buffers_of(const Plan& plan, const Candidate& candidate) {
  std::vector<Buffer> buffers = overlaid(plan.buffers, candidate.buffers, &Buffer::name);
  for (Buffer& buffer : buffers) buffer.is_opaque = plan.recorded && !is_float(buffer.type);
  return buffers;
}

std::vector<const Launch*> kernels_of(const Candidate& candidate) {
  std::set<std::array<std::string_view, 3>> seen;
  std::vector<const Launch*> firsts;
  for (const Launch& launch : candidate.launches) {
    if (seen.insert({launch.ptx, launch.cubin, launch.entry}).second) firsts.push_back(&launch);
  }
  return firsts;
}

std::map<std::string, std::vector<std::string>> entries_by_ptx(const Candidate& candidate) {
  std::map<std::string, std::vector<std::string>> entries;
  for (const Launch* launch : kernels_of(candidate)) {
    if (!launch->ptx.empty()) entries[launch->ptx].push_back(launch->entry);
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

bool has_recorded_reference(const Plan& plan) {
  return plan.recorded && !plan.checks.empty() && plan.reference && plan.reference->kind != Reference::Kind::kFirst;
}

const Reference* plain_reference_of(const Plan& plan) {
  if (!plan.reference || plan.reference->kind != Reference::Kind::kPlain) return nullptr;
  return std::ranges::any_of(plan.checks, needs_reference) ? &*plan.reference : nullptr;
}

bool vary_alike(const Plan& plan, const Candidate& one, const Candidate* other, InputSet inputs) {
  const Candidate plain;
  const std::vector<Buffer> ones = buffers_of(plan, one);
  const std::vector<Buffer> others = buffers_of(plan, other != nullptr ? *other : plain);
  if (!vary_alike(ones, others, inputs)) return false;
  if (!plan.recorded || inputs == InputSet::kPlanned) return true;
  // What the host made for one of them alone may be made from a shared input, and would not follow its variation.
  return data_among(ones) == data_among(others) &&
         (other == nullptr || values_of_variables(one) == values_of_variables(*other));
}

}  // namespace ptxtune
