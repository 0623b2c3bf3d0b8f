#include "ptx_reader/instruction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ptx_reader/constant.hpp"

namespace ptxtune::ptx {
namespace {

class OperandReader {
 public:
  OperandReader(Lexer& lexer, Names& names, std::string_view opcode) : lexer_(lexer), names_(names), opcode_(opcode) {}

  void read_list(std::vector<Operand>& list, std::string_view closer, int depth) {
    if (depth > kMaxDepth) lexer_.fail("this operand is nested too deeply");
    if (lexer_.accept(closer)) return;
    do {
      list.push_back(read_operand(depth));
    } while (lexer_.accept(","));
    lexer_.expect(closer);
  }

 private:
  Operand read_operand(int depth) {
    Operand first = read_single(depth);
    if (!lexer_.accept("|")) return first;
    Operand pair{.kind = Operand::Kind::kPair};
    pair.items.push_back(std::move(first));
    pair.items.push_back(read_single(depth));
    return pair;
  }

  Operand read_single(int depth) {
    if (at_name(lexer_)) return read_named();
    if (lexer_.accept("[")) return read_address(depth);
    if (lexer_.accept("{")) return read_group(Operand::Kind::kVector, "}", depth);
    if (opcode_ == "call" && lexer_.accept("(")) return read_group(Operand::Kind::kList, ")", depth);
    if (!at_negated_name()) return read_constant(lexer_);
    lexer_.take();
    Operand operand = read_named();
    operand.negated = true;
    return operand;
  }

  static bool at_name(const Lexer& lexer) { return lexer.at(Token::Kind::kWord) && !lexer.at("WARP_SZ"); }

  [[nodiscard]] bool at_negated_name() const {
    if (!lexer_.at("!") && !lexer_.at("-")) return false;
    Lexer ahead = lexer_;
    ahead.take();
    return at_name(ahead);
  }

  Operand read_named() {
    const std::string_view word = lexer_.take().text;
    if (word == "_") return {.kind = Operand::Kind::kSink};
    Operand operand = names_.find(word);
    if (lexer_.accept("[")) return read_element(std::move(operand));
    operand.value = read_offset();
    return operand;
  }

  std::int64_t read_offset() { return lexer_.at("+") || lexer_.at("-") ? read_integer(lexer_) : 0; }

  /// a[2] is another way to write a+8 where an address is taken, and [a+8] elsewhere.
  Operand read_element(Operand array) {
    const std::uint64_t step = names_.element_bytes(array.name);
    if (step == 0) lexer_.fail(fmt::format("{} is not an array, so it takes no index", array.name));
    Operand element{.kind = Operand::Kind::kAddress, .items = {std::move(array)}};
    const bool is_constant = !at_name(lexer_);
    if (!is_constant) element.items.push_back(names_.find(lexer_.take().text));
    const auto index = static_cast<std::uint64_t>(is_constant ? read_integer(lexer_) : read_offset());
    lexer_.expect("]");
    const bool is_symbol = is_constant && (opcode_ == "mov" || opcode_ == "cvta");
    Operand& result = is_symbol ? element.items.front() : element;
    result.value = static_cast<std::int64_t>(index * step);
    return std::move(result);
  }

  Operand read_group(Operand::Kind kind, std::string_view closer, int depth) {
    Operand group{.kind = kind};
    read_list(group.items, closer, depth + 1);
    return group;
  }

  Operand read_address(int depth) {
    if (lexer_.at("]")) lexer_.fail_expected("an address");
    Operand address = read_group(Operand::Kind::kAddress, "]", depth);
    address.value = std::exchange(address.items.front().value, 0);
    lexer_.accept(".unified");
    return address;
  }

  Lexer& lexer_;
  Names& names_;
  std::string_view opcode_;
};

}  // namespace

Guard read_guard(Lexer& lexer, Names& names) {
  const bool negated = lexer.accept("!");
  const Operand predicate = names.find(lexer.peek().text);
  if (predicate.kind != Operand::Kind::kRegister) lexer.fail_expected("a declared predicate register");
  lexer.take();
  return {predicate.index, negated};
}

Instruction read_instruction(Lexer& lexer, Names& names, const Token& mnemonic) {
  const std::string_view text = mnemonic.text;
  Instruction instruction{.mnemonic = text, .opcode = text.substr(0, text.find('.')), .line = mnemonic.line};
  instruction.modifiers.reserve(static_cast<std::size_t>(std::count(text.begin(), text.end(), '.')));
  for (std::size_t dot = instruction.opcode.size(); dot < text.size();) {
    const std::size_t end = std::min(text.find('.', dot + 1), text.size());
    instruction.modifiers.push_back(text.substr(dot + 1, end - dot - 1));
    dot = end;
  }
  while (lexer.at(Token::Kind::kDirective)) instruction.modifiers.push_back(lexer.take().text.substr(1));
  instruction.operands.reserve(4);
  OperandReader(lexer, names, instruction.opcode).read_list(instruction.operands, ";", 0);
  return instruction;
}

}  // namespace ptxtune::ptx
