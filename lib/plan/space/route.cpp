#include "space/route.hpp"

#include <algorithm>
#include <map>

namespace ptxtune::space {

Route::Route(const Rules& source, const std::vector<std::size_t>& order)
    : rules(&source), depth_of_cell(source.nodes.size()), levels(order.size() + 1) {
  for (std::size_t depth = order.size(); depth > 0; --depth) {
    levels[depth].dimension = order[depth - 1];
    depth_of_cell[order[depth - 1]] = static_cast<std::uint32_t>(depth);
    levels[depth - 1].points_below =
        levels[depth].points_below * static_cast<double>(source.domains[order[depth - 1]].size());
  }

  std::vector<std::uint32_t> last_read(source.nodes.size());
  for (const Rules::Rule& rule : source.rules) {
    std::map<std::uint32_t, std::vector<std::uint32_t>> cells_by_depth{{0, {}}};
    for (const std::size_t d : rule.dimensions) cells_by_depth[depth_of_cell[d]];
    for (std::uint32_t cell = rule.begin; cell < rule.end; ++cell) {
      if (source.nodes[cell].op == expr::Op::kConstant) continue;
      std::uint32_t& depth = depth_of_cell[cell];
      for (const std::uint32_t operand : source.nodes[cell].operands) depth = std::max(depth, depth_of_cell[operand]);
      for (const std::uint32_t operand : source.nodes[cell].operands)
        last_read[operand] = std::max(last_read[operand], depth);
      cells_by_depth[depth].push_back(cell);
    }
    for (auto& [depth, cells] : cells_by_depth)
      levels[depth].checks.push_back({&rule, std::move(cells), depth == depth_of_cell[rule.root]});
  }

  for (std::uint32_t cell = 0; cell < source.nodes.size(); ++cell)
    for (std::uint32_t depth = depth_of_cell[cell]; depth > 0 && depth < last_read[cell]; ++depth)
      levels[depth].carried.push_back(cell);
  for (Level& level : levels)
    std::stable_partition(level.checks.begin(), level.checks.end(), [](const Check& check) { return check.decides; });
}

}  // namespace ptxtune::space
