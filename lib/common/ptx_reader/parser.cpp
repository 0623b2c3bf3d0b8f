#include <fmt/format.h>

#include <map>
#include <tuple>
#include <utility>

#include "ptx_reader/constant.hpp"
#include "ptx_reader/declaration.hpp"
#include "ptx_reader/initialiser.hpp"
#include "ptx_reader/instruction.hpp"
#include "ptx_reader/module.hpp"
#include "ptx_reader/names.hpp"

namespace ptxtune::ptx {
namespace {

template <typename List>
std::uint32_t next_index(const List& list) {
  return static_cast<std::uint32_t>(list.size());
}

class ModuleReader {
 public:
  ModuleReader(Module& module, std::string_view origin) : module_(module), lexer_(*module.text, origin) {}

  void read() {
    read_preamble(lexer_, module_);
    while (!lexer_.at(Token::Kind::kEnd)) {
      if (lexer_.at(".file")) {
        read_file();
      } else if (!skip_annotation(lexer_)) {
        const bool is_extern = read_linkage(lexer_);
        if (lexer_.at(".entry") || lexer_.at(".func")) {
          read_function();
        } else {
          read_variables(module_.variables, Operand::Kind::kGlobal, is_extern);
        }
      }
    }
  }

 private:
  void read_file() {
    const std::uint32_t line = lexer_.take().line;
    SourceFile file{read_count(lexer_), {}};
    do {  // LLVM may put the folder first, in a string of its own.
      const std::string_view quoted = lexer_.expect(Token::Kind::kString, "a file's name in quotes");
      file.path = quoted.substr(1, quoted.size() - 2);
    } while (lexer_.at(Token::Kind::kString));
    module_.files.push_back(file);
    lexer_.skip_line(line);
  }

  void read_variables(std::vector<Variable>& variables, Operand::Kind kind, bool is_extern) {
    Declaration specifiers = read_specifiers(lexer_);
    specifiers.variable.is_extern = is_extern;
    do {
      Declaration declaration = read_declarator(lexer_, specifiers);
      if (declaration.variable.space == Space::kReg) {
        if (!names_.in_function()) lexer_.fail("a register must be declared inside a function");
        names_.declare_register(declaration);
        continue;
      }
      if (declaration.count) {
        names_.declare_variables(declaration, kind, variables);
        continue;
      }
      const std::uint32_t slot = next_index(variables);
      variables.emplace_back();  // An initialiser may add those of a name<N>.
      names_.bind(declaration.variable.name, {kind, slot, declaration.element_bytes()});
      if (lexer_.accept("=")) read_initialiser(lexer_, names_, declaration);
      variables[slot] = std::move(declaration.variable);
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  /// A definition takes the place of an earlier declaration, so that calls read in between reach it.
  std::uint32_t function_slot(std::string_view name) {
    const Operand earlier = names_.find(name);
    if (earlier.kind == Operand::Kind::kFunction) return earlier.index;
    names_.bind(name, {Operand::Kind::kFunction, next_index(module_.functions)});
    module_.functions.emplace_back();
    return next_index(module_.functions) - 1;
  }

  void read_function() {
    const FunctionHeader header = read_function_header(lexer_);
    if (lexer_.at(Token::Kind::kEnd) && header.is_entry) lexer_.fail_expected("the kernel's body");
    const std::uint32_t slot = function_slot(header.name);
    Function function{.name = header.name,
                      .is_entry = header.is_entry,
                      .has_body = lexer_.accept("{"),
                      .line = header.line,
                      .directives = header.directives};
    names_.open_function(function);
    function.parameters = bind_parameters(header.parameters, Operand::Kind::kParameter);
    function.results = bind_parameters(header.results, Operand::Kind::kResult);
    if (function.has_body) read_body(function);
    names_.close_scope();
    if (!module_.functions[slot].has_body) {
      module_.functions[slot] = std::move(function);
    } else if (function.has_body) {
      lexer_.fail_at(header.line, fmt::format("{} is defined twice", header.name));
    }
  }

  std::vector<Variable> bind_parameters(const std::vector<Declaration>& declarations, Operand::Kind kind) {
    std::vector<Variable> variables;
    for (const Declaration& declaration : declarations) {
      Variable variable = declaration.variable;
      if (variable.space == Space::kReg) {
        names_.declare_register(declaration);
        const Operand whole = names_.find(variable.name);
        if (whole.kind == Operand::Kind::kRegister) variable.reg = whole.index;
      } else {
        names_.bind(variable.name, {kind, next_index(variables), declaration.element_bytes()});
      }
      variables.push_back(std::move(variable));
    }
    return variables;
  }

  void read_body(Function& function) {
    source_ = {};
    inlined_at_.clear();
    for (int depth = 0; depth > 0 || !lexer_.at("}");) {
      if (lexer_.at(Token::Kind::kWord) || lexer_.at("@")) {
        read_statement(function);
      } else if (lexer_.accept("{")) {
        if (++depth > kMaxDepth) lexer_.fail("these braces are nested too deeply");
        names_.open_scope();
      } else if (lexer_.accept("}")) {
        --depth;
        names_.close_scope();
      } else if (lexer_.at(".loc")) {
        read_location();
      } else if (lexer_.at(".file")) {
        read_file();
      } else if (!skip_annotation(lexer_)) {
        if (!lexer_.at(Token::Kind::kDirective)) lexer_.fail_expected("an instruction or '}'");
        read_variables(function.variables, Operand::Kind::kLocal, read_linkage(lexer_));
      }
    }
    lexer_.take();
    for (Instruction& instruction : function.instructions) settle(instruction.operands, instruction.line);
    for (std::vector<Operand>& targets : function.target_lists) settle(targets, function.line);
  }

  void read_statement(Function& function) {
    std::optional<Guard> guard;
    if (lexer_.accept("@")) guard = read_guard(lexer_, names_);
    if (!lexer_.at(Token::Kind::kWord)) lexer_.fail_expected("an instruction");
    const Token word = lexer_.take();
    if (!guard && lexer_.accept(":")) {
      read_label(function, word);
      return;
    }
    Instruction& instruction = function.instructions.emplace_back(read_instruction(lexer_, names_, word));
    instruction.guard = guard;
    instruction.source = source_;
  }

  void read_label(Function& function, const Token& name) {
    Binding binding{Operand::Kind::kLabel, next_index(function.instructions)};
    const bool is_list = lexer_.accept(".branchtargets") || lexer_.accept(".calltargets");
    if (is_list || lexer_.accept(".callprototype")) {
      binding = {Operand::Kind::kTargetList, next_index(function.target_lists)};
      std::vector<Operand>& targets = function.target_lists.emplace_back();
      for (bool more = is_list; more; more = lexer_.accept(",")) {
        targets.push_back(names_.find(lexer_.expect(Token::Kind::kWord, "a label or a function")));
      }
      lexer_.skip_statement();
    }
    if (!names_.define_label(name.text, binding)) {
      lexer_.fail_at(name.line, fmt::format("the label {} is defined twice", name.text));
    }
  }

  using Position = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>;

  Position read_position() { return Position{read_count(lexer_), read_count(lexer_), read_count(lexer_)}; }

  void read_location() {
    lexer_.take();
    const Position position = read_position();
    source_ = {std::get<0>(position), std::get<1>(position)};
    if (lexer_.accept(",")) {
      while (!lexer_.at(Token::Kind::kEnd) && !lexer_.accept("inlined_at")) lexer_.take();
      const Position caller = read_position();
      const auto outer = inlined_at_.find(caller);
      source_ = outer != inlined_at_.end() ? outer->second : SourceLine{std::get<0>(caller), std::get<1>(caller)};
    }
    inlined_at_[position] = source_;
  }

  void settle(std::vector<Operand>& operands, std::uint32_t line) {
    for (Operand& operand : operands) {
      if (operand.kind == Operand::Kind::kLabel && !names_.settle(operand)) {
        lexer_.fail_at(line, fmt::format("{} is not declared", operand.name));
      }
      settle(operand.items, line);
    }
  }

  Module& module_;
  Lexer lexer_;
  Names names_;
  SourceLine source_;
  std::map<Position, SourceLine> inlined_at_;
};

}  // namespace

Module parse_module(std::string text, std::string_view origin) {
  Module module;
  module.text = std::make_shared<const std::string>(std::move(text));
  ModuleReader(module, origin).read();
  return module;
}

}  // namespace ptxtune::ptx
