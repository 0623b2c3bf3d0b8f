#include "workloads/resident/rules/souffle/syntax.hpp"

#include <array>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "input/text_file.hpp"
#include "workloads/resident/rules/parse.hpp"
#include "workloads/resident/rules/souffle/transfers.hpp"

namespace ptxtune::resident::rules::souffle {
namespace {

constexpr std::size_t kMaxIncludes = 4096;

/// They choose Soufflé's data structures and rewritings, and leave the rows as they are.
constexpr std::array<std::string_view, 8> kHintQualifiers = {"btree",     "btree_delete", "brie",     "inline",
                                                             "no_inline", "magic",        "no_magic", "overridable"};

[[noreturn]] void refuse_directive(const Place& place, const std::string& word) {
  static const std::map<std::string, std::string_view> causes = {
      {"comp", "components"},  {"init", "components"},  {"override", "components"},
      {"functor", "functors"}, {"lattice", "lattices"}, {"limitsize", "limits on a relation's size"}};
  if (causes.contains(word)) place.fail("'.{}': {} are not supported", word, causes.at(word));
  const std::string hint = suggestion(word, {"decl", "type", "input", "output", "printsize", "pragma", "plan"});
  place.fail("'.{}' is no directive{}", word,
             hint.empty() ? "; a name with a dot belongs to a component, and components are not supported" : hint);
}

/// What the files of a program share.
struct Reading {
  Syntax syntax;
  std::set<fs::path> read_once;
  std::size_t files = 0;
  std::size_t bytes = 0;
  std::size_t rules = 0;  ///< But for facts.
};

class FileReader {
 public:
  FileReader(const fs::path& file, std::shared_ptr<const SourceText> text, Reading& reading, int depth)
      : file_(file), lexer_(std::move(text)), reading_(reading), syntax_(reading.syntax), depth_(depth) {}

  static std::shared_ptr<const SourceText> text_of(const fs::path& file) {
    return std::make_shared<SourceText>(SourceText{file.string(), read_code(file, kMaxSpecBytes)});
  }

  void read() {
    while (!is_repeat_ && !lexer_.token().empty()) {
      const Place start = lexer_.here();
      if (lexer_.accept(".")) {
        read_directive(start);
      } else if (lexer_.accept("#")) {
        read_preprocessor_line(start);
      } else {
        read_rules();
      }
    }
  }

 private:
  void read_rules() {
    Clause clause = read_clause(lexer_, syntax_.literals);
    const Rule& first = clause.rules.front();
    const bool is_fact = clause.rules.size() == 1 && first.body.empty() && first.negated.empty();
    if (!is_fact) require_few_rules(reading_.rules += clause.rules.size(), clause);
    std::ranges::move(clause.rules, std::back_inserter(syntax_.rules));
  }

  void read_directive(const Place& start) {
    const std::string word = read_name(lexer_, "a directive such as .decl").text;
    if (word == "decl") return read_declaration();
    if (word == "type") return read_type();
    if (word == "number_type") return add_type(read_name(lexer_, "the name of a type"), {{"number", start}});
    if (word == "symbol_type") return add_type(read_name(lexer_, "the name of a type"), {{"symbol", start}});
    if (word == "pragma") return read_pragma();
    if (word == "plan") return skip_plan();
    if (word == "include") return include();
    if (word == "once") return enter_once();
    const std::optional<Transfer::Kind> kind = transfer_called(word);
    if (!kind) refuse_directive(start, word);
    std::ranges::move(read_transfers(lexer_, *kind), std::back_inserter(syntax_.transfers));
  }

  void read_preprocessor_line(const Place& start) {
    if (lexer_.accept("include")) return include();
    const std::string word = excerpt(lexer_.token());
    if (lexer_.accept("pragma") && lexer_.accept("once")) return enter_once();
    start.fail(
        "'#{}': of the preprocessor's lines, only #include and #pragma once are supported; run it first, as in "
        "cpp -P {} > plain.dl",
        word, shell_word(file_.string()));
  }

  void include() {
    const Place place = lexer_.here();
    const fs::path file = file_.parent_path() / lexer_.take_string();
    if (depth_ == kMaxNesting)
      place.fail("includes are nested more than {} deep; if a file includes itself, start it with .once", kMaxNesting);
    auto text = place.blame([&] { return text_of(file); });
    reading_.bytes += text->text.size();
    if (++reading_.files > kMaxIncludes || reading_.bytes > kMaxSpecBytes)
      place.fail("a program may include {} files and {} bytes; put facts into fact files", kMaxIncludes, kMaxSpecBytes);
    FileReader(file, std::move(text), reading_, depth_ + 1).read();
  }

  void enter_once() {
    std::error_code unresolved;
    is_repeat_ = !reading_.read_once.insert(fs::weakly_canonical(file_, unresolved)).second;
  }

  void read_pragma() {
    const std::string key = lexer_.take_string();
    const std::string value = lexer_.at_string() ? lexer_.take_string() : "";
    if (key == "fact-dir") syntax_.fact_folder = value;
  }

  /// "0:(1,2), 1:(2,1)".
  void skip_plan() {
    do {
      skip_number();
      lexer_.expect(":");
      lexer_.expect("(");
      if (lexer_.token() != ")") skip_number();
      while (lexer_.accept(",")) skip_number();
      lexer_.expect(")");
    } while (lexer_.accept(","));
  }

  void skip_number() {
    if (!parse_integer(lexer_.token())) lexer_.unexpected("a number");
    lexer_.advance();
  }

  void add_type(const Name& name, std::vector<Name> bases) {
    const auto [other, is_new] = syntax_.types.try_emplace(name.text, TypeDeclaration{name.place, std::move(bases)});
    if (!is_new)
      name.place.fail("the type '{}' is also declared at {}; keep one", name.text, other->second.place.name());
  }

  void read_type() {
    const Name name = read_name(lexer_, "the name of a type");
    if (!lexer_.accept("<:") && !lexer_.accept("=")) return add_type(name, {{"symbol", name.place}});
    std::vector<Name> bases;
    do {
      bases.push_back(read_name(lexer_, "the name of a type"));
      if (lexer_.token() == "{") bases.back().place.fail("algebraic data types are not supported");
    } while (lexer_.accept("|"));
    add_type(name, std::move(bases));
  }

  std::vector<Attribute> read_attributes() {
    std::vector<Attribute> attributes;
    if (lexer_.token() == "=") lexer_.here().fail("debug_delta relations are not supported");
    lexer_.expect("(");
    while (!lexer_.accept(")")) {
      if (!attributes.empty() && !lexer_.accept(",")) lexer_.unexpected("',' or ')'");
      if (attributes.size() == kMaxArity) lexer_.here().fail("a relation has at most {} columns", kMaxArity);
      std::string name = read_name(lexer_, "the name of a column").text;
      if (!lexer_.accept(":")) lexer_.unexpected("the column's type, as in x: number");
      attributes.push_back({std::move(name), read_name(lexer_, "the name of a type")});
      if (lexer_.token() == "<") lexer_.here().fail("lattices are not supported");
    }
    return attributes;
  }

  /// False at anything else.
  bool read_qualifier(const std::vector<Name>& names, Declaration& declaration) {
    const std::string_view word = lexer_.token();
    if (word == "choice" && lexer_.ahead().token() == "-") lexer_.here().fail("choice-domain is not supported");
    if (const std::optional<Transfer::Kind> kind = transfer_called(word)) {
      for (const Name& name : names) syntax_.transfers.push_back({*kind, name});
    } else if (word == "eqrel") {
      declaration.is_equivalence = true;
    } else if (std::ranges::count(kHintQualifiers, word) == 0) {
      return false;
    }
    lexer_.advance();
    return true;
  }

  void read_declaration() {
    std::vector<Name> names = {read_name(lexer_, "the name of a relation")};
    while (lexer_.accept(",")) names.push_back(read_name(lexer_, "the name of a relation"));
    Declaration declaration{.attributes = read_attributes()};
    while (read_qualifier(names, declaration)) {
    }
    for (const Name& name : names) {
      declaration.place = name.place;
      const auto [other, is_new] = syntax_.relations.try_emplace(name.text, declaration);
      if (!is_new) name.place.fail("'{}' is also declared at {}; keep one", name.text, other->second.place.name());
    }
  }

  const fs::path& file_;
  Lexer lexer_;
  Reading& reading_;
  Syntax& syntax_;
  int depth_;
  bool is_repeat_ = false;  ///< The file is to be read once, and has been.
};

}  // namespace

Syntax read_syntax(const fs::path& file) {
  Reading reading;
  FileReader(file, FileReader::text_of(file), reading, 0).read();
  return std::move(reading.syntax);
}

}  // namespace ptxtune::resident::rules::souffle
