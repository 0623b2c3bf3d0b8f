#pragma once

#include <atomic>
#include <filesystem>
#include <string>

#include "compile/cache.hpp"
#include "compile/child.hpp"
#include "compile/compiler.hpp"

namespace ptxtune::compile {

/// CUDA C++ to PTX with NVRTC, through the cache. Each thread compiles in a Child of its own.
class NvrtcCompiler final : public Compiler {
 public:
  /// `program` is one that calls serve() under kChildCommand.
  NvrtcCompiler(Toolkit toolkit, const std::filesystem::path& program, const std::filesystem::path& cache_folder);

  [[nodiscard]] std::string name() const override { return toolkit_.name(); }
  void warm_up() const override;
  [[nodiscard]] Source read(const std::filesystem::path& file, const std::vector<std::string>& options,
                            const std::filesystem::path& options_folder, std::string_view preamble) const override {
    return read_source(file, options, options_folder, preamble, toolkit_);
  }
  [[nodiscard]] Output compile(const Source& source, const Variant& variant) const override;
  void cancel() override { cancelled_ = true; }

 private:
  [[nodiscard]] Reply run(const Source& source, const Request& request) const;

  Toolkit toolkit_;
  Cache cache_;
  std::string identity_;
  std::atomic<bool> cancelled_{false};
  ChildSettings settings_;
};

}  // namespace ptxtune::compile
