#pragma once

#include <filesystem>
#include <string>

#include "compile/compiler.hpp"

namespace ptxtune::compile {

/// nvcc, which takes whole programs and gives the code that their builds get. Only device code is compiled.
///
/// The user's file is never changed. nvcc compiles a small file of ours that names the wanted templates, and
/// includes the macros and then the user's file before it.
class NvccCompiler final : public Compiler {
 public:
  NvccCompiler(const Toolkit& toolkit, const std::filesystem::path& cache_folder);

  [[nodiscard]] std::string name() const override { return "nvcc " + toolkit().release(); }
  [[nodiscard]] bool ships_cubins() const override { return true; }

  /// The source after the preprocessor, with its line markers, in the reply's `ptx`.
  [[nodiscard]] Reply preprocess(const Source& source, const Variant& variant) const;

 private:
  enum class Mode { kPreprocess, kPtx, kLeanPtx };

  [[nodiscard]] Reply translate(const Source& source, const Variant& variant, Product product) const override;
  [[nodiscard]] Steps steps(const Source& source, const std::string& arch) const override;
  [[nodiscard]] Assembly link(const Source& source, const Variant& variant, const Output& output) const override;
  /// nvcc with these arguments, and then the user's options.
  [[nodiscard]] Command command_for(const Source& source, const std::filesystem::path& scratch, Arguments first) const;
  /// What nvcc writes in this `mode` comes back as the reply's `ptx`.
  [[nodiscard]] Reply run_nvcc(const Source& source, const Variant& variant, Mode mode) const;
};

}  // namespace ptxtune::compile
