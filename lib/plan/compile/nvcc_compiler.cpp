#include "compile/nvcc_compiler.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/arch.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/temporary_folder.hpp"
#include "base/text.hpp"
#include "compile/device_link.hpp"
#include "compile/standard_headers.hpp"

namespace ptxtune::compile {
namespace {

constexpr std::string_view kNameVariable = "ptxtune_name_";

/// nvcc's own variables show in its steps.
std::string nvcc_identity(const Toolkit& toolkit) {
  std::string identity = fmt::format("{} {} {}", toolkit.version, toolkit.file.string(), fs::file_size(toolkit.file));
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
    const char* value = std::getenv(variable);
    identity += fmt::format("\n{}", value != nullptr ? value : "");
  }
  return identity;
}

/// Taking a template's address makes nvcc compile it, and shows its PTX name as the value of a variable.
std::string unit_text(const Source& source, const Variant& variant) {
  std::string text(kAnchor);
  // Relocatable code keeps the anchor, and files that are linked must not share its name.
  if (source.is_linked_in) text.insert(text.find('('), "_" + source.digest);
  for (std::size_t i = 0; i < variant.names.size(); ++i) {
    text += fmt::format("#line 1 \"entry\"\n__device__ const void* {}{} = (const void*)({});\n", kNameVariable, i,
                        variant.names[i]);
  }
  return text;
}

/// Reads the variables of unit_text(), and takes them out of the PTX.
void take_names(Reply& reply, const Variant& variant) {
  for (std::size_t i = 0; i < variant.names.size(); ++i) {
    const std::size_t at = reply.ptx.find(fmt::format(" {}{} = ", kNameVariable, i));
    if (at == std::string::npos) {
      reply.lowered.push_back(variant.names[i]);
      continue;
    }
    const std::size_t start = reply.ptx.rfind('\n', at);
    const std::size_t end = reply.ptx.find('\n', at);
    reply.lowered.push_back(split(std::string_view(reply.ptx).substr(at, end - at), " ();+").back());
    reply.ptx.erase(start, end - start);
  }
}

/// Internal names hold a checksum of the unit's path, which is a temporary one.
void fix_internal_names(std::string& ptx) {
  constexpr std::string_view kSuffix = "_7_unit_cu_";
  constexpr std::size_t kDigits = 8;
  for (std::size_t at = kDigits; (at = ptx.find(kSuffix, at + 1)) != ptx.npos;)
    ptx.replace(at - kDigits, kDigits, kDigits, '0');
}

/// From a rule for make, whose target comes first.
std::vector<std::string> prerequisites(std::string rule, const std::string& scratch) {
  constexpr char kEscapedBlank = '\0';
  for (std::size_t at = 0; (at = rule.find("\\ ", at)) != rule.npos;) rule.replace(at, 2, 1, kEscapedBlank);
  std::vector<std::string> files = split(std::string_view(rule).substr(rule.find(':') + 1), " \n\\");
  for (std::string& file : files) std::ranges::replace(file, kEscapedBlank, ' ');
  std::erase_if(files, [&](const std::string& file) { return file.starts_with(scratch); });
  return files;
}

/// Writes what comes before the user's file, and returns the options that include both.
std::vector<std::string> write_opening(const Source& source, const Variant& variant, const fs::path& scratch) {
  const MacroText macros(variant.macros);
  write_file(scratch / "macros.h", macros.definitions + variant.preamble + '\n');
  std::vector<std::string> options{"-include", scratch / "macros.h", "-include", source.name};
  if (source.was_decoded) {
    write_file(scratch / source.name, source.text);
    options.back() = scratch / source.name;
    options.emplace_back("-I.");
  }
  if (variant.macros.empty() || !source.uses_toolkit) return options;
  for (const auto& [name, text] : macros.headers) write_file(scratch / "shields" / name, text);
  for (const auto& [name, text] : source.system_headers) {
    if (standard_headers().contains(name)) continue;
    write_file(scratch / "shields" / name, shielded(fmt::format("#include_next <{}>\n", name)));
  }
  options.push_back("-I" + (scratch / "shields").string());
  return options;
}

/// nvcc includes <cmath> in every file, and a quarter of a small kernel's time goes into the special functions of `std`
/// there. They cannot matter to code that includes no system header and never names `std`.
bool can_skip_special_functions(const Source& source, const Variant& variant) {
  return source.system_headers.empty() && source.missing_headers.empty() && !source.uses_toolkit &&
         !source.may_use("std") && variant.key().find("std") == std::string::npos;
}

Reply::Outcome outcome_of_failure(std::string_view log) {
  const auto says = [&](std::string_view words) { return log.find(words) != log.npos; };
  if (says("host compiler properties") || says("unsupported GNU version") || says("unsupported clang version")) {
    return Reply::Outcome::kBroken;
  }
  if (says("died due to signal 9") || says("\nKilled") || log.starts_with("Killed")) return Reply::Outcome::kKilled;
  return says("nvcc fatal") || says("unrecognized command-line option") ? Reply::Outcome::kBadOption
                                                                        : Reply::Outcome::kRejected;
}

}  // namespace

NvccCompiler::NvccCompiler(const Toolkit& toolkit, const fs::path& cache_folder)
    : Compiler(toolkit, nvcc_identity(toolkit), cache_folder) {}

Command NvccCompiler::command_for(const Source& source, const fs::path& scratch, Arguments first) const {
  Command command{
      .argv = std::move(first), .environment = {{"TMPDIR", scratch.string()}}, .folder = source.working_folder()};
  command.argv.insert(command.argv.begin(), toolkit().file.string());
  for (const std::string& option : source.options.passed) {
    // A spec may hold "-Xcompiler -fPIC" as one string.
    const std::size_t blank = option.starts_with("-I") ? option.npos : option.find(' ');
    const bool is_pair = option.starts_with('-') && blank < option.find('=');
    command.argv.push_back(option.substr(0, is_pair ? blank : option.npos));
    if (is_pair) command.argv.push_back(option.substr(blank + 1));
  }
  for (const std::string& folder : source.system_folders())
    command.argv.insert(command.argv.end(), {"-isystem", folder});
  return command;
}

Steps NvccCompiler::steps(const Source& source, const std::string& arch) const {
  const std::scoped_lock lock(source.learnt->mutex);
  if (const auto known = source.learnt->steps.find(arch); known != source.learnt->steps.end()) return known->second;
  const TemporaryFolder folder("nvcc");
  const fs::path& scratch = folder.path();
  Command command = command_for(source, scratch, {"--dryrun", "-cubin", "-arch=" + arch});
  for (const std::string& option : source.options.ptxas) command.argv.push_back("-Xptxas=" + option);
  if (const auto limit = source.options.register_limit) command.argv.push_back(fmt::format("-maxrregcount={}", *limit));
  command.argv.insert(command.argv.end(), {scratch / "unit.cu", "-o", scratch / "output"});
  const Reply reply = run_tool(std::move(command), patience());
  if (reply.outcome == Reply::Outcome::kCompiled)
    return source.learnt->steps[arch] = steps_in_dry_run(reply.log, scratch.filename().string(), source.options);
  // The compilation will say what is wrong, and must not be taken from the cache.
  Steps steps = plain_steps(source.options, arch);
  steps.digest = fingerprint(scratch.string());
  return steps;
}

Assembly NvccCompiler::link(const Source& source, const Variant& variant, const Output& output) const {
  const LinkedParts parts = parts_to_link(*this, source, variant, output);
  if (!parts.error.empty()) return {.log = parts.error};
  Command command{.argv = {toolkit().file.string(), "-dlink", "-cubin", "-arch=" + variant.arch, "-o", "linked.cubin"}};
  std::string key = nvcc_identity(toolkit()) + variant.arch;
  for (const std::string& option : source.options.passed) {
    if (option.starts_with("-Xnvlink=") || option.starts_with("--nvlink-options="))
      key += command.argv.emplace_back(option);
  }
  for (const std::string& cubin : parts.cubins) key += fingerprint(cubin);
  key = fingerprint(key);
  if (auto cubin = cache().find(key)) return {std::move(*cubin)};

  const TemporaryFolder scratch("nvlink");
  command.folder = scratch.path();
  command.environment["TMPDIR"] = scratch.path();
  for (std::size_t i = 0; i < parts.cubins.size(); ++i)
    write_file(scratch.path() / command.argv.emplace_back(fmt::format("part{}.cubin", i)), parts.cubins[i]);
  const Reply reply = run_tool(std::move(command), patience());
  if (reply.outcome != Reply::Outcome::kCompiled) return {.log = shortened(reply.log)};
  std::string cubin = read_file(scratch.path() / "linked.cubin");
  cache().store(key, cubin);
  return {std::move(cubin)};
}

Reply NvccCompiler::run_nvcc(const Source& source, const Variant& variant, Mode mode) const {
  const TemporaryFolder folder("nvcc");
  const fs::path& scratch = folder.path();
  write_file(scratch / "unit.cu", unit_text(source, variant));
  Command command = command_for(
      source, scratch, {mode == Mode::kPreprocess ? "-E" : "-ptx", "-arch=" + Arch(variant.arch).virtual_name(), "-w"});
  if (!variant.knobs.empty()) {
    // They come first, as a header among the options may have a knob.
    write_file(scratch / "knobs.h", variant.knobs);
    command.argv.insert(command.argv.begin() + 1, {"-include", scratch / "knobs.h"});
  }
  if (!source.options.asks_for_lines()) command.argv.emplace_back("-lineinfo");
  // nvcc's own -MD would preprocess a second time, for the host. It runs its steps in a shell, which reads TMPDIR.
  if (mode != Mode::kPreprocess) command.argv.emplace_back(R"(-Xcompiler=-MD,-MF,\"$TMPDIR/files\")");
  if (mode == Mode::kLeanPtx) command.argv.emplace_back("-D_GLIBCXX_BITS_SPECFUN_H");
  for (std::string& option : write_opening(source, variant, scratch)) command.argv.push_back(std::move(option));
  command.argv.insert(command.argv.end(), {scratch / "unit.cu", "-o", scratch / "output"});

  Reply reply = run_tool(std::move(command), patience());
  if (reply.outcome == Reply::Outcome::kRejected) reply.outcome = outcome_of_failure(reply.log);
  if (reply.outcome == Reply::Outcome::kCompiled && fs::exists(scratch / "output"))
    reply.ptx = read_file(scratch / "output");
  if (fs::exists(scratch / "files")) reply.files = prerequisites(read_file(scratch / "files"), scratch);
  if (reply.files.empty()) reply.files = {source.name};
  for (std::string* text : {&reply.log, &reply.ptx}) erase_all(*text, scratch.string() + "/");
  return reply;
}

Reply NvccCompiler::translate(const Source& source, const Variant& variant, Product /*product*/) const {
  const bool is_lean = can_skip_special_functions(source, variant);
  Reply reply = run_nvcc(source, variant, is_lean ? Mode::kLeanPtx : Mode::kPtx);
  if (is_lean && reply.outcome == Reply::Outcome::kRejected && !Diagnosis(reply.log).only_assertions()) {
    reply = run_nvcc(source, variant, Mode::kPtx);
  }
  if (reply.outcome == Reply::Outcome::kBroken) {
    reply.log += "nvcc needs a host compiler that it supports; install g++, or name one in NVCC_CCBIN";
  }
  if (reply.outcome != Reply::Outcome::kCompiled) {
    // The count of errors names our own file.
    reply.log.resize(std::min(reply.log.rfind('\n', reply.log.rfind(" detected in the compilation of \"unit.cu\"")),
                              reply.log.size()));
    return reply;
  }
  fix_internal_names(reply.ptx);
  take_names(reply, variant);
  reply.log.clear();
  return reply;
}

Reply NvccCompiler::preprocess(const Source& source, const Variant& variant) const {
  return run_nvcc(source, variant, Mode::kPreprocess);
}

}  // namespace ptxtune::compile
