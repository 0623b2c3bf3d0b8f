#include <algorithm>
#include <utility>

#include "diff/diff_report.hpp"
#include "input/json_object.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

Json folder_file_json(const FolderDiff::File& file) {
  return JsonObject()
      .add("name", file.name)
      .add("exit_code", static_cast<int>(file.report.code))
      .add("diff", file.report.json)
      .take();
}

Table folder_table(const FolderDiff& diff) {
  Table table{.columns = {{"file"}, {"result"}}};
  for (const auto& [name, report] : diff.files) {
    table.rows.push_back({{name, report.conclusion}, report.code == ExitCode::kDone ? Tone::kPlain : Tone::kBad});
  }
  for (const std::string& name : diff.only_old)
    table.rows.push_back({{name, "Only in the old folder, so it is no longer measured."}, Tone::kBad});
  for (const std::string& name : diff.only_new)
    table.rows.push_back({{name, "Only in the new folder."}, Tone::kWarning});
  return table;
}

}  // namespace

DiffReport refusal_report(const Error& error) {
  return {error.code(),
          error.what(),
          {},
          JsonObject().add("schema", kDiffSchema).add("kind", "refused").add("error", error.what()).take()};
}

DiffReport diff_report(const FolderDiff& diff) {
  DiffReport report{.conclusion = counted(diff.files.size(), "pair") + " of files"};
  report.document = {report.conclusion, {folder_table(diff)}};
  if (!diff.only_old.empty() || (diff.are_plans && !diff.only_new.empty())) report.code = ExitCode::kNo;
  bool regression = !diff.only_old.empty() && !diff.are_plans;
  bool inconclusive = false;
  for (const auto& [name, part] : diff.files) {
    report.code = std::max(report.code, part.code);
    regression = regression || part.json.value("regression", false);
    inconclusive = inconclusive || part.json.value("inconclusive", false);
    if (part.document.blocks.empty()) continue;
    auto& blocks = report.document.blocks;
    blocks.emplace_back(Heading{fmt::format("{}: {}", name, part.document.title)});
    blocks.insert(blocks.end(), part.document.blocks.begin(), part.document.blocks.end());
  }
  report.json = JsonObject()
                    .add("schema", kDiffSchema)
                    .add("kind", "folders")
                    .add("regression", regression)
                    .add("inconclusive", inconclusive)
                    .add("files", json_list(diff.files, folder_file_json))
                    .add("only_old", diff.only_old)
                    .add("only_new", diff.only_new)
                    .take();
  return report;
}

}  // namespace ptxtune::report
