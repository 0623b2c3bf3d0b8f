#include "compile/child.hpp"

#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>

#include <optional>

#include "base/channel.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/temporary_folder.hpp"
#include "compile/precompiler.hpp"
#include "input/message.hpp"

namespace ptxtune::compile {
namespace {

constexpr int kChannelFd = 3;
/// Low enough that the runner's threads never wait for a core.
constexpr int kNiceness = 10;
/// NVRTC keeps a little memory from every program.
constexpr int kCompilationsPerChild = 1000;

/// Each compilation frees nearly all that it allocates; keeping it saves faulting it in again.
void keep_freed_memory() {
  constexpr int kMebibyte = 1 << 20;
  ::mallopt(M_TRIM_THRESHOLD, 512 * kMebibyte);
  ::mallopt(M_MMAP_THRESHOLD, 32 * kMebibyte);
  ::mallopt(M_TOP_PAD, 8 * kMebibyte);
}

/// A header in memory would win over a file of the same name beside the file that includes it, such as CCCL's own
/// "climits". So they stay in memory only where they cannot be written. A name always has the same text.
void place_system_headers(Request& request) {
  try {
    if (!request.scratch.empty()) {
      for (const auto& [name, text] : request.system_headers) {
        if (const fs::path file = fs::path(request.scratch) / name; !fs::exists(file)) write_file(file, text);
      }
      request.options.push_back("-I" + request.scratch);
      request.system_headers.clear();
    }
  } catch (const Error& error) {
    log::debug("{}", error.what());
  }
  request.headers.merge(request.system_headers);
  for (const std::string& folder : request.toolkit_folders) request.options.push_back("-I" + folder);
}

void erase_all(std::string& text, const std::string& part) {
  for (std::size_t at = 0; (at = text.find(part, at)) != text.npos;) text.erase(at, part.size());
}

}  // namespace

struct Child::Running {
  Running(const ChildSettings& settings, std::pair<Fd, Fd> ends)
      : channel(std::move(ends.first)),
        process({.argv = {settings.program.string(), std::string(kChildCommand), settings.library.string()},
                 .environment = {{"CUDA_CACHE_DISABLE", "1"}},
                 .descriptors = {{kChannelFd, ends.second.get()}, {STDOUT_FILENO, STDERR_FILENO}},
                 .niceness = kNiceness}) {}

  /// Empty when there is no place for one. The parent removes it, since a child may be killed at any moment.
  std::string scratch_folder() {
    try {
      if (!scratch) scratch.emplace("headers");
      return scratch->path();
    } catch (const std::runtime_error&) {
      return {};
    }
  }

  std::optional<TemporaryFolder> scratch;
  Channel channel;
  Process process;
  int compilations = 0;
};

Child::Child() = default;
Child::~Child() = default;

void Child::start(const ChildSettings& settings) {
  if (!running_) running_ = std::make_unique<Running>(settings, socket_pair());
}

Reply Child::compile(Request request, const ChildSettings& settings) {
  start(settings);
  std::unique_ptr<Running> running = std::move(running_);
  const auto deadline = Clock::now() + settings.timeout;
  if (!request.system_headers.empty()) request.scratch = running->scratch_folder();
  running->channel.send(message::encode(request));
  while (true) {
    if (const auto bytes = running->channel.try_receive()) {
      if (++running->compilations < kCompilationsPerChild) running_ = std::move(running);
      return message::decode<Reply>(*bytes);
    }
    if (running->channel.closed()) {
      return {.log = fmt::format("the compiler ended with {}", running->process.wait().describe())};
    }
    if (settings.cancelled != nullptr && *settings.cancelled) return {.log = "the compilation was cancelled"};
    if (Clock::now() > deadline) {
      return {.log = fmt::format("the compiler was stopped after {} s; PTXTUNE_COMPILE_TIMEOUT sets this limit",
                                 settings.timeout.count())};
    }
    pollfd readable{.fd = running->channel.fd(), .events = POLLIN};
    ::poll(&readable, 1, 20);
  }
}

void serve(const std::filesystem::path& library) {
  keep_freed_memory();
  const rlimit no_core_file{};
  ::setrlimit(RLIMIT_CORE, &no_core_file);
  const Nvrtc nvrtc(library);
  Precompiler precompiler(nvrtc);
  Channel channel{Fd(kChannelFd)};
  while (const auto bytes = channel.receive()) {
    auto request = message::decode<Request>(*bytes);
    place_system_headers(request);
    std::filesystem::current_path(request.folder);
    Reply reply = precompiler.compile(request);
    if (!request.scratch.empty()) {
      erase_all(reply.log, request.scratch + "/");
      erase_all(reply.ptx, request.scratch + "/");
    }
    channel.send(message::encode(reply));
  }
}

}  // namespace ptxtune::compile
