#include "compile/child.hpp"

#include <poll.h>
#include <sys/resource.h>

#include <optional>

#include <cstdint>
#include <utility>
#include "base/allocator.hpp"
#include "base/channel.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/temporary_folder.hpp"
#include "base/text.hpp"
#include "compile/header_watch.hpp"
#include "compile/precompiler.hpp"
#include "input/message.hpp"

namespace ptxtune::compile {
namespace {

constexpr int kChannelFd = 3;
/// NVRTC keeps a little memory from every program.
constexpr int kCompilationsPerChild = 1000;

/// A header in memory would win over a file of the same name beside the file that includes it, such as CCCL's own
/// "climits". So they stay in memory only where they cannot be written. In one job, a name has one text.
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
  std::vector<std::string> folders = request.toolkit_folders;
  folders.insert(folders.begin() + (folders.empty() ? 0 : 1), request.system_folders.begin(),
                 request.system_folders.end());
  for (const std::string& folder : folders) request.options.push_back("-I" + folder);
}

}  // namespace

struct Child::Running {
  Running(const ChildSettings& settings, std::pair<Fd, Fd> ends)
      : library(settings.library),
        channel(std::move(ends.first)),
        process({.argv = {settings.program.string(), std::string(kChildCommand), settings.library.string()},
                 .environment = with_huge_pages({{"CUDA_CACHE_DISABLE", "1"}}),
                 .descriptors = {{kChannelFd, ends.second.get()}, {STDOUT_FILENO, STDERR_FILENO}},
                 .niceness = kNiceness}) {}

  /// Empty when there is no place for one. The parent removes it, since a child may be killed at any moment.
  /// Each job gets a new one, since the headers that an earlier job left there would hide this one's own.
  std::string scratch_folder(std::uint64_t job) {
    try {
      if (std::exchange(scratch_job, job) != job) scratch.reset();
      if (!scratch) scratch.emplace("headers");
      return scratch->path();
    } catch (const std::runtime_error&) {
      return {};
    }
  }

  std::optional<TemporaryFolder> scratch;
  std::uint64_t scratch_job = 0;
  fs::path library;
  Channel channel;
  Process process;
  int compilations = 0;
};

Child::Child() = default;
Child::~Child() = default;

void Child::start(const ChildSettings& settings) {
  if (!running_ || running_->library != settings.library) running_ = std::make_unique<Running>(settings, socket_pair());
}

Reply Child::compile(Request request, const ChildSettings& settings) {
  start(settings);
  std::unique_ptr<Running> running = std::move(running_);
  const Clock::time_point began = Clock::now();
  if (!request.system_headers.empty()) request.scratch = running->scratch_folder(request.job);
  running->channel.send(message::encode(request));
  while (true) {
    if (const auto bytes = running->channel.try_receive()) {
      if (++running->compilations < kCompilationsPerChild) running_ = std::move(running);
      return message::decode<Reply>(*bytes);
    }
    if (running->channel.closed()) return reply_of_death(running->process.wait());
    if (auto why = settings.patience.ended(began)) return {.log = std::move(*why)};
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
    request.toolkit_folders.push_back(request.scratch);
    HeaderWatch watch(request.toolkit_folders);
    Reply reply = precompiler.compile(request);
    reply.files = watch.files();
    if (!request.scratch.empty()) {
      erase_all(reply.log, request.scratch + "/");
      erase_all(reply.ptx, request.scratch + "/");
    }
    channel.send(message::encode(reply));
  }
}

}  // namespace ptxtune::compile
