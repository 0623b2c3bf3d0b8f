#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include <cstdint>
#include "compile/reply.hpp"

namespace ptxtune::compile {

/// All that one call of the compiler takes.
struct Request {
  std::string folder;  ///< The working folder. Other paths are relative to it, so that they never reach the PTX.
  std::string name;
  std::string prefix;  ///< Includes that come before `text` and are the same for every variant.
  std::string text;
  std::map<std::string, std::string> headers;
  std::map<std::string, std::string> system_headers;  ///< Searched after the folders in `options`.
  std::vector<std::string> toolkit_folders;           ///< Searched last.
  std::vector<std::string> system_folders;            ///< The user's, which are searched after the first of those.
  std::vector<std::string> options;
  std::vector<std::string> names;  ///< C++ expressions whose PTX names are wanted.
  std::string scratch;             ///< A folder for temporary files; Child fills it in.
  bool wants_cubin = false;        ///< In place of the PTX. The options must name a real architecture.
  std::uint64_t job = 0;           ///< Headers may change between jobs, so what is precompiled serves only one.
  static auto members(auto& m) {
    return std::tie(m.folder, m.name, m.prefix, m.text, m.headers, m.system_headers, m.toolkit_folders,
                    m.system_folders, m.options, m.names, m.scratch, m.wants_cubin, m.job);
  }
};

/// The NVRTC library, opened at run time and never closed.
class Nvrtc {
 public:
  /// `library` is a file, or a name for the loader to find. Throws MachineError.
  explicit Nvrtc(const std::filesystem::path& library);

  [[nodiscard]] std::filesystem::path file() const;
  /// 13000 for 13.0, 12090 for 12.9.
  [[nodiscard]] int version() const;
  /// 90 for sm_90, and so on.
  [[nodiscard]] std::vector<int> architectures() const;
  /// Compiles in the current working folder.
  [[nodiscard]] Reply compile(const Request& request) const;

 private:
  struct Functions;
  std::shared_ptr<const Functions> api_;
};

}  // namespace ptxtune::compile
