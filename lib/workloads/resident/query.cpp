#include "workloads/resident/query.hpp"

#include <utility>

#include "workloads/resident/validate.hpp"

namespace ptxtune::resident {

Query::Query(const WorkloadRequest& request)
    : request_(request),
      rules_(request.table.find("rules") != nullptr ? rules::expand_rules(request)
                                                    : rules::Expansion{read_declarations(request)}) {
  for (Variable& variable : rules_.program.variables)
    rows_.push_back(std::exchange(variable.relation.rows, {variable.relation.rows.arity}));
}

Schedule Query::outline(const Config& config, std::span<const Relation> scratch) const {
  Program program = rules_.program;
  read_blocks(has_rules() ? rules_.write(config).request.table : request_.table, request_.problem, program);
  Schedule schedule = lower(std::move(program), scratch);
  validate(schedule, request_.table.key_place.name());
  return schedule;
}

Schedule Query::schedule(const Config& config, std::span<const Relation> scratch) const {
  Schedule schedule = outline(config, scratch);
  for (std::size_t slot = 0; slot < rows_.size(); ++slot) schedule.relations[slot].rows = rows_[slot];
  validate(schedule, request_.table.key_place.name());
  return schedule;
}

std::shared_ptr<const Query> query_of(const WorkloadRequest& request) {
  if (request.already_read.has_value()) return std::any_cast<std::shared_ptr<const Query>>(request.already_read);
  request.table.allow_keys(
      {"kind", "input", "relations", "heads", "winners", "regions", "rules", "expect", "reference_budget"});
  return std::make_shared<const Query>(request);
}

}  // namespace ptxtune::resident
