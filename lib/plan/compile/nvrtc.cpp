#include "compile/nvrtc.hpp"

#include <dlfcn.h>

#include <cstring>

#include "base/error.hpp"

namespace ptxtune::compile {
namespace {

// The few declarations that are needed stand here, so that building needs no nvrtc.h; they are the same in 12 and 13.
using Program = void*;
constexpr int kSuccess = 0;
constexpr int kInvalidOption = 5;
constexpr int kCompilationFailed = 6;
constexpr int kBuiltinsMissing = 7;

std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  pointers.reserve(strings.size());
  for (const std::string& text : strings) pointers.push_back(text.c_str());
  return pointers;
}

/// NVRTC opens its built-ins by name, which fails when their folder is not on the loader's path.
void open_builtins(const std::filesystem::path& folder, int version) {
  const std::string name = fmt::format("libnvrtc-builtins.so.{}.{}", version / 1000, version % 1000 / 10);
  ::dlopen((folder / name).c_str(), RTLD_LAZY);
}

}  // namespace

struct Nvrtc::Functions {
  /// Converts to a pointer to any function.
  struct Symbol {
    void* address;
    template <typename Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  [[nodiscard]] Symbol find(const char* name) const {
    void* address = ::dlsym(library, name);
    if (address == nullptr) throw MachineError("the library has no function {}", name);
    return {address};
  }

  static std::string bytes_of(Program program, int (*get_size)(Program, std::size_t*), int (*get)(Program, char*)) {
    std::size_t size = 0;
    if (get_size(program, &size) != kSuccess) return {};
    std::string bytes(size, '\0');
    get(program, bytes.data());
    return bytes;
  }

  static std::string text_of(Program program, int (*get_size)(Program, std::size_t*), int (*get)(Program, char*)) {
    std::string text = bytes_of(program, get_size, get);
    text.resize(std::strlen(text.c_str()));
    return text;
  }

  void* library;
  int (*version)(int*, int*) = find("nvrtcVersion");
  const char* (*error_string)(int) = find("nvrtcGetErrorString");
  int (*create)(Program*, const char*, const char*, int, const char* const*,
                const char* const*) = find("nvrtcCreateProgram");
  int (*destroy)(Program*) = find("nvrtcDestroyProgram");
  int (*add_name)(Program, const char*) = find("nvrtcAddNameExpression");
  int (*lowered_name)(Program, const char*, const char**) = find("nvrtcGetLoweredName");
  int (*compile)(Program, int, const char* const*) = find("nvrtcCompileProgram");
  int (*ptx_size)(Program, std::size_t*) = find("nvrtcGetPTXSize");
  int (*ptx)(Program, char*) = find("nvrtcGetPTX");
  int (*cubin_size)(Program, std::size_t*) = find("nvrtcGetCUBINSize");
  int (*cubin)(Program, char*) = find("nvrtcGetCUBIN");
  int (*architecture_count)(int*) = find("nvrtcGetNumSupportedArchs");
  int (*architectures)(int*) = find("nvrtcGetSupportedArchs");
  int (*log_size)(Program, std::size_t*) = find("nvrtcGetProgramLogSize");
  int (*log)(Program, char*) = find("nvrtcGetProgramLog");
};

Nvrtc::Nvrtc(const std::filesystem::path& library) {
  void* handle = ::dlopen(library.c_str(), RTLD_LAZY);
  if (handle == nullptr) throw MachineError("{}", ::dlerror());
  api_ = std::make_shared<const Functions>(Functions{handle});
  open_builtins(file().parent_path(), version());
}

std::filesystem::path Nvrtc::file() const {
  Dl_info info{};
  ::dladdr(reinterpret_cast<void*>(api_->version), &info);
  return std::filesystem::absolute(info.dli_fname);
}

int Nvrtc::version() const {
  int major = 0;
  int minor = 0;
  api_->version(&major, &minor);
  return major * 1000 + minor * 10;
}

std::vector<int> Nvrtc::architectures() const {
  int count = 0;
  api_->architecture_count(&count);
  std::vector<int> numbers(count);
  if (count > 0) api_->architectures(numbers.data());
  return numbers;
}

Reply Nvrtc::compile(const Request& request) const {
  std::vector<const char*> header_names;
  std::vector<const char*> header_texts;
  for (const auto& [name, text] : request.headers) {
    header_names.push_back(name.c_str());
    header_texts.push_back(text.c_str());
  }
  const std::string program_text = request.prefix + request.text;
  Program program = nullptr;
  int result = api_->create(&program, program_text.c_str(), request.name.c_str(), static_cast<int>(header_names.size()),
                            header_texts.data(), header_names.data());
  if (result != kSuccess) return {.outcome = Reply::Outcome::kBroken, .log = api_->error_string(result)};

  for (const std::string& name : request.names) api_->add_name(program, name.c_str());
  result = api_->compile(program, static_cast<int>(request.options.size()), c_strings(request.options).data());
  Reply reply{.outcome = result == kSuccess           ? Reply::Outcome::kCompiled
                         : result == kInvalidOption   ? Reply::Outcome::kBadOption
                         : result == kBuiltinsMissing ? Reply::Outcome::kBroken
                                                      : Reply::Outcome::kRejected,
              .log = Functions::text_of(program, api_->log_size, api_->log)};
  if (result == kSuccess) {
    if (request.wants_cubin) reply.cubin = Functions::bytes_of(program, api_->cubin_size, api_->cubin);
    if (!request.wants_cubin) reply.ptx = Functions::text_of(program, api_->ptx_size, api_->ptx);
    for (const std::string& name : request.names) {
      const char* lowered = nullptr;
      const bool found = api_->lowered_name(program, name.c_str(), &lowered) == kSuccess;
      reply.lowered.emplace_back(found ? lowered : name);
    }
  } else if (result != kCompilationFailed && reply.log.empty()) {
    reply.log = api_->error_string(result);
  }
  api_->destroy(&program);
  return reply;
}

}  // namespace ptxtune::compile
