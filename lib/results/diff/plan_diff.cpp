#include "diff/plan_diff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "formats/serialize.hpp"

namespace ptxtune::report {
namespace {

/// Puts each file's digest in the place of its name.
class ContentNamer {
 public:
  explicit ContentNamer(const PlanFolder& folder) : folder_(folder) {}

  void operator()(Plan& plan) const {
    rename(plan.buffers);
    for (Check& check : plan.checks) {
      auto* const values = std::get_if<ValuesCheck>(&check);
      if (values == nullptr) continue;
      rename(values->file);
      for (auto& [inputs, file] : values->other_files) rename(file);
    }
    for (Output& output : plan.outputs) {
      for (Coding& coding : output.codings) rename(coding.names);
    }
    if (plan.reference) rename(plan.reference->candidate);
    for (Candidate& candidate : plan.candidates) rename(candidate);
  }

 private:
  void rename(std::string& file) const {
    if (!file.empty()) file = "content:" + folder_.fingerprint(file).substr(0, 16);
  }
  void rename(std::vector<Buffer>& buffers) const {
    for (Buffer& buffer : buffers) {
      if (auto* init = std::get_if<FileInit>(&buffer.init)) rename(init->path);
    }
  }
  void rename(Candidate& candidate) const {
    candidate.listed.clear();  // Order is not compared.
    rename(candidate.buffers);
    for (Launch& launch : candidate.launches) {
      rename(launch.ptx);
      rename(launch.cubin);
    }
  }

  const PlanFolder& folder_;
};

/// The parts of a value, each under the suffix that it adds to the field's name.
using Members = std::map<std::string, const Json*>;

std::string item_name(const Json& item) {
  for (const char* key : {"name", "path", "buffer"}) {
    if (item.contains(key) && item[key].is_string()) return item[key].get<std::string>();
  }
  return "";
}

Members members_of(const Json& value, const std::string& field) {
  // In these lists an item is known by its name. In any other, such as `args`, its position matters.
  static const std::set<std::string> kUnordered = {"buffers", "checks", "conditions", "fills",
                                                   "outputs", "sizes",  "symbols",    "trace"};
  Members members;
  if (value.is_object()) {
    for (const auto& [key, member] : value.items()) members[(field.empty() ? "" : ".") + key] = &member;
    return members;
  }
  std::vector<const Json*> items;
  for (const Json& item : value) items.push_back(&item);
  const bool unordered = kUnordered.contains(field.substr(field.rfind('.') + 1));
  if (unordered) std::sort(items.begin(), items.end(), [](const Json* a, const Json* b) { return *a < *b; });
  for (const Json* item : items) {
    std::string name = unordered ? item_name(*item) : std::to_string(members.size());
    while (!members.emplace(fmt::format("[{}]", name), item).second) name += '\'';
  }
  return members;
}

bool is_list_of_records(const Json& value) { return value.is_array() && !value.empty() && value[0].is_structured(); }

void compare_fields(const Json& before, const Json& after, const std::string& field,
                    std::vector<FieldChange>& changes) {
  if (before == after) return;
  const bool objects = before.is_object() && after.is_object();
  const bool lists = (is_list_of_records(before) && (after.is_array() || after.is_null())) ||
                     (is_list_of_records(after) && (before.is_array() || before.is_null()));
  if (!objects && !lists) return changes.push_back({field, before, after});
  static const Json kAbsent;
  Members old_members = members_of(before, field);
  Members new_members = members_of(after, field);
  for (const auto& [name, value] : old_members) new_members.emplace(name, &kAbsent);
  for (const auto& [name, value] : new_members) {
    compare_fields(*old_members.emplace(name, &kAbsent).first->second, *value, field + name, changes);
  }
}

struct PlannedEntry {
  PlanEntry entry;
  Json fields;
};

/// Moves the candidates and the excluded out of the plan.
std::map<std::string, PlannedEntry> take_entries(Plan& plan) {
  std::map<std::string, PlannedEntry> entries;
  for (const Candidate& candidate : std::exchange(plan.candidates, {})) {
    entries[candidate.id] = {{candidate.id, candidate.dims, "candidate"}, as_json(candidate)};
  }
  for (const Excluded& excluded : std::exchange(plan.excluded, {})) {
    entries[excluded.id] = {{excluded.id, excluded.dims, std::string(name_of(excluded.status))}, as_json(excluded)};
  }
  return entries;
}

std::vector<FieldChange> entry_changes(const PlannedEntry& before, const PlannedEntry& after) {
  if (before.entry.status != after.entry.status) return {{"status", before.entry.status, after.entry.status}};
  std::vector<FieldChange> changes;
  compare_fields(before.fields, after.fields, "", changes);
  return changes;
}

}  // namespace

PlanDiff diff_plans(Plan before, const PlanFolder& old_folder, Plan after, const PlanFolder& new_folder) {
  ContentNamer{old_folder}(before);
  ContentNamer{new_folder}(after);
  std::map<std::string, PlannedEntry> old_entries = take_entries(before);
  PlanDiff diff{.kernel = after.kernel};
  for (auto& [id, now] : take_entries(after)) {
    const auto was = old_entries.extract(id);
    if (was) now.entry.fields = entry_changes(was.mapped(), now);
    if (was && now.entry.fields.empty()) {
      ++diff.unchanged;
    } else {
      (was ? diff.changed : diff.added).push_back(std::move(now.entry));
    }
  }
  for (auto& [id, was] : old_entries) diff.removed.push_back(std::move(was.entry));
  for (auto* entries : {&diff.added, &diff.removed, &diff.changed}) {
    std::stable_sort(entries->begin(), entries->end(),
                     [](const PlanEntry& a, const PlanEntry& b) { return a.dims < b.dims; });
  }
  compare_fields(as_json(before), as_json(after), "", diff.fields);
  return diff;
}

}  // namespace ptxtune::report
