#include "draft/reading.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "spec/compile_commands.hpp"

namespace ptxtune::draft {
namespace {

bool answers_to(const Kernel& kernel, std::string_view entry) {
  entry = trimmed(entry.substr(0, entry.find('<')));
  return kernel.name == entry || kernel.name.ends_with(fmt::format("::{}", entry));
}

/// Without an entry, a library's kernels count only where the project has none.
const Kernel& chosen_kernel(const std::vector<Kernel>& kernels, const Request& request, const Written& written) {
  const auto is_library = [](const Kernel& kernel) {
    return kernel.file.starts_with('/') || kernel.file.starts_with("..");
  };
  const bool has_own = !std::ranges::all_of(kernels, is_library);
  std::vector<std::string> names;
  std::vector<const Kernel*> fitting;
  for (const Kernel& kernel : kernels) {
    const bool is_listed = !has_own || !is_library(kernel);
    // Overloads, and the branches of an #if that was not followed, have one name.
    const bool is_new = std::ranges::count(fitting, kernel.name, &Kernel::name) == 0;
    if (is_new && (request.entry ? answers_to(kernel, *request.entry) : is_listed)) fitting.push_back(&kernel);
    if (is_listed && std::ranges::count(names, kernel.name) == 0) names.push_back(kernel.name);
  }
  if (fitting.size() == 1) return *fitting.front();
  const std::string file = request.source.string();
  if (names.empty())
    throw InputError("{} defines no __global__ function; name the file that does, with any -D that it needs", file);
  const std::string problem = request.entry && fitting.empty() ? fmt::format("has no kernel '{}'{}", *request.entry,
                                                                             suggestion(*request.entry, names))
                                                               : "has several kernels";
  Config knobs;
  for (const Kernel* kernel : fitting) knobs.merge(written.likely_knobs(*kernel));
  throw InputError("{} {}\n{}Choose one with --entry:\n  {}", file, problem,
                   knobs.empty() ? "" : fmt::format("Their likely knobs: {}\n", config_text(knobs)),
                   fmt::join(names, "\n  "));
}

}  // namespace

Reading::Reading(const Request& request) {
  std::vector<std::string> options;
  if (request.compile_commands)
    options = spec::read_compile_commands(*request.compile_commands, request.source).options;
  options.insert(options.end(), request.options.begin(), request.options.end());
  source_ = compile::read_source(request.source, options, "", "", toolchain_.first().toolkit());
  read_program();
  written_ = std::make_unique<Written>(request.source, options);
  kernel_ = &chosen_kernel(program_->kernels(), request, *written_);
}

void Reading::read_program() {
  compile::Reply reply;
  std::vector<std::string> system_folders{"/usr/include/", "/usr/lib/", "<"};
  try {
    const compile::NvccCompiler& nvcc = toolchain_.nvcc();
    reply = nvcc.preprocess(source_, plain_);
    system_folders.push_back(nvcc.toolkit().ptxas.parent_path().parent_path().string() + '/');
  } catch (const MachineError& error) {
    reply.log = error.what();
  }
  text_ = std::move(reply.ptx);
  if (text_.empty()) {
    missing_header_ = compile::Diagnosis(reply.log).missing_file;
    log::warn("{} is read as it is written, so types that macros name stay unknown: {}", source_.name,
              compile::shortened(reply.log));
    for (const fs::path& header : source_.user_headers) {
      text_ += fmt::format("# 1 \"{}\"\n{}\n", header.lexically_proximate(source_.folder).string(),
                           read_code(header, compile::kMaxSourceBytes));
    }
    text_ += fmt::format("# 1 \"{}\"\n{}\n", source_.name, source_.text);
  }
  program_ = std::make_unique<Program>(text_, system_folders);
}

std::vector<std::string> Reading::launch_bounds() const {
  std::vector<std::string> bounds;
  const Program written(source_.text, {});
  for (const Kernel& kernel : written.kernels()) {
    if (kernel.name == kernel_->name) bounds.push_back(spelt(kernel.launch_bounds));
  }
  bounds.push_back(spelt(kernel_->launch_bounds));
  return bounds;
}

std::vector<std::pair<std::string, std::string>> Reading::open_macros() const {
  std::vector<std::pair<std::string, std::string>> macros;
  const std::vector<compile::Token> tokens = compile::tokens_of(source_.text);
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    const std::string_view define = tokens[at + 1].directive;
    if (tokens[at].directive != "ifndef" || define != "define" || tokens[at].text != tokens[at + 1].text) continue;
    std::vector<std::string_view> value;
    for (std::size_t next = at + 2; next < tokens.size() && tokens[next].directive.data() == define.data(); ++next)
      value.push_back(tokens[next].text);
    const bool takes_arguments = tokens[at + 2].text.data() == tokens[at + 1].text.data() + tokens[at + 1].text.size();
    if (!value.empty() && !takes_arguments) macros.emplace_back(tokens[at].text, spelt(value));
  }
  // A whole program builds as it is, and a library takes long to compile.
  if (source_.words.contains("main") || source_.open_ended || !missing_header_.empty()) return macros;
  try {
    for (const std::string& name : toolchain_.first().compile(source_, plain_).diagnosis.undefined) {
      if (!program_->system_has(name) && std::ranges::count(program_->tokens(), name) > 0)
        macros.emplace_back(name, "");
    }
  } catch (const compile::RefusedOptions& refusal) {
    log::debug("{}", refusal.what());
  }
  return macros;
}

}  // namespace ptxtune::draft
