#include "compile/nvrtc_compiler.hpp"

#include <cstdlib>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/version.hpp"
#include "compile/line_info.hpp"
#include "compile/register_limit.hpp"
#include "input/message.hpp"

namespace ptxtune::compile {
namespace {

thread_local Child threads_child;

Seconds compile_timeout() {
  const char* text = std::getenv("PTXTUNE_COMPILE_TIMEOUT");
  if (text == nullptr || *text == '\0') return std::chrono::seconds(300);
  char* end = nullptr;
  const double seconds = std::strtod(text, &end);
  if (*end != '\0' || !(seconds > 0) || seconds > 1e9) {
    throw InputError("PTXTUNE_COMPILE_TIMEOUT takes a positive number of seconds, not '{}'", text);
  }
  return Seconds(seconds);
}

/// NVRTC reports no patch level, so its file stands in for that.
std::string identity_of(const Toolkit& toolkit) {
  const char* appended = std::getenv("NVRTC_APPEND_FLAGS");
  return fmt::format("{} {} {} {} {}", version(), toolkit.version, toolkit.library.string(),
                     fs::file_size(toolkit.library), appended != nullptr ? appended : "");
}

std::string shortened(std::string log) {
  constexpr std::size_t kMaxLog = 2000;
  if (log.size() > kMaxLog) log = log.substr(0, std::min(log.rfind('\n', kMaxLog), kMaxLog)) + "\n...";
  log.erase(log.find_last_not_of("\n ") + 1);
  return log;
}

Output output_of(Reply reply, const Source& source, bool from_cache) {
  if (reply.outcome != Reply::Outcome::kCompiled) return {.error = shortened(std::move(reply.log))};
  if (source.register_limit) reply.ptx = with_register_limit(reply.ptx, *source.register_limit);
  std::string ptx = source.keeps_line_info() ? reply.ptx : without_line_info(reply.ptx);
  return {.ptx = std::move(ptx),
          .ptx_with_lines = std::move(reply.ptx),
          .lowered = std::move(reply.lowered),
          .from_cache = from_cache};
}

}  // namespace

NvrtcCompiler::NvrtcCompiler(Toolkit toolkit, const fs::path& program, const fs::path& cache_folder)
    : toolkit_(std::move(toolkit)),
      cache_(cache_folder),
      identity_(identity_of(toolkit_)),
      settings_{program, toolkit_.library, compile_timeout(), &cancelled_} {
  cache_.trim();
}

void NvrtcCompiler::warm_up() const {
  try {
    threads_child.start(settings_);
  } catch (const MachineError& error) {
    log::debug("{}", error.what());
  }
}

Reply NvrtcCompiler::run(const Source& source, const Request& request) const {
  // `-minimal` leaves out textures and the runtime's types, which saves a tenth of a small kernel's time.
  if (toolkit_.version >= 12040 && !source.uses_toolkit) {
    Request minimal = request;
    minimal.options.emplace_back("-minimal");
    Reply reply = threads_child.compile(std::move(minimal), settings_);
    if (reply.outcome == Reply::Outcome::kCompiled || reply.outcome == Reply::Outcome::kDied) return reply;
  }
  Request full = request;
  full.options.emplace_back("-w");  // Only failures show the log, and there warnings would bury the errors.
  // Headers such as <cuda.h> declare functions with no execution space, which NVRTC otherwise refuses.
  full.options.emplace_back("-default-device");
  return threads_child.compile(std::move(full), settings_);
}

Output NvrtcCompiler::compile(const Source& source, const Variant& variant) const {
  Request request = make_request(source, variant, toolkit_);
  // The folder is no part of the key, so a project that is moved or checked out again keeps its entries.
  const std::string folder = std::exchange(request.folder, "");
  const std::string key = fingerprint(identity_ + source.digest + message::encode(request));
  request.folder = folder;
  if (const auto entry = source.open_ended ? std::nullopt : cache_.find(key)) {
    return output_of(message::decode<Reply>(*entry), source, true);
  }

  Reply reply = run(source, request);
  if (reply.outcome == Reply::Outcome::kBadOption) {
    throw InputError("{} refuses the options or the architecture {} for {}: {}", toolkit_.name(), variant.arch,
                     source.name, shortened(reply.log));
  }
  if (reply.outcome == Reply::Outcome::kBroken) {
    throw MachineError("{} does not work: {}", toolkit_.library.string(), shortened(reply.log));
  }
  if (reply.outcome == Reply::Outcome::kCompiled) {
    if (reply.ptx.empty()) throw InputError("with these options, {} gives no PTX for {}", toolkit_.name(), source.name);
    std::vector<fs::path> roots{source.folder};
    roots.insert(roots.end(), toolkit_.include_folders.begin(), toolkit_.include_folders.end());
    reply.ptx = with_relative_files(reply.ptx, roots);
    if (!source.open_ended && !source.changed()) cache_.store(key, message::encode(reply));
  }
  return output_of(std::move(reply), source, false);
}

std::unique_ptr<Compiler> find_compiler() {
  const fs::path cache = cache_folder();
  return std::make_unique<NvrtcCompiler>(find_toolkit(), executable_path(), cache.empty() ? cache : cache / "ptx");
}

}  // namespace ptxtune::compile
