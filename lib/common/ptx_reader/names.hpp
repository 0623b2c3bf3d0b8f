#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx_reader/declaration.hpp"
#include "ptx_reader/module.hpp"

namespace ptxtune::ptx {

struct Binding {
  Operand::Kind kind = Operand::Kind::kGlobal;
  std::uint32_t index = 0;
  std::uint32_t element_bytes = 0;  ///< Of an array.
};

/// The scopes that are open while a module is read: its own, a function's, and any braces inside that.
class Names {
 public:
  void open_function(Function& function);
  void open_scope();
  void close_scope() { current_ = scopes_[current_].parent; }
  [[nodiscard]] bool in_function() const { return current_ != 0; }

  void bind(std::string_view name, Binding binding) { scopes_[current_].names[name].binding = binding; }
  void declare_register(const Declaration& declaration);
  /// Each variable of name<N> is added to `home` when it is first used.
  void declare_variables(const Declaration& declaration, Operand::Kind kind, std::vector<Variable>& home);
  /// False when this scope already has that label.
  bool define_label(std::string_view name, Binding binding);

  /// What a word stands for here. A label may be defined after its use, so whatever is not yet declared comes back
  /// as a kLabel that holds its scope, for settle().
  Operand find(std::string_view word);
  /// 0 unless the name is an array's.
  std::uint32_t element_bytes(std::string_view name);
  /// Finishes such an operand once its function is read. False when the name is nowhere defined.
  bool settle(Operand& operand) const;

 private:
  struct Named {
    Binding binding;
    std::uint32_t lanes = 1;
    std::string_view register_type;  ///< Set until the register's first use gives it an index.
  };
  /// The registers or variables of one name<N>.
  struct Series {
    std::string_view prefix;
    std::uint32_t count = 0;
    Named model;
    std::vector<Variable>* home = nullptr;  ///< Null for registers.
    Variable variable;
  };
  struct Scope {
    std::uint32_t parent = 0;
    std::unordered_map<std::string_view, Named> names;
    std::unordered_map<std::string_view, Binding> labels;
    std::vector<Series> series;
  };

  static Named first_use(const Series& series, std::string_view name);
  Named* search(std::string_view name);

  std::vector<Scope> scopes_{1};
  std::uint32_t current_ = 0;
  Function* function_ = nullptr;
};

}  // namespace ptxtune::ptx
