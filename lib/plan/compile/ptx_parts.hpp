#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ptxtune::compile {

/// Part of a compiler's PTX, as a module of its own.
struct PtxExcerpt {
  std::string ptx;
  /// It holds a function or a shared variable of the module's. With fewer users, the compiler might have moved that
  /// into the kernel, so this need not be the code that the kernel gets alone.
  bool depends_on_company = false;
};

/// A module's declarations, cut apart once so that each kernel can be taken out of it. It points into the text.
class PtxParts {
 public:
  explicit PtxParts(std::string_view ptx);

  /// These kernels and variables, and all that they use. Labels and constants are numbered anew, so that the text does
  /// not show what else was compiled with them.
  [[nodiscard]] PtxExcerpt excerpt(const std::vector<std::string>& names) const;

 private:
  struct Part {
    std::string_view name;  ///< Empty for line information, which every excerpt keeps.
    std::string_view text;
    std::string_view heading;  ///< The text before any body or initial value.
  };

  void gather(std::string_view name, std::vector<std::string_view>& seen, std::vector<const Part*>& parts) const;

  std::string_view preamble_;
  std::vector<Part> parts_;
};

}  // namespace ptxtune::compile
