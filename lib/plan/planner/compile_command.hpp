#pragma once

#include <future>
#include <map>
#include <mutex>

#include "compile/tool.hpp"
#include "planner/workshop.hpp"

namespace ptxtune::planner {

/// A spec's `[kernel] command`: another program compiles each configuration, and says how to launch it.
/// docs/guides/other-compilers.md describes the exchange. Each of the pool's threads has a process of its own.
class CompileCommand {
 public:
  /// All three must outlive it.
  CompileCommand(const spec::CommandSpec& command, const Plan& head, Workshop& shop)
      : command_(command), head_(head), shop_(shop) {}

  /// Adds the code and the launches. The program is asked once for each configuration. A crash or a hang becomes the
  /// recipe's `compile_error`; an answer that makes no sense is an InputError.
  Recipe complete(Recipe recipe, const Config& config);

 private:
  [[nodiscard]] Json ask(const Config& config) const;
  [[nodiscard]] Recipe with_answer(Recipe recipe, const Config& config, Json answer) const;
  void keep_files(Candidate& candidate) const;

  const spec::CommandSpec& command_;
  const Plan& head_;
  Workshop& shop_;
  compile::Patience patience_{compile::Patience::configured_timeout(), &shop_.cancelled};

  std::mutex mutex_;
  std::map<Config, std::shared_future<Recipe>> recipes_;
};

}  // namespace ptxtune::planner
