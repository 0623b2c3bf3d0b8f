#include "workloads/resident/rules/souffle/translate.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "workloads/resident/rules/bind.hpp"
#include "workloads/resident/rules/souffle/fact_file.hpp"
#include "workloads/resident/rules/souffle/files.hpp"
#include "workloads/resident/rules/souffle/reduce.hpp"

namespace ptxtune::resident::rules::souffle {
namespace {

/// For each of Soufflé's names, one that a schedule may have. Only those with a `?` change.
std::map<std::string, std::string> plain_names(const std::set<std::string>& names) {
  std::set<std::string> taken = names;
  std::map<std::string, std::string> plain;
  for (const std::string& name : names) {
    std::string& own = plain[name] = name;
    if (name.find('?') == std::string::npos) continue;
    std::ranges::replace(own, '?', '_');
    while (!taken.insert(own).second) own += '_';
  }
  return plain;
}

class Translator {
 public:
  Translator(Syntax syntax, const WorkloadRequest& request)
      : syntax_(std::move(syntax)), types_(syntax_), names_(plain_names(reduce(syntax_, types_))), request_(request) {}

  RuleSet run() {
    for (const auto& [name, plain] : names_) declare(name);
    for (Rule& rule : syntax_.rules) add_rule(std::move(rule));
    for (const Transfer& input : syntax_.transfers) {
      if (input.kind != Transfer::Kind::kInput) continue;
      const std::string& name = input.relation.text;
      read_fact_file(fact_file_of(input, syntax_, request_.input), input, kinds_of(name), values_, facts_.at(name));
    }
    add_listings(std::make_shared<Legend>(values_.settle()));
    for (Rule& rule : set_.rules) store_rule(rule);
    for (auto& [name, rows] : facts_) add_source(name, std::move(rows));
    return std::move(set_);
  }

 private:
  [[nodiscard]] const Kinds& kinds_of(const std::string& relation) const { return types_.of(relation, {}); }

  void declare(const std::string& name) {
    Signature& signature = set_.relations[names_.at(name)] = {.first_use = syntax_.relations.at(name).place};
    for (const ValueKind kind : kinds_of(name)) {
      signature.columns.push_back(fmt::format("c{}", signature.columns.size() + 1));
      signature.types.push_back(kind == ValueKind::kSymbol ? ColumnType::kSymbol : ColumnType::kU32);
    }
    facts_[name].arity = signature.columns.size();
  }

  /// Its constants become codes. A fact becomes a row.
  void add_rule(Rule rule) {
    types_.visit_constants(rule, [this](Term& term, ValueKind kind) {
      const Literal& literal = syntax_.literals[term.constant];
      term.constant =
          kind == ValueKind::kSymbol ? values_.add_symbol(literal.text) : values_.add_number(kind, literal.number);
    });
    if (rule.body.empty() && rule.negated.empty()) {
      Rows& rows = facts_.at(rule.head.relation);
      for (const Term& term : rule.head.terms) rows.cells.push_back(term.constant);
      ++rows.count;
    } else {
      set_.relations.at(names_.at(rule.head.relation)).is_derived = true;
      set_.rules.push_back(std::move(rule));
    }
  }

  /// Gives it the schedule's numbers and names.
  void store_rule(Rule& rule) const {
    types_.visit_constants(rule,
                           [this](Term& term, ValueKind kind) { term.constant = values_.stored(kind, term.constant); });
    const std::map<std::string, std::string> variables = plain_names(rule.variables());
    for (Term* term : terms_of(rule)) {
      if (term->is_variable()) term->variable = variables.at(term->variable);
    }
    rule.head.relation = names_.at(rule.head.relation);
    for (Atom& atom : rule.body) atom.relation = names_.at(atom.relation);
    for (Atom& atom : rule.negated) atom.relation = names_.at(atom.relation);
  }

  void add_listings(const std::shared_ptr<const Legend>& legend) {
    std::map<std::string, std::vector<OutputText>> texts = output_texts(syntax_);
    for (const Transfer& transfer : syntax_.transfers) {
      if (transfer.kind == Transfer::Kind::kInput) continue;
      const std::string& name = transfer.relation.text;
      std::shared_ptr<Listing>& listing = set_.supplied.listings[names_.at(name)];
      if (!listing) {
        listing = std::make_shared<Listing>(Listing{name, kinds_of(name), legend, texts[name]});
        set_.heads.push_back(names_.at(name));
      }
      if (transfer.kind == Transfer::Kind::kPrintSize) listing->prints_size = true;
    }
  }

  /// No rule can add to a source, and none is a head. Such a relation copies its facts from a source of another name.
  void add_source(const std::string& name, Rows rows) {
    std::string source = names_.at(name);
    Signature& signature = set_.relations.at(source);
    if (signature.is_derived && rows.count == 0) return;
    if (signature.is_derived || set_.supplied.listings.contains(source)) {
      signature.is_derived = true;
      source = add_seed(set_, source);
    }
    const Kinds& kinds = kinds_of(name);
    for (std::size_t cell = 0; cell < rows.cells.size(); ++cell)
      rows.cells[cell] = values_.stored(kinds[cell % kinds.size()], rows.cells[cell]);
    if (kinds.empty()) rows.count = std::min<std::size_t>(rows.count, 1);
    set_.supplied.sources[source] = std::make_shared<Rows>(std::move(rows));
  }

  Syntax syntax_;
  Types types_;
  std::map<std::string, std::string> names_;  ///< The relations that are needed, each with its name in the schedule.
  const WorkloadRequest& request_;
  Values values_;
  std::map<std::string, Rows> facts_;
  RuleSet set_;
};

}  // namespace

bool is_program_file(const fs::path& file) { return lower_case(file.extension().string()) == ".dl"; }

std::optional<fs::path> program_of(const WorkloadRequest& request) {
  const spec::Node& rules = request.table.at("rules");
  if (!rules.is<std::string>() || !is_program_file(rules.string())) return std::nullopt;
  fs::path file = request.spec_folder / rules.string();
  // Rules may end in a comment that names a file.
  if (std::error_code missing; rules.string().find('(') != std::string::npos && !fs::exists(file, missing))
    return std::nullopt;
  return file;
}

RuleSet translate(const fs::path& program, const WorkloadRequest& request) {
  for (const char* key : {"relations", "heads"}) {
    if (const spec::Node* own = request.table.find(key))
      own->key_place.fail("{} declares its own relations and outputs; remove '{}'", program.string(), key);
  }
  if (std::error_code missing; request.input && !fs::exists(*request.input, missing))
    throw InputError("{} does not exist; --input names the folder of the facts", request.input->string());
  RuleSet set = Translator(read_syntax(program), request).run();
  if (set.heads.empty()) throw InputError("{} has no results; name one with .output or .printsize", program.string());
  return set;
}

}  // namespace ptxtune::resident::rules::souffle
