#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "workloads/resident/program.hpp"
#include "workloads/resident/read_terms.hpp"

namespace ptxtune::resident {
namespace {

/// Each op's key, in the order of OpKind.
const std::vector<std::string>& op_keys() {
  static const std::vector<std::string> keys = {"unit",      "scan",  "filter", "project", "join",
                                                "semi_join", "union", "diff",   "status",  "trace"};
  return keys;
}

OpKind read_kind(const Node& node) {
  std::vector<u32> kinds;
  for (u32 kind = 0; kind < op_keys().size(); ++kind) {
    if (node.find(op_keys()[kind])) kinds.push_back(kind);
  }
  if (kinds.size() != 1) node.place.fail("an op has exactly one of the keys {}", fmt::join(op_keys(), ", "));
  const Op op{.kind = static_cast<OpKind>(kinds[0])};
  std::vector<std::string> keys = {op_keys()[kinds[0]]};
  if (is_relational(op)) keys.emplace_back("winner");
  if (writes_output(op)) keys.insert(keys.end(), {"out", "as", "capacity"});
  if (op.kind == OpKind::kFilter) keys.emplace_back("where");
  if (op.kind == OpKind::kProject) keys.emplace_back("columns");
  if (op.kind == OpKind::kProject || op.kind == OpKind::kDiff) keys.emplace_back("novelty");
  if (has_keys(op)) keys.emplace_back("on");
  if (op.kind == OpKind::kSemiJoin) keys.emplace_back("negated");
  if (op.kind == OpKind::kTrace) keys.emplace_back("guard");
  node.allow_keys(keys);
  return op.kind;
}

Op read_forced_status(const Node& status, const Constants& problem) {
  status.allow_keys({"code", "resource", "iterations", "limit", "required", "capacity"});
  const auto wide = [&](const char* key) { return status.find(key) ? read_number(status.at(key), problem) : 0; };
  const auto code = static_cast<u32>(read_number(status.at("code"), problem, static_cast<u32>(Code::kExhausted)));
  if (code == 0) status.at("code").place.fail("a forced status has code 1 to 4");
  return {.kind = OpKind::kTestStatus,
          .out = code,
          .in0 = u32_or_zero(status, "resource", problem),
          .in1 = u32_or_zero(status, "iterations", problem),
          .in0_generation = u32_or_zero(status, "limit", problem),
          .out_generation = static_cast<u32>(wide("required")),
          .aux_offset = static_cast<u32>(wide("required") >> 32U),
          .aux_count = static_cast<u32>(wide("capacity")),
          .left_key = static_cast<u32>(wide("capacity") >> 32U)};
}

void project_all(const Variable& input, Statement& statement) {
  for (u32 column = 0; column < input.columns.size(); ++column) {
    statement.expressions.push_back({TermKind::kColumn, column, width_of(input.relation.schema[column])});
  }
}

/// Reads the ops of one region. Names that are not declared stand for intermediates, which end with the region.
class BlockReader {
 public:
  BlockReader(Program& program, const Constants& problem) : program_(program), problem_(problem) {
    for (u32 i = 0; i < program.declared; ++i) names_[program.variables[i].relation.name] = i;
  }

  Block read(const Node& region) {
    region.allow_keys({"ops", "limit"});
    if (region.find("limit")) block_.limit = u32_or_zero(region, "limit", problem_);
    for (const Node& node : region.at("ops").items()) read_op(node);
    const bool novelty = std::any_of(
        block_.statements.begin(), block_.statements.end(),
        [](const Statement& statement) { return is_relational(statement.op) && (statement.op.flags & kNovelty) != 0; });
    if (block_.limit && !novelty)
      region.place.fail("this loop cannot tell when to go on; mark a diff or a project with novelty = true");
    return std::move(block_);
  }

 private:
  [[nodiscard]] const Variable& variable(u32 index) const { return program_.variables[index]; }

  [[nodiscard]] u32 read_name(const Node& node) const {
    const auto found = names_.find(node.string());
    if (found != names_.end()) return found->second;
    std::vector<std::string> known;
    known.reserve(names_.size());
    for (const auto& [name, index] : names_) known.push_back(name);
    node.place.fail("'{}' is neither under [workload.relations] nor written earlier in this region{}", node.string(),
                    suggestion(node.string(), known));
  }

  void read_op(const Node& node) {
    Statement statement{.op = {.kind = read_kind(node)}};
    Op& op = statement.op;
    statement.text = op_keys()[static_cast<u32>(op.kind)];
    const Node& argument = node.at(statement.text);
    if (op.kind == OpKind::kTestStatus) op = read_forced_status(argument, problem_);
    if (op.kind == OpKind::kTrace) read_trace(node, argument, op);
    if (op.kind == OpKind::kUnit && !flag_or(node, "unit", true)) argument.place.fail("write unit = true");
    if (is_relational(op)) {
      read_inputs(argument, statement);
      read_marks(node, op);
    }
    if (op.kind == OpKind::kScan) op.out = op.in0;
    if (writes_output(op)) return write(node, std::move(statement));
    block_.statements.push_back(std::move(statement));
  }

  void read_trace(const Node& node, const Node& amounts, Op& op) const {
    amounts.allow_keys({"scans", "filters"});
    op.scan_delta = u32_or_zero(amounts, "scans", problem_);
    op.filter_delta = u32_or_zero(amounts, "filters", problem_);
    if (const Node* guard = node.find("guard")) {
      op.flags = kGuarded;
      op.in0 = read_name(*guard);
    }
  }

  void read_inputs(const Node& argument, Statement& statement) const {
    Op& op = statement.op;
    if (input_count(op) == 0) return;
    const std::vector<Node> inputs = input_count(op) == 1 ? std::vector{argument} : read_items(argument, 2);
    op.in0 = read_name(inputs[0]);
    statement.text += " of " + inputs[0].string();
    if (inputs.size() == 1) return;
    op.in1 = read_name(inputs[1]);
    statement.text += " and " + inputs[1].string();
  }

  void read_marks(const Node& node, Op& op) const {
    if (flag_or(node, "novelty", false)) {
      if (!block_.limit) node.at("novelty").place.fail("novelty belongs in a loop; give this region a limit");
      op.flags |= kNovelty;
    }
    if (flag_or(node, "negated", false)) op.flags |= kNegated;
    const Node* winner = node.find("winner");
    if (!winner) return;
    if (!program_.winners) winner->place.fail("this workload has winners = false");
    winner->allow_keys({"head", "id"});
    const auto& heads = program_.heads;
    const auto head = std::find(heads.begin(), heads.end(), read_name(winner->at("head")));
    if (head == heads.end()) winner->at("head").place.fail("'{}' is not one of the heads", winner->at("head").string());
    op.flags |= kWinner;
    op.schema_winner_head = static_cast<u32>(head - heads.begin());
    op.schema_winner_id = static_cast<u32>(read_number(winner->at("id"), problem_, ~0U));
  }

  /// Reads the op's own keys, and gives `result` its columns. `wanted` is the output's declared schema, if any.
  void read_result(const Node& node, Statement& statement, const Schema& wanted, Variable& result) const {
    const Op& op = statement.op;
    if (op.kind == OpKind::kUnit) return;
    const Variable& input = variable(op.in0);
    if (const Node* columns = node.find("columns")) {
      for (const Node& item : columns->items()) {
        const std::size_t place = result.columns.size();
        Projected projected =
            read_projected(item, input, problem_, place < wanted.size() ? wanted[place] : ColumnType::kU32);
        statement.expressions.push_back(projected.expression);
        result.relation.schema.push_back(projected.type);
        result.columns.push_back(std::move(projected.name));
      }
      return;
    }
    result.relation.schema = input.relation.schema;
    result.columns = input.columns;
    if (op.kind == OpKind::kProject) project_all(input, statement);
    if (const Node* tests = node.find("where")) {
      for (const Node& test : tests->items()) statement.comparisons.push_back(read_comparison(test, input, problem_));
    }
    if (has_keys(op)) read_join(node.at("on"), statement, result);
    const Schema& other = variable(op.in1).relation.schema;
    if ((op.kind == OpKind::kUnion || op.kind == OpKind::kDiff) && other != input.relation.schema) {
      node.place.fail("the inputs must have the same types, not {} and {}", schema_text(input.relation.schema),
                      schema_text(other));
    }
  }

  /// `on` is one pair of columns, or a list of pairs.
  void read_join(const Node& on, Statement& statement, Variable& result) const {
    Op& op = statement.op;
    const Variable& left = variable(op.in0);
    const Variable& right = variable(op.in1);
    const bool is_one_pair = on.items().empty() || on.items().front().is<std::string>();
    const std::span<const Node> pairs = is_one_pair ? std::span(&on, 1) : std::span(on.items());
    if (pairs.size() > kMaxArity) on.place.fail("a join has at most {} keys", kMaxArity);
    for (const Node& pair : pairs) {
      const std::vector<Node>& names = read_items(pair, 2);
      const KeyPair key{read_column(names[0], left), read_column(names[1], right)};
      const ColumnType left_type = left.relation.schema[key.left];
      const ColumnType right_type = right.relation.schema[key.right];
      if (left_type != right_type)
        pair.place.fail("the keys must have one type, not {} and {}", name_of(left_type), name_of(right_type));
      if (&pair == pairs.data()) {
        op.left_key = key.left;
        op.right_key = key.right;
      } else {
        statement.comparisons.push_back(
            {.left_column = key.left, .right_column = key.right, .width = width_of(left_type)});
      }
    }
    if (op.kind == OpKind::kSemiJoin) return;
    for (std::string& column : result.columns) column = fmt::format("{}.{}", left.relation.name, column);
    for (const std::string& column : right.columns)
      result.columns.push_back(fmt::format("{}.{}", right.relation.name, column));
    Schema& schema = result.relation.schema;
    schema.insert(schema.end(), right.relation.schema.begin(), right.relation.schema.end());
  }

  void write(const Node& node, Statement statement) {
    const std::string name = node.at("out").string();
    check_name(node.at("out"), name);
    statement.text = fmt::format("{} = {}", name, statement.text);
    const auto found = names_.find(name);
    const bool declared = found != names_.end() && found->second < program_.declared;
    Variable result = sized_variable(name, node, problem_);
    read_result(node, statement, declared ? variable(found->second).relation.schema : Schema{}, result);
    if (result.columns.size() > kMaxArity) {
      node.place.fail("the result has {} columns, and {} is the most; project some away first", result.columns.size(),
                      kMaxArity);
    }
    if (declared) return write_declared(node, std::move(statement), found->second, result.relation.schema);
    if (const Node* names = node.find("as")) {
      std::size_t column = 0;
      for (const Node& item : read_items(*names, result.columns.size()))
        check_name(item, result.columns[column++] = item.string());
    }
    names_[name] = statement.op.out = add_variable(std::move(result));
    block_.statements.push_back(std::move(statement));
  }

  void write_declared(const Node& node, Statement statement, u32 target, const Schema& schema) {
    const Relation& relation = variable(target).relation;
    if (relation.flags == kSource)
      node.at("out").place.fail("'{}' is a source, which cannot be written", relation.name);
    if (node.find("as") || node.find("capacity")) {
      node.place.fail("'{}' has its columns and capacity under [workload.relations]", relation.name);
    }
    if (schema != relation.schema) {
      node.place.fail("the result has types {}, but '{}' has {}", schema_text(schema), relation.name,
                      schema_text(relation.schema));
    }
    Op& op = statement.op;
    op.out = target;
    const bool aliased = (input_count(op) > 0 && op.in0 == target) || (input_count(op) > 1 && op.in1 == target);
    if (!aliased) return block_.statements.push_back(std::move(statement));
    // An op cannot write a slot that it reads, so it writes an intermediate, which is then copied.
    Variable spare = variable(target);
    spare.relation.flags = 0;
    op.out = add_variable(std::move(spare));
    Statement copy{.op = {.kind = OpKind::kProject, .out = target, .in0 = op.out},
                   .text = "the copy of " + statement.text};
    project_all(variable(target), copy);
    block_.statements.push_back(std::move(statement));
    block_.statements.push_back(std::move(copy));
  }

  u32 add_variable(Variable added) {
    program_.variables.push_back(std::move(added));
    return static_cast<u32>(program_.variables.size() - 1);
  }

  Program& program_;
  const Constants& problem_;
  std::map<std::string, u32> names_;
  Block block_;
};

/// A head that the spec marks no winner for gets id 0, from the first unmarked op that writes it.
void mark_default_winner(const Node& node, Program& program, u32 head) {
  Op* writer = nullptr;
  bool written = false;
  for (Block& block : program.blocks) {
    for (Statement& statement : block.statements) {
      Op& op = statement.op;
      const bool marked = is_relational(op) && (op.flags & kWinner) != 0;
      if (marked && op.schema_winner_head == head) return;
      if (!writes_output(op) || op.out != program.heads[head]) continue;
      written = true;
      if (!marked && writer == nullptr) writer = &op;
    }
  }
  if (writer == nullptr && written) {
    node.place.fail(
        "head '{0}' needs a winner, but each op that writes it carries another head's mark; add the op "
        "{{ scan = \"{0}\", winner = {{ head = \"{0}\", id = 0 }} }}",
        node.string());
  }
  if (writer == nullptr) node.place.fail("no op writes head '{}', or is marked as its winner", node.string());
  writer->flags |= kWinner;
  writer->schema_winner_head = head;
}

}  // namespace

void read_blocks(const Node& workload, const Constants& problem, Program& program) {
  for (const Node& region : workload.at("regions").items())
    program.blocks.push_back(BlockReader(program, problem).read(region));
  if (!program.winners) return;
  u32 head = 0;
  for (const Node& name : workload.at("heads").items()) mark_default_winner(name, program, head++);
}

}  // namespace ptxtune::resident
