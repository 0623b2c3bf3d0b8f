#include "gate/trouble.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>

namespace ptxtune::gate {
namespace {

/// Names a file without its folder, so that a plan is the same wherever it is made.
std::string place_of(Site site, const ptx::Module& module) {
  for (const ptx::SourceFile& file : module.files) {
    if (site->source.line == 0 || file.number != site->source.file) continue;
    return fmt::format("{}:{}", file.path.substr(file.path.find_last_of("/\\") + 1), site->source.line);
  }
  return fmt::format("PTX line {}", site->line);
}

std::string list_threads(const ThreadSet& threads, const ptx::Extent& block) {
  constexpr int kMostRuns = 4;
  std::string list;
  ThreadSet rest = threads;
  for (int runs = 0; rest.any() && runs < kMostRuns; ++runs) {
    const std::uint32_t first = first_thread(rest);
    std::uint32_t end = first;
    while (end < kMaxThreads && rest[end]) rest.reset(end++);
    list += fmt::format("{}{}", runs > 0 ? ", " : "", first);
    if (end - first > 1) list += fmt::format("-{}", end - 1);
  }
  if (rest.any()) list += fmt::format(" and {} more", rest.count());
  const std::uint32_t first = first_thread(threads);
  if (block[1] * block[2] > 1) {
    list += fmt::format(" (from threadIdx {},{},{})", first % block[0], first / block[0] % block[1],
                        first / block[0] / block[1]);
  }
  return fmt::format("thread{} {}", threads.count() == 1 ? "" : "s", list);
}

std::string cause_of(Site origin, const ptx::Module& module) {
  if (origin == nullptr) return "values that the gate cannot follow";
  const std::string place = place_of(origin, module);
  const std::string_view opcode = origin->opcode;
  if (opcode == "ld" && origin->has("param"))
    return fmt::format("a value passed at {} that the gate does not know", place);
  if (opcode == "ld" || opcode == "ldu" || opcode == "atom") return fmt::format("data loaded at {}", place);
  const auto special = std::find_if(origin->operands.begin(), origin->operands.end(),
                                    [](const auto& operand) { return operand.kind == ptx::Operand::Kind::kSpecial; });
  if (special != origin->operands.end()) return fmt::format("{}, which only the device knows", special->name);
  return fmt::format("the result of {} at {}", origin->mnemonic, place);
}

std::string reason_of(const Trouble& trouble, const ptx::Module& module, const ptx::Extent& block) {
  const std::string barrier = fmt::format("the barrier at {}", place_of(trouble.barrier, module));
  const std::string branch =
      trouble.branch != nullptr ? fmt::format("the branch at {}", place_of(trouble.branch, module)) : "a branch";
  const auto& [x, y, z] = trouble.block_index;
  const std::string threads = fmt::format("{} of block ({},{},{})", list_threads(trouble.threads, block), x, y, z);
  switch (trouble.kind) {
    case Trouble::Kind::kUndecided:
      if (trouble.branch == nullptr) return fmt::format("cannot tell which threads meet at {}", barrier);
      return fmt::format("cannot tell whether all threads reach {}: {} depends on {}", barrier, branch,
                         cause_of(trouble.origin, module));
    case Trouble::Kind::kHiddenCall:
      return fmt::format("cannot follow the call at {}, which may hold a barrier", place_of(trouble.barrier, module));
    case Trouble::Kind::kTooLong:
      return fmt::format("cannot tell whether all threads reach {}: there are too many iterations or blocks to follow",
                         barrier);
    case Trouble::Kind::kEarlyReturn:
      return fmt::format("{} makes {} return before {}", branch, threads, barrier);
    case Trouble::Kind::kRace:
      return fmt::format("which warps meet at {} depends on their timing", barrier);
    case Trouble::Kind::kBypass:
      return fmt::format("{} takes {} past {}, where others wait", branch, threads, barrier);
    case Trouble::Kind::kDeadlock:
      return fmt::format("{} would hold {} for ever: it waits for {} threads, and fewer come{}", barrier, threads,
                         trouble.count, trouble.branch != nullptr ? " after " + branch : "");
    case Trouble::Kind::kBadOperands:
      return fmt::format("{} needs a number below 16 and a thread count that is a multiple of 32", barrier);
  }
  return {};
}

}  // namespace

Finding describe(const Trouble& trouble, const ptx::Module& module, const ptx::Extent& block) {
  return {trouble.refuses() ? Verdict::kRefused : Verdict::kCaveat, reason_of(trouble, module, block)};
}

}  // namespace ptxtune::gate
