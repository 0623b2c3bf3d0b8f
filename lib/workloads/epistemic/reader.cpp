#include "workloads/epistemic/reader.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/data.hpp"
#include "input/json.hpp"
#include "workloads/epistemic/relation_reader.hpp"
#include "workloads/epistemic/sizes.hpp"

namespace ptxtune::epistemic {
namespace {

constexpr std::array<std::string_view, 1> kSchemas{"ptxtune.epistemic.v1"};
constexpr std::array<std::string_view, 2> kOperators{"know", "possible"};

template <typename Named>
std::size_t index_named(const JsonNode& node, const std::vector<Named>& all, std::string_view what) {
  const auto name = node.as<std::string>();
  std::vector<std::string> known;
  for (const Named& named : all) {
    if (named.name == name) return known.size();
    known.push_back(named.name);
  }
  node.fail(fmt::format("there is no {} '{}'{}", what, excerpt(name), suggestion(name, known)));
}

std::uint32_t index_below(const JsonNode& node, std::size_t count, std::string_view what) {
  const auto index = node.as<std::uint32_t>();
  if (index >= count) node.fail(fmt::format("there is no {} {}; there are {}, numbered from 0", what, index, count));
  return index;
}

template <typename Visit>
void for_each_element(const std::optional<JsonNode>& list, const Visit& visit) {
  for (std::size_t i = 0; list && i < list->elements().size(); ++i) visit(JsonNode(*list, list->elements()[i], i));
}

class ProblemReader {
 public:
  explicit ProblemReader(fs::path folder) : folder_(std::move(folder)) {}

  Problem read(const JsonNode& root) {
    root.allow_only({"schema", "reductions", "models", "max_worlds", "max_candidates", "relations", "heads", "literals",
                     "constraints", "assumptions", "world_views", "membership", "placeholder"});
    std::ignore = root.at("schema").one_of(kSchemas);
    root.read("reductions", problem_.reductions);
    problem_.models = root.at("models").as<std::uint32_t>();
    root.read("max_worlds", problem_.max_worlds);
    const std::size_t literals = root.at("literals").elements().size();
    // These bound the work below; sizes_of() judges the rest.
    about_sizes(root, [&] {
      check_generation(literals, 1);
      require_positive("reductions", problem_.reductions);
    });
    if (const auto room = root.find("max_candidates")) {
      const auto candidates = room->as<std::uint64_t>();
      about_sizes(root, [&] { check_candidate_room(literals, candidates); });
    }

    if (const auto relations = root.find("relations")) read_relations(*relations);
    for_each_element(root.find("heads"), [&](const JsonNode& node) { problem_.heads.push_back(read_head(node)); });
    root.read_list("literals", problem_.literals, [&](const JsonNode& node) { return read_literal(node); });
    root.read_list("constraints", problem_.constraints, [&](const JsonNode& node) { return read_constraint(node); });
    for (const Head& head : problem_.heads) {
      if (problem_.literals_of(head) == 0)
        root.at("heads").fail(fmt::format("'{}' has no literal in its reductions", head.name));
    }
    read_given_bytes(root);
    problem_.symbols = cells_.symbols();
    about_sizes(root, [&] { sizes_of(problem_); });
    return std::move(problem_);
  }

 private:
  template <typename Judge>
  static void about_sizes(const JsonNode& root, const Judge& judge) {
    try {
      judge();
    } catch (const InputError& error) {
      root.fail(error.what());
    }
  }

  void read_relations(const JsonNode& relations) {
    for (const auto& [name, json] : relations.members()) {
      problem_.relations.push_back(read_relation(name, JsonNode(relations, json, name), folder_, cells_));
    }
  }

  Head read_head(const JsonNode& node) {
    node.allow_only({"name", "relation", "reductions", "projection"});
    Head head{.relation = index_named(node.at("relation"), problem_.relations, "relation")};
    const Relation& output = problem_.relations[head.relation];
    head.name = output.name;
    node.read("name", head.name);
    if (!head_names_.insert(checked_name(node, head.name)).second) node.fail("another head has this name");

    if (!problem_.heads.empty() && (takes_all_ || !node.find("reductions"))) {
      node.fail(R"(with several heads, each must list its "reductions")");
    }
    takes_all_ = !node.find("reductions");
    for_each_element(node.find("reductions"), [&](const JsonNode& reduction) {
      head.reductions.push_back(index_below(reduction, problem_.reductions, "reduction"));
      if (!claimed_.insert(head.reductions.back()).second) reduction.fail("this reduction has a head already");
    });

    if (node.find("projection")) head.projection.emplace();
    for_each_element(node.find("projection"), [&](const JsonNode& name) {
      const std::size_t column = index_named(name, output.columns, "column");
      if (std::count(head.projection->begin(), head.projection->end(), column) != 0)
        name.fail("this column is listed twice");
      head.projection->push_back(column);
    });
    return head;
  }

  Literal read_literal(const JsonNode& node) {
    node.allow_only({"name", "operator", "negated", "reduction", "source", "keys"});
    Literal literal{.op = static_cast<Operator>(node.at("operator").one_of(kOperators) + 1)};
    node.read("negated", literal.negated);
    if (const auto reduction = node.find("reduction")) {
      literal.reduction = index_below(*reduction, problem_.reductions, "reduction");
    }
    if (problem_.heads.empty()) {
      if (node.find("source") || node.find("keys"))
        node.fail(R"(a literal has a source only in a problem with "heads")");
      return literal;
    }
    if (takes_all_) problem_.heads.front().reductions.push_back(literal.reduction);
    if (problem_.head_of(literal) == problem_.heads.size()) {
      node.fail(fmt::format("no head lists reduction {}", literal.reduction));
    }
    literal.source = index_named(node.at("source"), problem_.relations, "relation");
    const Relation& source = problem_.relations[literal.source];
    const auto keys = node.find("keys");
    if ((keys ? keys->elements().size() : 0) != source.columns.size()) {
      node.fail(fmt::format(R"("keys" needs one key for each of the {} columns of '{}')", source.columns.size(),
                            source.name));
    }
    for_each_element(keys, [&](const JsonNode& key) {
      literal.keys.push_back(read_key(key, source.columns[literal.keys.size()], problem_.output_of(literal)));
    });
    return literal;
  }

  Key read_key(const JsonNode& node, const Column& column, const Relation& output) {
    if (node.json() == "_") return {};
    if (!node.json().is_object() || node.json().size() != 1)
      node.expected(R"("_", {"ground": VALUE} or {"bound": COLUMN})");
    node.allow_only({"ground", "bound"});
    if (const auto ground = node.find("ground")) {
      return {.mode = Key::Mode::kGround, .constant = cells_.parse(column.type, *ground)};
    }
    const std::size_t bound = index_named(node.at("bound"), output.columns, "output column");
    if (output.columns[bound].type != column.type) {
      node.fail(fmt::format("'{}' is {}, but the output column '{}' is {}", column.name,
                            kCellTypeNames[static_cast<std::size_t>(column.type)], output.columns[bound].name,
                            kCellTypeNames[static_cast<std::size_t>(output.columns[bound].type)]));
    }
    return {.mode = Key::Mode::kBound, .output_column = bound};
  }

  [[nodiscard]] LiteralSet read_constraint(const JsonNode& node) const {
    LiteralSet set = 0;
    for_each_element(node, [&](const JsonNode& element) {
      const std::uint32_t literal = index_below(element, problem_.literals.size(), "literal");
      if (problem_.literals[literal].row_bound())
        element.fail("this literal is row-bound; a constraint takes global ones");
      set |= 1U << literal;
    });
    if (set == 0) node.fail("a constraint needs at least one literal");
    return set;
  }

  void read_given_bytes(const JsonNode& root) {
    const auto bytes = [&](const JsonNode& file) {
      return read_elements(folder_ / file.as<std::string>(), ElementType::kU8);
    };
    root.read("assumptions", problem_.assumptions, bytes);
    root.read("world_views", problem_.world_views, bytes);
    root.read("membership", problem_.membership, bytes);
    root.read("placeholder", problem_.placeholder);
    if (problem_.heads.empty() && !problem_.membership)
      root.fail(R"(give "heads", or for true world views "membership")");
    if (problem_.placeholder && problem_.membership) root.fail(R"(give "placeholder" or "membership", not both)");
  }

  fs::path folder_;
  Problem problem_;
  CellParser cells_;
  std::set<std::string> head_names_;
  std::set<std::uint32_t> claimed_;
  bool takes_all_ = false;  ///< The only head lists no reductions.
};

}  // namespace

Problem read_problem(const fs::path& input) {
  std::error_code ignored;
  const fs::path path = fs::is_directory(input, ignored) ? input / "problem.json" : input;
  const std::string origin = path.string();
  const Json json = read_json(path);
  return ProblemReader(path.parent_path()).read(JsonNode(json, origin));
}

}  // namespace ptxtune::epistemic
