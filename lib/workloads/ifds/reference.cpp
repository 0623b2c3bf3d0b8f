#include "workloads/ifds/reference.hpp"

#include <algorithm>
#include <map>

#include "arrays/digest.hpp"
#include "base/files.hpp"

namespace ptxtune::ifds {
namespace {

struct Target {
  std::uint32_t block;
  bool intra;
  bool operator<(const Target& other) const { return block < other.block; }
};

struct BlockRules {
  std::vector<Target> targets;
  std::vector<std::uint32_t> gens;
  std::vector<std::uint32_t> kills;
};

std::map<std::uint32_t, BlockRules> rules_by_block(const Problem& problem) {
  std::map<std::uint32_t, BlockRules> blocks;
  const auto& [shape, intra, inter, gen, kill] = problem;
  for (std::size_t i = 0; i < intra.size(); ++i) {
    blocks[problem.block_at(intra, i)].targets.push_back(
        {intra.columns[0][i] * shape.blocks + intra.columns[2][i], true});
  }
  for (std::size_t i = 0; i < inter.size(); ++i) {
    blocks[problem.block_at(inter, i)].targets.push_back({problem.block_at(inter, i, 2), false});
  }
  for (std::size_t i = 0; i < gen.size(); ++i) blocks[problem.block_at(gen, i)].gens.push_back(gen.columns[2][i]);
  for (std::size_t i = 0; i < kill.size(); ++i) blocks[problem.block_at(kill, i)].kills.push_back(kill.columns[2][i]);
  for (auto& [block, rules] : blocks) std::sort(rules.targets.begin(), rules.targets.end());
  return blocks;
}

void append_row(const BlockRules& rules, std::uint32_t facts, std::uint32_t fact, bool killed, Column& columns) {
  const auto start = static_cast<std::ptrdiff_t>(columns.size());
  for (const Target& target : rules.targets) {
    if (!target.intra || !killed) columns.push_back(target.block * facts + fact);
    if (!target.intra || fact != 0) continue;
    for (const std::uint32_t generated : rules.gens) columns.push_back(target.block * facts + generated);
  }
  if (fact == 0) std::sort(columns.begin() + start, columns.end());
}

void repeat_word(std::uint32_t word, std::uint64_t count, const WordSink& sink) {
  if (count == 0) return;
  const Column piece(std::min<std::uint64_t>(count, 2048), word);
  for (std::uint64_t done = 0; done < count; done += piece.size()) {
    sink(std::span(piece).first(std::min<std::uint64_t>(piece.size(), count - done)));
  }
}

}  // namespace

std::uint32_t stream_graph(const Problem& problem, const WordSink& row_ptr, const WordSink& col_idx) {
  const std::uint32_t facts = problem.shape.facts;
  std::uint32_t edges = 0;
  std::uint64_t next_node = 0;
  Column rows(facts);
  Column columns;
  std::vector<bool> killed;
  for (const auto& [block, rules] : rules_by_block(problem)) {
    repeat_word(edges, std::uint64_t{block} * facts - next_node, row_ptr);
    killed.assign(facts, false);
    for (const std::uint32_t fact : rules.kills) killed[fact] = true;
    columns.clear();
    for (std::uint32_t fact = 0; fact < facts; ++fact) {
      rows[fact] = edges + static_cast<std::uint32_t>(columns.size());
      append_row(rules, facts, fact, killed[fact], columns);
    }
    row_ptr(rows);
    col_idx(columns);
    edges += static_cast<std::uint32_t>(columns.size());
    next_node = (std::uint64_t{block} + 1) * facts;
  }
  repeat_word(edges, std::uint64_t{problem.shape.procs} * problem.shape.blocks * facts + 1 - next_node, row_ptr);
  return edges;
}

GraphDigests reference_digests(const Problem& problem) {
  ByteDigest rows;
  ByteDigest columns;
  const auto into = [](ByteDigest& digest) {
    return [&digest](std::span<const std::uint32_t> words) { digest.add(bytes_of(words)); };
  };
  const std::uint32_t col_len = stream_graph(problem, into(rows), into(columns));
  return {rows.value(), columns.value(), col_len};
}

}  // namespace ptxtune::ifds
