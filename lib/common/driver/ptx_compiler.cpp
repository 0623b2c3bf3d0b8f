#include "driver/ptx_compiler.hpp"

#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <memory>
#include <type_traits>

#include "driver/api.hpp"

namespace ptxtune::driver {
namespace {

/// The PTX Compiler API of nvPTXCompiler.h, as the driver's own compiler library exports it. 0 is success.
struct CompilerApi {
  int (*create)(void** handle, std::size_t bytes, const char* ptx) = nullptr;
  int (*compile)(void* handle, int count, const char* const* options) = nullptr;
  int (*program_size)(void* handle, std::size_t* bytes) = nullptr;
  int (*program)(void* handle, void* image) = nullptr;
  int (*destroy)(void** handle) = nullptr;
};

std::optional<CompilerApi> open_compiler() {
  // Only the copy beside libcuda is sure to be of the same release.
  const std::filesystem::path file = library_path().replace_filename("libnvidia-ptxjitcompiler.so.1");
  void* library = ::dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  const auto resolve = [&](auto& function, const char* name) {
    function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(::dlsym(library, name));
    return function != nullptr;
  };
  CompilerApi table;
  const bool whole = library != nullptr && resolve(table.create, "nvPTXCompilerCreate") &&
                     resolve(table.compile, "nvPTXCompilerCompile") &&
                     resolve(table.program_size, "nvPTXCompilerGetCompiledProgramSize") &&
                     resolve(table.program, "nvPTXCompilerGetCompiledProgram") &&
                     resolve(table.destroy, "nvPTXCompilerDestroy");
  return whole ? std::optional(table) : std::nullopt;
}

}  // namespace

std::optional<std::string> compile_ptx(const std::string& ptx, const std::string& gpu) {
  static const std::optional<CompilerApi> compiler = open_compiler();
  void* handle = nullptr;
  if (!compiler || compiler->create(&handle, ptx.size(), ptx.c_str()) != 0) return std::nullopt;
  const std::unique_ptr<void*, int (*)(void**)> owner(&handle, compiler->destroy);
  const std::string target = "--gpu-name=" + gpu;
  const std::array options{target.c_str()};
  std::size_t bytes = 0;
  if (compiler->compile(handle, options.size(), options.data()) != 0) return std::nullopt;
  if (compiler->program_size(handle, &bytes) != 0) return std::nullopt;
  std::string cubin(bytes, '\0');
  return compiler->program(handle, cubin.data()) == 0 ? std::optional(std::move(cubin)) : std::nullopt;
}

}  // namespace ptxtune::driver
