#include "ptxtune/output_flags.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/inputs.hpp"
#include "interchange/file_kind.hpp"
#include "report/text_report.hpp"

namespace ptxtune::app {
namespace {

/// How each product begins, in any of its formats. Text and Markdown have a title, and then known words.
bool begins_like(Product product, std::string_view start) {
  const auto has = [&](std::string_view words) { return start.find(words) != start.npos; };
  const auto has_json_schema = [&](std::string_view family) {
    return start.starts_with(fmt::format("{{\n  \"schema\": \"{}", family));
  };
  const std::string_view first_line = start.substr(0, start.find('\n'));
  std::string_view body = start.substr(first_line.size());
  const bool has_title = body.starts_with("\n\n");
  body.remove_prefix(std::min(body.find_first_not_of("\n>-*! ⚠️"), body.size()));
  const auto opens_with = [&](std::initializer_list<std::string_view> openings) {
    return has_title && std::ranges::any_of(openings, [&](std::string_view words) { return body.starts_with(words); });
  };
  if (product == Product::kExport)
    return first_line.find("written by `ptxtune export`") != start.npos || has_json_schema("ptxtune.table.") ||
           (first_line.starts_with("--- ") && has("@@ written by `ptxtune export`"));
  if (product == Product::kDiff) {
    const bool is_of_folders = first_line.ends_with(" pair of files") || first_line.ends_with(" pairs of files");
    return has_json_schema("ptxtune.diff.") || is_of_folders ||
           opens_with(
               {"No regression.", "Regression: ", "Cannot judge, ", "The plans are equal: ", "The plans differ: "});
  }
  return has(R"(<meta name="generator" content="ptxtune )") || has(R"(<testsuites name="ptxtune" )") ||
         first_line.find(",status,rank,best,tie,median_ms,") != start.npos ||
         (opens_with({"Winner", "No winner", "Table", "Tried"}) && (has("\nTried ") || has("\n- Tried: ")));
}

bool may_replace(const fs::path& file, Product product, std::string_view format) {
  using interchange::FileKind;
  if (is_stream(file) || !fs::is_regular_file(file) || fs::file_size(file) == 0) return true;
  if (format == "t4" || format == "results.v1") {
    const FileKind own = format == "t4" ? FileKind::kT4 : FileKind::kLaunchboundResults;
    if (is_input(file)) return false;
    if (interchange::kind_of_file(file) == own) return true;
  }
  constexpr std::size_t kTellingBytes = 1 << 16;
  return begins_like(product, read_start(file, kTellingBytes));
}

}  // namespace

void OutputFlags::add_to(CLI::App& command, Product product, std::vector<OutputFormat> formats) {
  product_ = product;
  formats_ = std::move(formats);
  std::vector<std::string> names;
  names.reserve(formats_.size());
  for (const OutputFormat& format : formats_) names.push_back(format.name);
  command.add_option("--format", format_, "Default: by the extension of -o, else " + names.front())
      ->check(CLI::IsMember(names))
      ->type_name("NAME");
  command.add_option("-o,--output", file_, "Write to this file instead of standard output")->type_name("FILE");
}

std::string OutputFlags::format() const {
  if (!format_.empty()) return format_;
  for (const auto& [name, extensions] : formats_) {
    if (std::count(extensions.begin(), extensions.end(), file_.extension().string()) > 0) return name;
  }
  return formats_.front().name;
}

bool OutputFlags::color() const { return file_.empty() && report::stdout_takes_color(); }

void OutputFlags::write(std::string_view text) const {
  if (file_.empty() || file_ == "-") {
    std::fwrite(text.data(), 1, text.size(), stdout);
    return;
  }
  if (!may_replace(file_, product_, format())) {
    constexpr std::array kProducts{"report", "diff", "export"};
    throw InputError("{}: -o replaces only an earlier {}, and leaves this file as it is; name another, or remove it",
                     file_.string(), kProducts.at(static_cast<std::size_t>(product_)));
  }
  write_file(file_, text);
}

}  // namespace ptxtune::app
