#pragma once

#include <filesystem>
#include <string>

#include <cstdint>
#include "compile/child.hpp"
#include "compile/compiler.hpp"

namespace ptxtune::compile {

/// NVRTC, which is quick and takes device code only. Each thread compiles in a Child of its own.
class NvrtcCompiler final : public Compiler {
 public:
  /// `program` is one that calls serve() under kChildCommand.
  NvrtcCompiler(const Toolkit& toolkit, const std::filesystem::path& program,
                const std::filesystem::path& cache_folder);

  [[nodiscard]] std::string name() const override { return "NVRTC " + toolkit().release(); }
  void warm_up() const override;
  [[nodiscard]] bool ships_cubins() const override { return false; }

 private:
  [[nodiscard]] Reply translate(const Source& source, const Variant& variant, Product product) const override;
  [[nodiscard]] Reply run_nvrtc(const Source& source, const Variant& variant, Product product) const;

  ChildSettings settings_;
  std::uint64_t job_;
};

}  // namespace ptxtune::compile
