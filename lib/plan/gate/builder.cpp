#include "gate/builder.hpp"

namespace ptxtune::gate {
namespace {

// With what slice() keeps for each.
constexpr std::uint64_t kStepsToAddNode = 32;
constexpr std::uint64_t kStepsToAddOp = 16;
constexpr std::uint64_t kStepsToAddRegister = 4;

}  // namespace

NodeId Builder::add_nodes(std::size_t count) {
  spend(count * kStepsToAddNode);
  const auto first = static_cast<NodeId>(program_.nodes.size());
  program_.nodes.resize(first + count, {.next = {program_.exit, program_.exit}});
  return first;
}

Reg Builder::add_registers(std::size_t count) {
  spend(count * kStepsToAddRegister);
  return std::exchange(program_.registers, static_cast<Reg>(program_.registers + count));
}

Reg Builder::add_seed(Seed seed) {
  seed.reg = add_registers(1);
  seed.site = site_;
  program_.seeds.push_back(seed);
  return seed.reg;
}

Reg Builder::constant(std::uint64_t value) {
  const auto [entry, is_new] = constants_.try_emplace(value);
  if (is_new) entry->second = add_seed({.kind = Seed::Kind::kConstant, .value = value});
  return entry->second;
}

Reg Builder::special(std::string_view name) {
  const auto [entry, is_new] = specials_.try_emplace(name);
  if (is_new) entry->second = add_seed({.kind = Seed::Kind::kSpecial, .special = name});
  return entry->second;
}

Reg Builder::argument(std::uint32_t index, std::uint64_t offset, std::uint32_t bytes) {
  return add_seed({.kind = Seed::Kind::kArgument, .value = offset, .argument = index, .bytes = bytes});
}

void Builder::assign(Reg result, Code code, Type type, std::vector<Reg> inputs) {
  spend(kStepsToAddOp + inputs.size());
  node().ops.push_back({.code = code, .type = type, .result = result, .inputs = std::move(inputs), .site = site_});
}

Reg Builder::compute(Code code, Type type, std::vector<Reg> inputs) {
  const Reg result = add_registers(1);
  assign(result, code, type, std::move(inputs));
  return result;
}

void Builder::barrier(Code code, bool aligned, std::vector<Reg> inputs) {
  assign(kNoReg, code, kWord, std::move(inputs));
  node().ops.back().aligned = aligned;
  node().works = true;
}

void Builder::jump(NodeId target) {
  node().next = {target, target};
  current_ = add_nodes(1);
}

void Builder::branch(Reg condition, NodeId if_true) {
  const NodeId if_false = add_nodes(1);
  node().condition = condition;
  node().next = {if_false, if_true};
  node().branch = site_;
  current_ = if_false;
}

void Builder::fall_into(NodeId target) {
  node().next = {target, target};
  current_ = target;
}

}  // namespace ptxtune::gate
