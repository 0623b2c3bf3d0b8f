#include "ptx_reader/initialiser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "ptx_reader/constant.hpp"

namespace ptxtune::ptx {
namespace {

constexpr std::uint64_t kMaxInitialBytes = std::uint64_t{1} << 28U;

class InitialiserReader {
 public:
  InitialiserReader(Lexer& lexer, Names& names, Declaration& declaration)
      : lexer_(lexer), names_(names), variable_(declaration.variable), width_(type_bytes(variable_.type)) {
    std::vector<std::uint64_t> dimensions = declaration.dimensions;
    if (declaration.lanes > 1) dimensions.push_back(declaration.lanes);
    strides_.assign(dimensions.size(), width_);
    for (std::size_t i = dimensions.size(); i > 1; --i) strides_[i - 2] = strides_[i - 1] * dimensions[i - 1];
  }

  /// Reads a list or a scalar into the bytes from `offset`, and returns where the next one goes.
  std::uint64_t read(std::size_t depth, std::uint64_t offset) {
    if (!lexer_.accept("{")) return read_scalar(offset);
    if (depth >= strides_.size() || depth > kMaxDepth) lexer_.fail("more braces than the variable has dimensions");
    std::uint64_t next = offset;
    while (!lexer_.accept("}")) {
      next = read(depth + 1, next);
      if (!lexer_.at("}")) lexer_.expect(",");
    }
    return depth == 0 ? next : std::max(next, offset + strides_[depth - 1]);
  }

 private:
  std::uint64_t read_scalar(std::uint64_t offset) {
    const std::uint64_t room = variable_.bytes > 0 ? std::min(variable_.bytes, kMaxInitialBytes) : kMaxInitialBytes;
    if (offset > room || offset + width_ > room) lexer_.fail(fmt::format("too many values for {}", variable_.name));
    variable_.initial.resize(offset + width_);
    std::uint64_t bits = read_value(offset, 0);
    for (std::uint32_t i = 0; i < width_; ++i, bits >>= 8U) {
      variable_.initial[offset + i] = static_cast<std::uint8_t>(bits);
    }
    return offset + width_;
  }

  std::uint64_t read_value(std::uint64_t offset, std::uint32_t shift) {
    if (lexer_.at(Token::Kind::kWord) && !lexer_.at("WARP_SZ")) {
      read_address(offset, shift);
      return 0;
    }
    const Operand constant = read_constant(lexer_);
    if (!lexer_.accept("(")) return bits_of(constant);
    if (masked_ || constant.value == 0) lexer_.fail("expected one byte mask, such as 0xFF00(x)");
    masked_ = true;
    const auto dropped = static_cast<std::uint32_t>(std::countr_zero(static_cast<std::uint64_t>(constant.value)));
    const std::uint64_t bits = (read_value(offset, dropped) >> dropped) & 0xFFU;
    masked_ = false;
    lexer_.expect(")");
    return bits;
  }

  void read_address(std::uint64_t offset, std::uint32_t shift) {
    Relocation relocation{.offset = offset, .bytes = width_, .shift = shift, .generic = lexer_.accept("generic")};
    if (relocation.generic) lexer_.expect("(");
    relocation.target = names_.find(lexer_.peek().text);
    if (relocation.target.kind == Operand::Kind::kLabel) lexer_.fail_expected("a variable or function declared above");
    lexer_.take();
    if (relocation.generic) lexer_.expect(")");
    if (lexer_.at("+") || lexer_.at("-")) relocation.target.value = read_integer(lexer_);
    variable_.relocations.push_back(std::move(relocation));
  }

  [[nodiscard]] std::uint64_t bits_of(const Operand& constant) const {
    if (variable_.type == "f64") return std::bit_cast<std::uint64_t>(constant_as_double(constant));
    if (variable_.type == "f32" && constant.kind != Operand::Kind::kFloat32) {
      return std::bit_cast<std::uint32_t>(static_cast<float>(constant_as_double(constant)));
    }
    return static_cast<std::uint64_t>(constant.value);
  }

  Lexer& lexer_;
  Names& names_;
  Variable& variable_;
  std::uint32_t width_;
  std::vector<std::uint64_t> strides_;
  bool masked_ = false;
};

}  // namespace

void read_initialiser(Lexer& lexer, Names& names, Declaration& declaration) {
  Variable& variable = declaration.variable;
  if (variable.type.ends_with("ref")) {  // A texture or sampler lists named fields, not bytes.
    lexer.expect("{");
    lexer.skip_braces(1);
    return;
  }
  const std::uint64_t end = InitialiserReader(lexer, names, declaration).read(0, 0);
  if (variable.bytes == 0) variable.bytes = end;
}

}  // namespace ptxtune::ptx
