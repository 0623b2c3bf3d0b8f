#include "compile/nvrtc_compiler.hpp"

#include <cstdlib>
#include <utility>

#include <atomic>
#include "base/files.hpp"
#include "base/log.hpp"
#include "compile/device_link.hpp"
#include "compile/request.hpp"

namespace ptxtune::compile {
namespace {

thread_local Child threads_child;
std::atomic<std::uint64_t> compilers_made{0};

/// NVRTC reports no patch level, so its file stands in for that.
std::string identity_of(const Toolkit& toolkit) {
  const char* appended = std::getenv("NVRTC_APPEND_FLAGS");
  return fmt::format("{} {} {} {}", toolkit.version, toolkit.file.string(), fs::file_size(toolkit.file),
                     appended != nullptr ? appended : "");
}

}  // namespace

NvrtcCompiler::NvrtcCompiler(const Toolkit& toolkit, const fs::path& program, const fs::path& cache_folder)
    : Compiler(toolkit, identity_of(toolkit), cache_folder),
      settings_{program, toolkit.file, patience()},
      job_(++compilers_made) {}

void NvrtcCompiler::warm_up() const {
  try {
    threads_child.start(settings_);
  } catch (const MachineError& error) {
    log::debug("{}", error.what());
  }
}

Reply NvrtcCompiler::translate(const Source& source, const Variant& variant, Product product) const {
  Reply reply = run_nvrtc(source, variant, product);
  if (!makes_relocatable_code(source.options.passed) || undefined_symbols(reply.ptx).empty()) return reply;
  return {.outcome = Reply::Outcome::kBadOption, .log = "its code must be linked with other files"};
}

Reply NvrtcCompiler::run_nvrtc(const Source& source, const Variant& variant, Product product) const {
  Request request = make_request(source, variant, toolkit());
  request.job = job_;
  if (product == Product::kCubin) ask_for_cubin(request, source, variant);
  // `-minimal` leaves out textures and the runtime's types, which saves a tenth of a small kernel's time.
  if (toolkit().version >= 12040 && !source.uses_toolkit) {
    Request minimal = request;
    minimal.options.emplace_back("-minimal");
    Reply reply = threads_child.compile(std::move(minimal), settings_);
    if (reply.outcome == Reply::Outcome::kCompiled || reply.outcome == Reply::Outcome::kDied) return reply;
  }
  request.options.emplace_back("-w");  // Only failures show the log, and there warnings would bury the errors.
  // Headers such as <cuda.h> declare functions with no execution space, which NVRTC otherwise refuses.
  request.options.emplace_back("-default-device");
  Reply reply = threads_child.compile(std::move(request), settings_);
  reply.lacks_known_header = source.missing_headers.contains(Diagnosis(reply.log).missing_file);
  return reply;
}

}  // namespace ptxtune::compile
