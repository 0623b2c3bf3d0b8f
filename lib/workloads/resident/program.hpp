#pragma once

#include <string>
#include <vector>

#include "workloads/resident/read_values.hpp"
#include "workloads/resident/schedule.hpp"
#include "workloads/resident/supplied.hpp"

/// A schedule as the spec writes it: with names, and without slots or generations. See docs/workloads/resident.md.
namespace ptxtune::resident {

/// A declared relation, or the result of one op.
struct Variable {
  Relation relation;
  std::vector<std::string> columns;
  std::string setting;  ///< What sets its capacity.
};

struct Statement {
  Op op{};  ///< `out`, `in0` and `in1` are variables, where the op uses them as slots.
  std::vector<Comparison> comparisons;
  std::vector<Expression> expressions;
  std::string text;
};

struct Block {
  std::optional<u32> limit;  ///< Makes it a loop.
  std::vector<Statement> statements;
};

struct Program {
  std::vector<Variable> variables;  ///< The declared ones first.
  std::size_t declared = 0;
  std::vector<u32> heads;
  bool winners = true;
  std::vector<Block> blocks;
};

/// Reads `relations`, `heads` and `winners`, and the files of the sources whose rows are not supplied.
Program read_declarations(const WorkloadRequest& request, const Supplied& supplied = {});
/// Reads `regions` into `program`.
void read_blocks(const Node& workload, const Constants& problem, Program& program);
/// Gives variables slots, sharing them among intermediates, and numbers the generations and the ops. The
/// schedule has all of `scratch`, and further slots only where those do not do.
Schedule lower(Program program, std::span<const Relation> scratch = {});

/// A variable with no columns yet, whose capacity is that of `owner`'s `capacity` key, else the problem's.
Variable sized_variable(const std::string& name, const Node& owner, const Constants& problem);
/// Fails unless `name` is letters, digits and underscores.
void check_name(const Node& node, const std::string& name);
ColumnType read_type(const Node& node, const std::string& name);
/// Reads a relation's `columns`.
void read_columns(const Node& list, Variable& variable);
/// Whether a relation's declaration gives it rows.
bool is_source(const Node& relation);
bool input_is_folder(const WorkloadRequest& request);
bool has_input_table(const std::string& name, const WorkloadRequest& request);
/// Whether the input's tables stand in for the relations' own files, since no relation has `input = true`.
bool input_replaces_files(const WorkloadRequest& request);

}  // namespace ptxtune::resident
