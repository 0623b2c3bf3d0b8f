#include <map>
#include <utility>

#include "diff/diff_report.hpp"
#include "input/json_object.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

std::string field_value_text(const Json& value) {
  if (value.is_null()) return "absent";
  return gist_of(value.is_string() ? value.get<std::string>() : value.dump());
}

void add_limited(Document& document, const char* heading, Table table, std::size_t top) {
  if (table.rows.empty()) return;
  const std::size_t shown = rows_shown(table.rows.size(), top);
  table.rows_left_out = table.rows.size() - shown;
  table.rows.resize(shown);
  document.blocks.emplace_back(Heading{heading});
  document.blocks.emplace_back(std::move(table));
}

Table shared_fields_table(const std::vector<FieldChange>& fields) {
  Table table{.columns = {{"field"}, {"old"}, {"new"}}};
  for (const FieldChange& change : fields) {
    table.rows.push_back({{change.field, field_value_text(change.before), field_value_text(change.after)}});
  }
  return table;
}

Table entries_table(const std::vector<PlanEntry>& entries) {
  Table table{.columns = {{"candidate"}, {"ID"}, {""}}};
  for (const PlanEntry& entry : entries) {
    table.rows.push_back(
        {{config_text(entry.dims), entry.id, entry.status == "candidate" ? "" : "excluded: " + entry.status}});
  }
  return table;
}

Table changed_table(const std::vector<PlanEntry>& entries) {
  Table table{.columns = {{"candidate"}, {"ID"}, {"field"}, {"old"}, {"new"}}};
  for (const PlanEntry& entry : entries) {
    for (const FieldChange& change : entry.fields) {
      const bool first = &change == &entry.fields.front();
      table.rows.push_back({{first ? config_text(entry.dims) : "", first ? entry.id : "", change.field,
                             field_value_text(change.before), field_value_text(change.after)}});
    }
  }
  return table;
}

/// "ptx in 427, grid in 3".
std::string changed_fields_text(const std::vector<PlanEntry>& entries) {
  std::map<std::string, std::size_t> counts;
  for (const PlanEntry& entry : entries) {
    for (const FieldChange& change : entry.fields) ++counts[change.field];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [field, count] : counts) parts.push_back(fmt::format("{} in {}", field, count));
  return gist_of(joined(parts, ", "));
}

Json field_change_json(const FieldChange& change) {
  return JsonObject().add("field", change.field).add("old", change.before).add("new", change.after).take();
}

Json plan_entry_json(const PlanEntry& entry) {
  JsonObject object;
  object.add("id", entry.id).add("config", config_text(entry.dims)).add("status", entry.status);
  return object.add_list("fields", entry.fields, field_change_json).take();
}

Json plan_diff_json(const PlanDiff& diff) {
  return JsonObject()
      .add("schema", kDiffSchema)
      .add("kind", "plans")
      .add("equal", diff.equal())
      .add("fields", json_list(diff.fields, field_change_json))
      .add("added", json_list(diff.added, plan_entry_json))
      .add("removed", json_list(diff.removed, plan_entry_json))
      .add("changed", json_list(diff.changed, plan_entry_json))
      .add("unchanged", diff.unchanged)
      .take();
}

std::string conclusion_of(const PlanDiff& diff) {
  if (diff.equal()) return fmt::format("The plans are equal: {}.", counted(diff.unchanged, "configuration"));
  return fmt::format(
      "The plans differ: {} added, {} removed, {} changed, {} unchanged{}.", diff.added.size(), diff.removed.size(),
      diff.changed.size(), diff.unchanged,
      diff.fields.empty() ? "" : fmt::format("; {} changed", counted(diff.fields.size(), "shared field")));
}

}  // namespace

DiffReport diff_report(const PlanDiff& diff, std::size_t top) {
  DiffReport report{diff.equal() ? ExitCode::kDone : ExitCode::kNo,
                    conclusion_of(diff),
                    {.title = "Plans of " + diff.kernel},
                    plan_diff_json(diff)};
  Document& document = report.document;
  document.blocks.emplace_back(Paragraph{report.conclusion, diff.equal() ? Tone::kGood : Tone::kBad});
  if (!diff.changed.empty()) document.blocks.emplace_back(Facts{{"Changed fields", changed_fields_text(diff.changed)}});
  add_limited(document, "Shared by all candidates", shared_fields_table(diff.fields), top);
  add_limited(document, "Added", entries_table(diff.added), top);
  add_limited(document, "Removed", entries_table(diff.removed), top);
  add_limited(document, "Changed", changed_table(diff.changed), top);
  return report;
}

}  // namespace ptxtune::report
