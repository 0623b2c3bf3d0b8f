#include "compile/ptxas.hpp"

#include <fmt/ranges.h>

#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/temporary_folder.hpp"
#include "compile/diagnosis.hpp"

namespace ptxtune::compile {

Ptxas::Ptxas(fs::path program, const Cache& cache, Patience patience)
    : program_(std::move(program)),
      identity_(fmt::format("{} {}", fs::canonical(program_).string(), fs::file_size(program_))),
      cache_(cache),
      patience_(patience) {}

Assembly Ptxas::assemble(const std::string& ptx, const Arguments& arguments) const {
  Command command{.argv = arguments};
  const std::string key = fingerprint(fmt::format("{}\n{}\n{}", identity_, fmt::join(command.argv, "\n"), ptx));
  if (auto cubin = cache_.find(key)) return {std::move(*cubin)};

  const TemporaryFolder scratch("ptxas");
  write_file(scratch.path() / "kernel.ptx", ptx);
  command.folder = scratch.path();
  command.argv.insert(command.argv.begin(), {program_.string(), "kernel.ptx", "-o", "kernel.cubin"});
  Reply reply = run_tool(command, patience_);
  if (reply.outcome == Reply::Outcome::kKilled) reply = run_tool(command, patience_);
  const std::string log = shortened(reply.log);
  if (reply.outcome == Reply::Outcome::kBroken) throw MachineError("{}", log);
  if (reply.outcome == Reply::Outcome::kRejected && log.starts_with("ptxas fatal") && log.find(" option") != log.npos) {
    throw InputError("ptxas refuses the options '{}': {}", fmt::join(arguments, " "), log);
  }
  if (reply.outcome != Reply::Outcome::kCompiled) return {.log = log};
  std::string cubin = read_file(scratch.path() / "kernel.cubin");
  cache_.store(key, cubin);
  return {std::move(cubin)};
}

}  // namespace ptxtune::compile
