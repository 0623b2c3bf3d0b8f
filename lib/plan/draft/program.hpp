#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compile/tokens.hpp"

/// As much of a CUDA file's declarations as a draft needs. It is no C++ parser: what it cannot follow stays unknown.
namespace ptxtune::draft {

using Tokens = std::span<const std::string_view>;

/// A parameter, a template parameter or a struct's field.
struct Declaration {
  std::string name;  ///< Empty when it has none.
  std::string type;  ///< Without qualifiers, stars and `std::`: "unsigned int", "class", "Pack<float>".
  int stars = 0;
  bool is_const = false;     ///< Of what a pointer points to.
  bool is_function = false;  ///< It points to a function, which returns `type`.
  Tokens extent;             ///< Of an array.
  Tokens initial;            ///< Its default.
};

struct Kernel {
  std::string name;  ///< With its namespaces.
  std::string_view file;
  bool is_template = false;
  std::vector<Declaration> template_parameters;
  std::vector<Declaration> parameters;
  Tokens launch_bounds;  ///< The first argument of `__launch_bounds__`.
  Tokens body;
};

/// It points into the text, which must outlive it.
class Program {
 public:
  /// `text` may have been through the preprocessor. Its line markers then say which `system_folders` a line is from.
  Program(std::string_view text, const std::vector<std::string>& system_folders);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// Those that are defined outside the system's headers.
  [[nodiscard]] const std::vector<Kernel>& kernels() const { return kernels_; }
  /// Those outside the system's headers.
  [[nodiscard]] Tokens tokens() const { return tokens_; }
  /// The same type, through one `typedef` or `using`; false when it is none.
  bool expand_alias(Declaration& declaration) const;
  /// Null unless it is a plain struct of this program.
  [[nodiscard]] const std::vector<Declaration>* fields_of(const std::string& type) const;
  /// The template arguments where the program first uses the kernel, with its constants replaced by their values.
  [[nodiscard]] std::vector<std::string> first_instantiation(const Kernel& kernel) const;
  /// The first function that returns this type, other than a kernel; empty where there is none.
  [[nodiscard]] std::string function_returning(const std::string& type) const;
  /// The `__constant__` variables that the program's own code declares.
  [[nodiscard]] std::vector<std::string> constant_variables() const;
  [[nodiscard]] bool own_code_has(std::string_view part) const;
  [[nodiscard]] bool system_has(std::string_view word) const { return system_words_.contains(word); }

 private:
  void read_tokens(std::string_view text, const std::vector<std::string>& system_folders);
  void read_declarations();
  void read_kernel(std::size_t start, std::size_t marker, const std::string& scope);
  void read_struct(std::size_t at);
  /// Of a `using` or `typedef` statement.
  void read_alias(Tokens statement);
  [[nodiscard]] std::string with_constants(Tokens expression, int depth) const;

  std::vector<std::string_view> tokens_;
  std::vector<std::string_view> files_;  ///< One for each token.
  compile::Words system_words_;
  std::vector<Kernel> kernels_;
  std::map<std::string, Declaration> aliases_;
  std::map<std::string, std::vector<Declaration>> structs_;
};

/// The place of the bracket that closes the one at `open`, or the size when none does.
std::size_t closing(Tokens tokens, std::size_t open);
/// What lies between the bracket at `open` and its partner.
Tokens inside(Tokens tokens, std::size_t open);
/// At each `separator` that no bracket encloses.
std::vector<Tokens> split_at(Tokens tokens, std::string_view separator);
/// The tokens as text.
std::string spelt(Tokens tokens);

}  // namespace ptxtune::draft
