#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include <functional>
#include "compile/toolchain.hpp"
#include "planner/caller.hpp"
#include "planner/modules.hpp"
#include "planner/output_folder.hpp"
#include "planner/pointer_warnings.hpp"
#include "planner/pool.hpp"
#include "planner/running_command.hpp"
#include "spec/spec.hpp"

namespace ptxtune::planner {

using MakeBlueprint = std::function<std::unique_ptr<Blueprint>(const spec::Spec& spec)>;

/// What all problems of a plan share, so that each variant is compiled once.
struct Workshop {
  OutputFolder& folder;
  Pool* pool;  ///< Its tasks use all the rest, and the builders, so it must be cleared first.
  MakeBlueprint make_blueprint;
  std::optional<std::string> allow_unsafe_reason;
  Caller caller;
  std::unique_ptr<compile::Toolchain> toolchain;  ///< Null when all code is PTX.
  std::unique_ptr<Sources> sources;
  std::unique_ptr<Modules> modules;
  PointerWarnings pointers;
  RunningCommands commands;
  std::atomic<bool> cancelled{false};  ///< Ends the wait for a compile command.
};

}  // namespace ptxtune::planner
