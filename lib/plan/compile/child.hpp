#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "compile/nvrtc.hpp"
#include "compile/tool.hpp"

namespace ptxtune::compile {

/// The subcommand under which the program calls serve().
inline constexpr std::string_view kChildCommand = "compile-worker";

struct ChildSettings {
  std::filesystem::path program;
  std::filesystem::path library;
  Patience patience;
};

/// NVRTC in a process of its own: threads in one process take turns at its locks, and a crash or a hang there would
/// end the run. The process starts when it is first needed, and dies with the thread that started it.
class Child {
 public:
  Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  void start(const ChildSettings& settings);
  Reply compile(Request request, const ChildSettings& settings);

 private:
  struct Running;
  std::unique_ptr<Running> running_;
};

/// The child's side: answers requests until its channel closes.
void serve(const std::filesystem::path& library);

}  // namespace ptxtune::compile
