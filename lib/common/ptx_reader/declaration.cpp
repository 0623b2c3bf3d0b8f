#include "ptx_reader/declaration.hpp"

#include <algorithm>
#include <charconv>

#include "ptx_reader/constant.hpp"

namespace ptxtune::ptx {
namespace {

constexpr std::uint64_t kMaxVariableBytes = std::uint64_t{1} << 48U;
constexpr std::string_view kSourceSection = ".nv_intermediate_source_section";

void skip_attribute(Lexer& lexer) {
  lexer.expect("(");
  for (int depth = 1; depth > 0; lexer.take()) {
    if (lexer.at(Token::Kind::kEnd)) lexer.fail_expected("')'");
    depth += static_cast<int>(lexer.at("(")) - static_cast<int>(lexer.at(")"));
  }
}

std::vector<Declaration> read_parameter_list(Lexer& lexer) {
  std::vector<Declaration> list;
  if (!lexer.accept("(") || lexer.accept(")")) return list;
  do {
    list.push_back(read_declarator(lexer, read_specifiers(lexer)));
  } while (lexer.accept(","));
  lexer.expect(")");
  return list;
}

Extent read_extent(Lexer& lexer) {
  Extent extent{read_count(lexer), 1, 1};
  for (std::size_t axis = 1; axis < extent.size() && lexer.accept(","); ++axis) extent[axis] = read_count(lexer);
  return extent;
}

bool at_linkage(const Lexer& lexer) {
  return lexer.at(".extern") || lexer.at(".visible") || lexer.at(".weak") || lexer.at(".common");
}

/// A function that is only declared needs no semicolon, so one of these may follow its header.
bool at_statement(const Lexer& lexer) {
  constexpr std::string_view kOthers[] = {".entry", ".func",    ".alias",  ".file",
                                          ".loc",   ".section", ".target", kSourceSection};
  const std::string_view word = lexer.peek().text;
  return at_linkage(lexer) || space_named(word) || std::ranges::count(kOthers, word) > 0;
}

/// Such as .language or .minperctamemory. New ones come with most releases, and are the assembler's to judge.
bool skip_other_directive(Lexer& lexer) {
  if (!lexer.at(Token::Kind::kDirective) || at_statement(lexer)) return false;
  lexer.take();
  while (lexer.at(Token::Kind::kNumber) || lexer.at(Token::Kind::kString) || lexer.at(",")) lexer.take();
  return true;
}

/// It holds another language's text, whose braces and quotes need not pair up.
void skip_source_section(Lexer& lexer) {
  lexer.expect("{");
  for (int depth = 1; depth > 0; lexer.take()) {
    if (lexer.at(".source_begin")) lexer.skip_text_until(".source_end");
    if (lexer.at(Token::Kind::kEnd)) lexer.fail_expected("'}'");
    depth += static_cast<int>(lexer.at("{")) - static_cast<int>(lexer.at("}"));
  }
}

bool at_dwarf_line(const Lexer& lexer) {
  if (!lexer.at("@")) return false;
  Lexer ahead = lexer;
  ahead.take();
  return ahead.at("@");
}

bool read_directive(Lexer& lexer, Directives& directives) {
  if (lexer.accept(".maxntid")) {
    directives.max_threads = read_extent(lexer);
  } else if (lexer.accept(".reqntid")) {
    directives.required_threads = read_extent(lexer);
  } else if (lexer.accept(".reqnctapercluster")) {
    directives.required_cluster = read_extent(lexer);
  } else if (lexer.accept(".maxclusterrank")) {
    directives.max_cluster_rank = read_count(lexer);
  } else if (lexer.accept(".minnctapersm")) {
    directives.min_blocks_per_sm = read_count(lexer);
  } else if (lexer.accept(".maxnreg")) {
    directives.max_registers = read_count(lexer);
  } else if (lexer.accept(".explicitcluster")) {
    directives.explicit_cluster = true;
  } else if (lexer.accept(".noreturn")) {
    directives.no_return = true;
  } else if (lexer.accept(".blocksareclusters")) {
    directives.blocks_are_clusters = true;
  } else if (lexer.accept(".pragma")) {
    lexer.skip_statement();
  } else {
    return skip_other_directive(lexer);
  }
  return true;
}

void read_version(Lexer& lexer, Module& module) {
  const std::string_view text = lexer.peek().text;
  const char* last = text.data() + text.size();
  const char* dot = std::from_chars(text.data(), last, module.version_major).ptr;
  if (dot == last || *dot != '.' || std::from_chars(dot + 1, last, module.version_minor).ptr != last) {
    lexer.fail_expected("a version such as 8.0");
  }
  lexer.take();
}

}  // namespace

std::optional<Space> space_named(std::string_view directive) {
  if (directive == ".reg") return Space::kReg;
  if (directive.starts_with(".param")) return Space::kParam;
  if (directive == ".local") return Space::kLocal;
  if (directive.starts_with(".shared")) return Space::kShared;
  if (directive == ".const") return Space::kConst;
  if (directive == ".global") return Space::kGlobal;
  if (directive == ".tex") return Space::kTex;
  return std::nullopt;
}

Declaration read_specifiers(Lexer& lexer) {
  Declaration declaration;
  Variable& variable = declaration.variable;
  const std::optional<Space> space = space_named(lexer.peek().text);
  if (!space) lexer.fail_expected("a declaration");
  variable.space = *space;
  lexer.take();
  std::uint32_t align = 0;
  bool describes_pointee = false;
  while (lexer.at(Token::Kind::kDirective)) {
    const std::string_view word = lexer.peek().text.substr(1);
    if (lexer.accept(".align")) {
      const std::uint32_t bytes = read_count(lexer);
      if (!describes_pointee) align = bytes;
    } else if (lexer.accept(".attribute")) {
      skip_attribute(lexer);
    } else if (lexer.accept(".v2") || lexer.accept(".v4") || lexer.accept(".v8")) {
      declaration.lanes = static_cast<std::uint32_t>(word[1] - '0');
    } else if (type_bytes(word) > 0) {
      variable.type = lexer.take().text.substr(1);
    } else if (word == "ptr" || (describes_pointee && space_named(lexer.peek().text))) {
      describes_pointee = true;
      lexer.take();
    } else {
      lexer.fail_expected("a type");
    }
  }
  if (variable.type.empty()) lexer.fail_expected("a type");
  const std::uint32_t bytes = type_bytes(variable.type) * declaration.lanes;
  variable.bytes = bytes;
  variable.align = align > 0 ? align : bytes;
  return declaration;
}

Declaration read_declarator(Lexer& lexer, const Declaration& specifiers) {
  Declaration declaration = specifiers;
  Variable& variable = declaration.variable;
  variable.name = lexer.expect(Token::Kind::kWord, "a name");
  if (lexer.accept("<")) {
    declaration.count = read_count(lexer);
    lexer.expect(">");
  }
  while (lexer.accept("[")) {
    const auto length = lexer.at("]") ? 0 : static_cast<std::uint64_t>(read_integer(lexer));
    if (__builtin_mul_overflow(variable.bytes, length, &variable.bytes) || variable.bytes > kMaxVariableBytes) {
      lexer.fail("this array is larger than any device's memory");
    }
    declaration.dimensions.push_back(length);
    lexer.expect("]");
  }
  return declaration;
}

FunctionHeader read_function_header(Lexer& lexer) {
  FunctionHeader header;
  header.line = lexer.peek().line;
  header.is_entry = lexer.take().text == ".entry";
  if (lexer.accept(".attribute")) skip_attribute(lexer);
  header.results = read_parameter_list(lexer);
  header.name = lexer.expect(Token::Kind::kWord, "the function's name");
  header.parameters = read_parameter_list(lexer);
  while (read_directive(lexer, header.directives)) {
  }
  return header;
}

void read_preamble(Lexer& lexer, Module& module) {
  if (!lexer.accept(".version")) lexer.fail("this is not PTX, which begins with .version; `nvcc -ptx` makes it");
  read_version(lexer, module);
  lexer.expect(".target");
  do {
    const std::string_view word = lexer.expect(Token::Kind::kWord, "a target such as sm_90");
    if (word.starts_with("sm_") || word.starts_with("compute_")) module.target = word;
  } while (lexer.accept(","));
  if (lexer.accept(".address_size")) module.address_bits = read_count(lexer);
}

bool read_linkage(Lexer& lexer) {
  bool is_extern = false;
  while (at_linkage(lexer)) is_extern |= lexer.take().text == ".extern";
  return is_extern;
}

bool skip_annotation(Lexer& lexer) {
  if (lexer.accept(".pragma") || lexer.accept(".alias")) {
    lexer.skip_statement();
  } else if (lexer.at(".file") || lexer.at(".loc") || lexer.at(".loc_intermediate") || lexer.at(".target") ||
             at_dwarf_line(lexer)) {
    lexer.skip_line(lexer.peek().line);
  } else if (lexer.accept(kSourceSection)) {
    skip_source_section(lexer);
  } else if (lexer.accept(".section")) {
    while (lexer.at(Token::Kind::kDirective) || lexer.at(Token::Kind::kWord)) lexer.take();
    lexer.expect("{");
    lexer.skip_braces(1);
  } else {
    return lexer.accept(";");
  }
  return true;
}

}  // namespace ptxtune::ptx
