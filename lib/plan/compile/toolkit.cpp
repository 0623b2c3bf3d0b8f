#include "compile/toolkit.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <set>

#include "base/arch.hpp"
#include "base/cuda_folders.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "compile/nvrtc.hpp"

namespace ptxtune::compile {
namespace {

using cuda_folders::append, cuda_folders::matching, cuda_folders::Paths;

constexpr std::array kLibraryNames{"libnvrtc.so.13", "libnvrtc.so.12"};
constexpr int kOldestVersion = 12000;

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

/// A toolkit, a conda prefix and pip's wheels each keep their headers in another place relative to the library.
Paths include_folders_near(const fs::path& library) {
  const fs::path root = library.parent_path().parent_path();
  Paths candidates = matching(root, "targets/*/include");
  append(candidates, {root / "include", root / "../cuda_runtime/include", root / "../cuda_cccl/include",
                      root / "../cuda_nvcc/include", root / "../include"});
  Paths folders;
  const auto take_first_with = [&](const char* landmark) {
    for (const fs::path& candidate : candidates) {
      for (const fs::path& folder : {candidate, candidate / "cccl"}) {
        if (!is_there(folder / landmark)) continue;
        const fs::path real = fs::canonical(folder);
        if (std::ranges::find(folders, real) == folders.end()) folders.push_back(real);
        return;
      }
    }
  };
  for (const char* landmark : {"cuda_fp16.h", "cuda/std/cstdint", "crt/host_defines.h"}) take_first_with(landmark);
  return folders;
}

/// The folders of programs that may go with the libraries in `folder`: in a toolkit, in its `targets`, and among
/// wheels.
Paths program_folders_near(const fs::path& folder) {
  return {folder / "../bin", folder / "../../../bin", folder / "../../cuda_nvcc/bin"};
}

fs::path first_program(const Paths& folders, const char* name) {
  for (const fs::path& folder : folders) {
    if (::access((folder / name).c_str(), X_OK) == 0) return fs::canonical(folder) / name;
  }
  return {};
}

Toolkit toolkit_around(const fs::path& file, std::string_view name, int version) {
  const fs::path real = fs::canonical(file);
  Toolkit toolkit{.file = file, .version = version, .include_folders = include_folders_near(real)};
  if (version < kOldestVersion) throw MachineError("{} {} is older than 12.0", name, toolkit.release());
  toolkit.ptxas = first_program(program_folders_near(real.parent_path()), "ptxas");
  log::debug("{} {} is {}", name, toolkit.release(), file.string());
  return toolkit;
}

Toolkit open_toolkit(const fs::path& library) {
  const Nvrtc nvrtc(library);
  Toolkit toolkit = toolkit_around(fs::canonical(nvrtc.file()), "NVRTC", nvrtc.version());
  toolkit.architectures = nvrtc.architectures();
  return toolkit;
}

/// It may be a script that calls the real one, so it is asked where that is.
Toolkit open_nvcc(const fs::path& program) {
  constexpr std::string_view kHome = "#$ _HERE_=";
  const Captured steps = run_captured({.argv = {program.string(), "--dryrun", "-E", "-x", "cu", "/dev/null"}});
  const auto text_after = [&](std::string_view label) {
    const std::size_t at = steps.err.find(label);
    if (at != std::string::npos)
      return steps.err.substr(at + label.size(), steps.err.find('\n', at) - at - label.size());
    throw MachineError("{} does not work; it needs a host compiler, such as g++: {}", program.string(),
                       excerpt(steps.err.substr(steps.err.rfind("\n#$") + 1), 300));
  };
  const auto number_after = [&](std::string_view label) { return std::stoi(text_after(label)); };
  const int version = 1000 * number_after("__CUDACC_VER_MAJOR__=") + 10 * number_after("__CUDACC_VER_MINOR__=");
  Toolkit toolkit = toolkit_around(fs::path(text_after(kHome)) / "nvcc", "nvcc", version);
  toolkit.file = program;
  for (const std::string& name : split(run_captured({.argv = {program.string(), "--list-gpu-arch"}}).out, "\n"))
    toolkit.architectures.push_back(Arch(name).number());
  return toolkit;
}

std::optional<Toolkit> best_nvrtc(const Paths& folders, const Target& target, std::string& failures) {
  std::optional<Toolkit> first;
  for (const fs::path& folder : folders) {
    for (const char* name : kLibraryNames) {
      if (!folder.empty() && !is_there(folder / name)) continue;
      try {
        Toolkit toolkit = open_toolkit(folder / name);
        if (toolkit.misfit(target).empty()) return toolkit;
        if (!first) first = std::move(toolkit);
      } catch (const MachineError& error) {
        if (!folder.empty()) failures += fmt::format("\n  {}: {}", (folder / name).string(), error.what());
      }
    }
  }
  return first;
}

Toolkit chosen_toolkit(const fs::path& choice, const Target& target) {
  std::string failures;
  if (std::error_code unreadable; fs::is_directory(choice, unreadable)) {
    if (auto toolkit = best_nvrtc(cuda_folders::library_folders_in(choice), target, failures)) return *toolkit;
    throw MachineError("PTXTUNE_NVRTC: there is no usable libnvrtc.so.12 or .13 in {}{}", choice.string(), failures);
  }
  try {
    return open_toolkit(fs::absolute(choice));
  } catch (const MachineError& error) {
    throw MachineError("PTXTUNE_NVRTC: cannot use {}: {}", choice.string(), error.what());
  }
}

}  // namespace

std::string Toolkit::release() const { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

std::string Toolkit::misfit(const Target& target) const {
  constexpr std::string_view kGet12 =
      "Install NVRTC 12, as with `pip install nvidia-cuda-{nvrtc,runtime,cccl}-cu12`, or CUDA toolkit 12";
  const bool is_listed =
      target.arch == 0 || architectures.empty() || std::ranges::count(architectures, target.arch) > 0;
  if (!is_listed && target.arch < std::ranges::min(architectures)) {
    return fmt::format("CUDA {} no longer compiles for sm_{}. {}", release(), target.arch, kGet12);
  }
  if (!is_listed)
    return fmt::format("CUDA {} does not know sm_{}. Check the architecture, or install a newer NVRTC or CUDA toolkit",
                       release(), target.arch);
  if (target.cuda_version == 0 || version / 1000 <= target.cuda_version / 1000) return "";
  return fmt::format("this machine's driver is for CUDA {}, and takes no code of CUDA {}. {}",
                     target.cuda_version / 1000, release(), kGet12);
}

bool Toolkit::needs_cubins(const Target& target) const {
  return version / 1000 == target.cuda_version / 1000 && version > target.cuda_version;
}

Toolkit find_nvrtc(const Target& target) {
  if (const char* choice = std::getenv("PTXTUNE_NVRTC"); choice != nullptr && *choice != '\0') {
    return chosen_toolkit(choice, target);
  }
  std::string failures;
  if (auto toolkit = best_nvrtc(cuda_folders::library_folders(), target, failures)) return *toolkit;
  throw MachineError(
      "cannot find NVRTC 12 or 13, which compiles the kernels. Install the CUDA toolkit and set CUDA_HOME, or set "
      "PTXTUNE_NVRTC to libnvrtc.so or its folder{}",
      failures);
}

Toolkit find_nvcc(const Target& target) {
  fs::path program;
  if (const Paths choice = cuda_folders::paths_in("PTXTUNE_NVCC"); !choice.empty()) {
    program = first_program({choice[0], choice[0] / "bin"}, "nvcc");
    if (program.empty() && fs::is_regular_file(choice[0])) program = fs::absolute(choice[0]);
    if (program.empty())
      throw MachineError("there is no nvcc at {}, which PTXTUNE_NVCC names. {}", choice[0].string(), kHowToGetNvcc);
    return open_nvcc(program);
  }
  Paths folders;
  for (const fs::path& root : cuda_folders::named_roots()) folders.push_back(root / "bin");
  append(folders, cuda_folders::paths_in("PATH"));
  for (const fs::path& folder : cuda_folders::library_folders()) {
    if (!folder.empty()) append(folders, program_folders_near(folder));
  }
  program = first_program(folders, "nvcc");
  if (program.empty()) throw MachineError("there is no nvcc on this machine. {}", kHowToGetNvcc);
  Toolkit first = open_nvcc(program);
  if (first.misfit(target).empty()) return first;
  std::set<fs::path> tried{program, {}};
  for (const fs::path& folder : folders) {
    const fs::path other = first_program({folder}, "nvcc");
    try {
      if (!tried.insert(other).second) continue;
      if (Toolkit toolkit = open_nvcc(other); toolkit.misfit(target).empty()) return toolkit;
    } catch (const MachineError& error) {
      log::debug("{}", error.what());
    }
  }
  return first;
}

}  // namespace ptxtune::compile
