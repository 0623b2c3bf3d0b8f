#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "gate/program.hpp"

namespace ptxtune::gate {

/// Appends operations to one node of a program at a time.
class Builder {
 public:
  explicit Builder(Program& program) : program_(program) {}

  NodeId add_nodes(std::size_t count);
  Reg add_registers(std::size_t count);
  void move_to(NodeId node) { current_ = node; }
  void set_site(Site site) { site_ = site; }
  void spend(std::uint64_t steps) { program_.allowance.spend(steps); }
  Node& node() { return program_.nodes[current_]; }

  Reg constant(std::uint64_t value);
  Reg special(std::string_view name);
  Reg argument(std::uint32_t index, std::uint64_t offset, std::uint32_t bytes);

  void assign(Reg result, Code code, Type type, std::vector<Reg> inputs);
  /// Assigns to a new register.
  Reg compute(Code code, Type type, std::vector<Reg> inputs);
  Reg negation(Reg predicate) { return compute(Code::kXor, kPredicate, {predicate, constant(1)}); }
  void barrier(Code code, bool aligned, std::vector<Reg> inputs);

  /// Ends the node, and goes on in a new one that nothing leads to yet.
  void jump(NodeId target);
  /// Ends the node, and goes on in a new one where the condition is false.
  void branch(Reg condition, NodeId if_true);
  /// Ends the node, and goes on in `target`.
  void fall_into(NodeId target);

 private:
  Reg add_seed(Seed seed);

  Program& program_;
  NodeId current_ = 0;
  Site site_ = nullptr;
  std::unordered_map<std::uint64_t, Reg> constants_;
  std::unordered_map<std::string_view, Reg> specials_;
};

}  // namespace ptxtune::gate
