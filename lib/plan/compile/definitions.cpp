#include "compile/definitions.hpp"

#include <algorithm>
#include <optional>

#include "formats/c_numbers.hpp"

namespace ptxtune::compile {
namespace {

using Tokens = std::span<const Token>;
using Form = Definition::Form;

bool is_any(const Token& token, std::initializer_list<std::string_view> spellings) {
  return std::ranges::find(spellings, token.text) != spellings.end();
}

int nesting(const Token& token) { return is_any(token, {"(", "[", "{"}) ? 1 : is_any(token, {")", "]", "}"}) ? -1 : 0; }

/// The place of the bracket that closes the one at `open`, or the size.
std::size_t closing(Tokens tokens, std::size_t open) {
  for (int depth = 0; open < tokens.size(); ++open) {
    depth += nesting(tokens[open]);
    if (depth == 0) break;
  }
  return open;
}

class DeclarationReader {
 public:
  explicit DeclarationReader(Tokens code) : code_(code) {}

  std::vector<Definition> run() {
    for (std::size_t at = 0, statement = 0; at < code_.size(); ++at) {
      if (code_[at] == "enum") {
        read_enumerators(at + 1);
      } else if (is_any(code_[at], {"const", "constexpr"}) && at >= statement) {
        statement = read_declaration(at);
      }
    }
    return std::move(found_);
  }

  /// The place of the ">" that closes the "<" at `open`, or of what shows that there is none.
  [[nodiscard]] std::size_t closing_angle(std::size_t open) const {
    for (int depth = 0; !is_any(token(open), {";", "{", "}"}); ++open) {
      if (token(open) == "(") open = closing(code_, open);
      depth += token(open) == "<" ? 1 : token(open) == ">" ? -1 : 0;
      if (depth == 0) break;
    }
    return open;
  }

  /// ";" beyond either end.
  [[nodiscard]] const Token& token(std::size_t at) const {
    static constexpr Token kEnd{";"};
    return at < code_.size() ? code_[at] : kEnd;
  }

 private:
  /// A comma may also stand between template arguments, so one counts only where the next declarator follows.
  [[nodiscard]] std::size_t end_of_value(std::size_t at, std::initializer_list<std::string_view> after_name) const {
    for (bool in_angles = false; token(at) != ";" && nesting(token(at)) >= 0; ++at) {
      if (nesting(token(at)) > 0) at = closing(code_, at);
      in_angles |= token(at) == "<";
      if (token(at) != ",") continue;
      if (!in_angles || token(at + 1) == "}" || (token(at + 1).is_word() && is_any(token(at + 2), after_name))) break;
    }
    return std::min(at, code_.size());
  }

  void read_enumerators(std::size_t at) {
    while (token(at).is_word() || is_any(token(at), {":", "::"})) ++at;
    if (token(at) != "{") return;
    for (; token(at) != "}" && token(at + 1).is_word();) {
      const std::size_t name = at + 1;
      at = end_of_value(name, {"=", ",", "}"});
      const bool has_value = token(name + 1) == "=" && at > name + 2;
      found_.push_back(
          {Form::kEnumerator, &code_[name], has_value ? code_.subspan(name + 2, at - name - 2) : Tokens{}});
    }
  }

  /// Returns the place of the first name, before which no other declaration starts.
  std::size_t read_declaration(std::size_t keyword) {
    std::size_t at = keyword;
    while (token(at - 1).is_word() || token(at - 1) == "::") --at;
    if (!is_any(token(at - 1), {";", "{", "}", ":", ")", "]"})) return keyword;
    Form form = Form::kConst;
    bool is_pointer = false;
    int words = 0;
    for (; token(at).is_word() || is_any(token(at), {"::", "<", "*", "&"}); ++at) {
      if (is_any(token(at), {"operator", "noexcept", "override", "final", "struct", "class", "using"})) return keyword;
      if (token(at) == "<") {
        at = closing_angle(at);
        if (token(at) != ">") return keyword;
      }
      if (token(at) == "constexpr") form = Form::kConstexpr;
      is_pointer |= is_any(token(at), {"*", "&"});
      words += token(at).is_word() && !is_any(token(at), {"const", "constexpr"}) ? 1 : 0;
    }
    if (words < 2 || at <= keyword + 1 || (is_pointer && form == Form::kConst)) return keyword;
    std::optional<std::size_t> end = read_declarator(form, at - 1);
    while (end && token(*end) == ",") end = read_declarator(form, *end + 1);
    return at;
  }

  /// Returns the place after it.
  std::optional<std::size_t> read_declarator(Form form, std::size_t name) {
    const std::size_t opening = name + 1;
    if (!token(name).is_word()) return std::nullopt;
    if (is_any(token(opening), {"=", "["})) {
      const std::size_t end = end_of_value(opening, {"=", "{", "["});
      if (token(opening) == "=" && end > opening + 1 && is_any(token(end), {",", ";"}))
        found_.push_back({form, &code_[name], code_.subspan(opening + 1, end - opening - 1)});
      return end;
    }
    if (!is_any(token(opening), {"{", "("})) return std::nullopt;
    const std::size_t end = closing(code_, opening) + 1;
    if (end >= code_.size() || !is_any(token(end), {",", ";"})) return std::nullopt;
    const Tokens value = code_.subspan(opening + 1, end - opening - 2);
    // Otherwise it may declare a function.
    const bool is_value = token(opening) == "{" || (value.size() == 1 && c_float(value[0].text));
    if (is_value) found_.push_back({form, &code_[name], value});
    return end;
  }

  Tokens code_;
  std::vector<Definition> found_;
};

}  // namespace

std::vector<Definition> constants_in(Tokens code) { return DeclarationReader(code).run(); }

void add_template_parameters(Tokens code, Words& names) {
  const DeclarationReader reader(code);
  for (std::size_t start = 0; start < code.size(); ++start) {
    if (code[start] != "template" || reader.token(start + 1) != "<") continue;
    const std::size_t end = std::min(reader.closing_angle(start + 1), code.size());
    for (std::size_t at = start + 3; at < end; ++at) {
      if (code[at].is_word() && !is_any(code[at - 1], {"=", "<", ",", "::"}) &&
          is_any(reader.token(at + 1), {",", "=", ">"}))
        names.emplace(code[at].text);
    }
  }
}

Tokens core_of(Tokens value) {
  while (value.size() > 2 && is_any(value[0], {"(", "{"}) && closing(value, 0) + 1 == value.size())
    value = value.subspan(1, value.size() - 2);
  const auto is_of_cast = [](const Token& token) {
    return is_any(token, {"(", ")", "{", "}", "<", ">", "static_cast", "std", "::"}) || is_scalar_type(token.text);
  };
  const auto number = std::ranges::find_if_not(value, is_of_cast);
  const bool is_cast_number =
      number != value.end() && c_integer(number->text) && std::all_of(number + 1, value.end(), is_of_cast);
  return is_cast_number ? Tokens(number, 1) : value;
}

}  // namespace ptxtune::compile
