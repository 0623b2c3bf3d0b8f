#include "workloads/resident/orders.hpp"

#include <algorithm>

namespace ptxtune::resident {
namespace {

std::vector<Relation> scratch_of(Schedule schedule) {
  std::erase_if(schedule.relations, [](const Relation& relation) { return relation.flags != 0; });
  return std::move(schedule.relations);
}

}  // namespace

Orders::Orders(std::shared_ptr<const Query> query, const std::vector<Dimension>& dimensions)
    : query_(std::move(query)) {
  std::vector<Dimension> own = dimensions;
  std::erase_if(own, [this](const Dimension& dimension) {
    return std::ranges::count(query_->choices(), dimension.name, &rules::OrderChoice::dimension) == 0;
  });
  for (const Dimension& dimension : own) first_[dimension.name] = dimension.values.front();
  for (const Dimension& dimension : own) {
    for (const DimValue& value : std::span(dimension.values).subspan(1))
      others_.emplace_back(first_)[dimension.name] = value;
  }
  if (others_.empty()) return;
  const Schedule outline = query_->outline(first_);
  regions_ = outline.regions;
  scratch_ = scratch_of(outline);
  for (const Config& config : others_) scratch_ = scratch_of(query_->outline(config, scratch_));
}

std::vector<AnalysedSchedule> Orders::others() const {
  std::vector<AnalysedSchedule> all;
  for (const Config& config : others_) {
    if (std::optional<AnalysedSchedule> one = other(config)) all.push_back(std::move(*one));
  }
  return all;
}

bool Orders::is_first(const Config& config) const {
  return std::ranges::all_of(first_, [&](const auto& setting) {
    return !config.contains(setting.first) || config.at(setting.first) == setting.second;
  });
}

std::optional<AnalysedSchedule> Orders::other(const Config& config) const {
  Schedule schedule = query_->outline(config, scratch_);
  if (std::ranges::count(schedule.relations, 0U, &Relation::flags) > std::ssize(scratch_)) return std::nullopt;
  for (Op& op : schedule.ops) op.op_id += kOtherOrderIds;
  for (std::size_t i = 0; i < regions_.size(); ++i) schedule.regions.at(i).op_id = regions_[i].op_id;
  std::vector<LoopAnalysis> loops = analyse_loops(schedule);
  return AnalysedSchedule{std::move(schedule), std::move(loops)};
}

}  // namespace ptxtune::resident
