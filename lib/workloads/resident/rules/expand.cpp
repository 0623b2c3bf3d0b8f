#include "workloads/resident/rules/expand.hpp"

#include "base/text.hpp"
#include "workloads/resident/rules/op_writer.hpp"
#include "workloads/resident/rules/resolve.hpp"
#include "workloads/resident/rules/rewrite.hpp"
#include "workloads/resident/rules/strata.hpp"

namespace ptxtune::resident::rules {
namespace {

/// Writes a region for each recursive stratum, one for each relation whose other rules join, so that it can be fused,
/// and one for all that lies between two such.
///
/// A pass adds to the stratum's relations in turn. When one's turn comes, each `new_` relation holds just the rows that
/// have been added since its last turn. A rule is run once for each recursive atom: on that atom's new rows, the old
/// rows of the atoms before it, and all rows of those after it. So no combination of rows is joined twice.
class ScheduleWriter {
 public:
  ScheduleWriter(RuleSet& set, const JoinOrders& orders, const Config& config, bool has_passes)
      : set_(set), orders_(orders), config_(config), ops_(set), limit_(has_passes ? "\"passes\"" : "1000000000") {}

  std::string write() {
    for (const Stratum& stratum : stratify(set_.rules)) {
      if (is_read(stratum.front(), stratum)) {
        write_loop(stratum);
      } else {
        write_start(stratum.front(), {}, stratum.front());
      }
    }
    ops_.end_region("");
    return declarations() + ops_.text();
  }

 private:
  [[nodiscard]] bool is_read(const std::string& relation, const Stratum& by) const {
    return std::ranges::any_of(
        set_.rules, [&](const Rule& rule) { return is_in(rule.head, by) && count_recursive(rule, {relation}) > 0; });
  }

  /// Reserves a name for other rows of the same columns.
  std::string relative_of(const std::string& relation, const std::string& wanted, bool lasts) {
    const std::string name = set_.free_name(wanted);
    const Signature& like = set_.relations.at(relation);
    set_.relations[name] = {like.columns, like.types, !lasts, true, like.first_use};
    return name;
  }

  static std::vector<std::string> relations_in(const Rule& rule) {
    std::vector<std::string> names;
    names.reserve(rule.body.size());
    for (const Atom& atom : rule.body) names.push_back(atom.relation);
    return names;
  }

  std::string add_rule(const Rule& rule, const std::vector<std::string>& inputs, std::size_t first) {
    return ops_.add_rule(rule, inputs, orders_.order_of(&rule - set_.rules.data(), first, config_));
  }

  /// The relation's rules that have no recursive atom.
  [[nodiscard]] std::vector<const Rule*> starting_rules(const std::string& relation, const Stratum& stratum) const {
    std::vector<const Rule*> rules;
    for (const Rule& rule : set_.rules) {
      if (rule.head.relation == relation && count_recursive(rule, stratum) == 0) rules.push_back(&rule);
    }
    return rules;
  }

  /// Writes what those give into `out`.
  std::string write_start(const std::string& relation, const Stratum& stratum, const std::string& out) {
    const std::vector<const Rule*> rules = starting_rules(relation, stratum);
    const bool joins =
        std::ranges::any_of(rules, [](const Rule* rule) { return rule->body.size() + rule->negated.size() > 1; });
    if (joins) ops_.end_region("");
    std::vector<std::string> parts;
    parts.reserve(rules.size());
    for (const Rule* rule : rules) parts.push_back(add_rule(*rule, relations_in(*rule), 0));
    ops_.add_union(parts, out);
    if (joins) ops_.end_region("");
    return out;
  }

  struct Member {
    std::string fresh;
    bool is_carried = false;  ///< The next pass reads its new rows.
    std::string seed;         ///< Its starting rows, where they must be new rows of the first pass.
  };

  Member start(const Stratum& stratum, Stratum::const_iterator relation) {
    Member member{.is_carried = is_read(*relation, {stratum.begin(), relation + 1})};
    member.fresh = relative_of(*relation, "new_" + *relation, member.is_carried);
    if (starting_rules(*relation, stratum).empty()) return member;
    if (is_read(*relation, {relation + 1, stratum.end()})) {
      member.seed = write_start(*relation, stratum, relative_of(*relation, "first_" + *relation, true));
    } else {
      ops_.add(fmt::format("project = \"{}\"", write_start(*relation, stratum, *relation)), member.fresh);
    }
    return member;
  }

  void add_variants(const Rule& rule, const std::map<std::string, Member>& members, std::vector<std::string>& parts) {
    for (std::size_t first = 0; first < rule.body.size(); ++first) {
      if (!members.contains(rule.body[first].relation)) continue;
      std::vector<std::string> inputs = relations_in(rule);
      for (std::size_t i = 0; i <= first; ++i) {
        const auto member = members.find(inputs[i]);
        if (member == members.end()) continue;
        inputs[i] =
            i == first ? member->second.fresh : ops_.add("diff = " + list_text({inputs[i], member->second.fresh}));
      }
      parts.push_back(add_rule(rule, inputs, first));
    }
  }

  void write_loop(const Stratum& stratum) {
    std::map<std::string, Member> members;
    for (auto relation = stratum.begin(); relation != stratum.end(); ++relation)
      members[*relation] = start(stratum, relation);
    ops_.end_region("");
    for (const std::string& relation : stratum) {
      const Member& member = members.at(relation);
      std::vector<std::string> parts;
      if (!member.seed.empty()) parts.push_back(member.seed);
      for (const Rule& rule : set_.rules) {
        if (rule.head.relation == relation) add_variants(rule, members, parts);
      }
      const std::string mark =
          member.is_carried ? "novelty = true" : "as = " + list_text(set_.relations.at(relation).columns);
      ops_.add(fmt::format("diff = {}, {}", list_text({ops_.add_union(parts), relation}), mark), member.fresh);
      ops_.add_union({relation, member.fresh}, relation);
      ops_.forget();
    }
    ops_.end_region(fmt::format("limit = {}\n", limit_));
  }

  [[nodiscard]] std::string declarations() const {
    std::string text;
    for (const auto& [name, signature] : set_.relations) {
      if (signature.is_declared) continue;
      std::vector<std::string> columns = signature.columns;
      for (std::size_t i = 0; i < columns.size(); ++i) {
        if (signature.types[i] != ColumnType::kU32) columns[i] += fmt::format(":{}", name_of(signature.types[i]));
      }
      const std::string input = signature.table.empty() ? "true" : fmt::format("\"{}\"", signature.table);
      text += fmt::format("\n[workload.relations.{}]\ncolumns = {}\n{}", name, list_text(columns),
                          signature.is_derived ? "" : "input = " + input + "\n");
    }
    return text;
  }

  RuleSet& set_;
  const JoinOrders& orders_;
  const Config& config_;
  OpWriter ops_;
  std::string limit_;
};

/// A relation that no rule derives needs rows from somewhere. A misspelt one is caught here.
void require_sources(const RuleSet& set, const WorkloadRequest& request) {
  std::vector<std::string> known;
  std::vector<std::string> wanting;
  for (const auto& [name, signature] : set.relations) {
    if (signature.is_declared && !signature.is_derived && !is_source(request.table.at("relations").at(name)))
      signature.first_use.fail("no rule derives '{}'; give it input = true, a file or rows", name);
    (signature.is_declared || signature.is_derived ? known : wanting).push_back(name);
  }
  for (const std::string& name : wanting) {
    const spec::Place& place = set.relations.at(name).first_use;
    const std::string hint = suggestion(name, known);
    if (!request.input) place.fail("no rule derives '{}', and there is no --input to read it from{}", name, hint);
    if (wanting.size() > 1 && !input_is_folder(request)) {
      place.fail("no rule derives {}, but {} is not a folder; pass one with a table for each{}", list_text(wanting),
                 request.input->string(), hint);
    }
  }
}

/// The request with a written schedule's heads, relations and regions beside its own.
WorkloadRequest with_schedule(WorkloadRequest request, const std::string& text, const RuleSet& set) {
  const Node written = spec::parse_toml(text, "the schedule of the rules");
  for (Node member : written.at("workload").members()) {
    // A message about a relation then points at a rule.
    for (Node& relation : member.key == "relations" ? std::span(member.children) : std::span<Node>{})
      relation.place = set.relations.at(relation.key).first_use;
    const auto own = std::ranges::find(request.table.children, member.key, &Node::key);
    if (own == request.table.children.end()) {
      request.table.children.push_back(std::move(member));
    } else if (member.key == "relations") {
      own->children.insert(own->children.end(), member.children.begin(), member.children.end());
    }
  }
  return request;
}

/// The comment above a printed schedule.
std::string preface(const RuleSet& set, const std::string& in_place_of_rules) {
  if (!set.supplied.empty()) return "# Symbols are given as ranks, and numbers are shifted so that none is negative.\n";
  return fmt::format("# To edit this schedule, add it to the spec, and replace the rules with {}\n", in_place_of_rules);
}

Written write_schedule(const WorkloadRequest& request, RuleSet set, const std::string& heads, const JoinOrders& orders,
                       const Config& config) {
  const std::string text = ScheduleWriter(set, orders, config, request.problem.contains("passes")).write();
  return {with_schedule(request, fmt::format("workload.{}\n{}", heads, text), set),
          preface(set, request.table.find("heads") ? "nothing" : heads) + text};
}

}  // namespace

Expansion expand_rules(const WorkloadRequest& request) {
  if (const Node* regions = request.table.find("regions"))
    regions->key_place.fail("give either rules or regions, not both");
  RuleSet set = resolve_rules(request);
  if (set.supplied.empty()) require_sources(set, request);
  const std::string heads = "heads = " + list_text(set.heads);
  rewrite_rules(set);
  // The first draft declares the sources, and the others can look at their rows.
  Expansion expansion{
      read_declarations(write_schedule(request, set, heads, JoinOrders(set, {}), {}).request, set.supplied)};
  const JoinOrders orders(set, expansion.program);
  expansion.choices = orders.choices();
  expansion.write = [request, set = std::move(set), heads, orders](const Config& config) {
    return write_schedule(request, set, heads, orders, config);
  };
  return expansion;
}

}  // namespace ptxtune::resident::rules
