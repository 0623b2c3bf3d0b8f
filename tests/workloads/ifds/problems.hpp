#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <set>

#include "base/files.hpp"
#include "workloads/ifds/problem.hpp"

/// Problems for the host and the device tests, and their graphs by definition.
namespace ptxtune::ifds {

inline Problem example_problem() {
  Problem problem{.shape = {2, 2, 2}};
  problem.intra.add({0, 0, 1});
  problem.inter.add({0, 1, 1, 0});
  problem.gen.add({0, 0, 1});
  problem.kill.add({1, 0, 0});
  return problem;
}

/// In no order, and repeating where the shape is small. Sources lie in the first `sources.procs` x `sources.blocks`.
inline Problem random_problem(std::uint32_t seed, Shape shape, Shape sources, std::array<std::uint32_t, 4> counts) {
  std::mt19937 random(seed);
  Problem problem{.shape = shape};
  for (std::size_t list = 0; list < counts.size(); ++list) {
    const ListKind& kind = list_kinds()[list];
    for (std::size_t column = 0; column < kind.columns.size(); ++column) {
      const std::uint32_t extent = (column < 2 ? sources : shape).*kind.columns[column].extent;
      for (std::uint32_t rule = 0; rule < counts[list]; ++rule) {
        (problem.*kind.list).columns[column].push_back(static_cast<std::uint32_t>(random() % extent));
      }
    }
  }
  return problem;
}

inline void write_problem(const Problem& problem, const fs::path& folder) {
  const Shape& shape = problem.shape;
  write_file(folder / "shape.json",
             fmt::format(R"({{"procs": {}, "blocks": {}, "facts": {}}})", shape.procs, shape.blocks, shape.facts));
  for (const ListKind& kind : list_kinds()) {
    const RuleList& list = problem.*kind.list;
    std::string text;
    for (std::size_t rule = 0; rule < list.size(); ++rule) {
      for (const Column& column : list.columns) text += std::to_string(column[rule]) + "\t";
      text.back() = '\n';
    }
    write_file(folder / (kind.name + ".facts"), text);
  }
}

struct Csr {
  Column row_ptr;
  Column col_idx;
};

/// Lists every edge, then sorts.
inline Csr graph_by_definition(const Problem& problem) {
  const auto& [shape, intra, inter, gen, kill] = problem;
  const std::uint32_t facts = shape.facts;
  std::set<std::uint32_t> killed;
  for (std::size_t i = 0; i < kill.size(); ++i) killed.insert(problem.block_at(kill, i) * facts + kill.columns[2][i]);
  std::multiset<std::uint32_t> generated;
  for (std::size_t i = 0; i < gen.size(); ++i) generated.insert(problem.block_at(gen, i) * facts + gen.columns[2][i]);

  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
  for (std::size_t i = 0; i < intra.size(); ++i) {
    const std::uint32_t from = problem.block_at(intra, i) * facts;
    const std::uint32_t to = (intra.columns[0][i] * shape.blocks + intra.columns[2][i]) * facts;
    for (std::uint32_t fact = 0; fact < facts; ++fact) {
      if (!killed.contains(from + fact)) edges.emplace_back(from + fact, to + fact);
      edges.insert(edges.end(), generated.count(from + fact), {from, to + fact});
    }
  }
  for (std::size_t i = 0; i < inter.size(); ++i) {
    for (std::uint32_t fact = 0; fact < facts; ++fact) {
      edges.emplace_back(problem.block_at(inter, i) * facts + fact, problem.block_at(inter, i, 2) * facts + fact);
    }
  }
  std::sort(edges.begin(), edges.end());

  Csr graph{.row_ptr = Column(shape.procs * shape.blocks * facts + 1)};
  for (const auto& [from, to] : edges) {
    ++graph.row_ptr[from + 1];
    graph.col_idx.push_back(to);
  }
  for (std::size_t node = 1; node < graph.row_ptr.size(); ++node) graph.row_ptr[node] += graph.row_ptr[node - 1];
  return graph;
}

}  // namespace ptxtune::ifds
