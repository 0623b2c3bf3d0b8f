#include "compile/precompiler.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>

#include <ctime>
#include <utility>

#include "base/process.hpp"

namespace ptxtune::compile {
namespace {

constexpr int kFirstVersionWithPch = 12080;
/// Below this, loading a header of a hundred megabytes gains nothing.
constexpr std::clock_t kSlowCompilation = CLOCKS_PER_SEC * 3 / 10;

}  // namespace

/// A failure may be the precompiled header's, such as a full disk, so only a plain compilation reports one.
Reply Precompiler::compile_with(const Request& request, const std::string& option) const {
  Request changed = request;
  changed.options.push_back(option);
  Reply reply = nvrtc_.compile(changed);
  if (reply.outcome != Reply::Outcome::kCompiled) return nvrtc_.compile(request);
  return reply;
}

Reply Precompiler::compile(const Request& request) {
  if (request.prefix.empty() || request.scratch.empty() || nvrtc_.version() < kFirstVersionWithPch) {
    return nvrtc_.compile(request);
  }
  const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}", request.job, request.folder, request.name,
                                      fmt::join(request.options, "\n"), request.prefix);
  if (std::exchange(key_, key) != key) {
    header_.reset();
    const std::clock_t began = std::clock();
    Reply reply = nvrtc_.compile(request);
    worthwhile_ = std::clock() - began > kSlowCompilation;
    return reply;
  }
  if (header_) return compile_with(request, "-use-pch=" + descriptor_path(header_.get()).string());
  if (!std::exchange(worthwhile_, false)) return nvrtc_.compile(request);

  const std::string file = request.scratch + "/prefix.pch";
  Reply reply = compile_with(request, "-create-pch=" + file);
  header_ = Fd(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  ::unlink(file.c_str());
  return reply;
}

}  // namespace ptxtune::compile
