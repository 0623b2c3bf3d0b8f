#include "planner/compile_command.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/data.hpp"
#include "formats/serialize.hpp"
#include "input/json_node.hpp"
#include "input/text_file.hpp"

namespace ptxtune::planner {
namespace {

constexpr std::string_view kAnswer = "the command's answer";

}  // namespace

Recipe CompileCommand::complete(Recipe recipe, const Config& config) {
  std::packaged_task<Recipe()> task([&] {
    try {
      return with_answer(std::move(recipe), config, ask(config));
    } catch (const InputError& error) {
      command_.place.fail("with {}: {}", config_text(config), error.what());
    }
  });
  std::unique_lock lock(mutex_);
  const auto [known, is_new] = recipes_.try_emplace(config, task.get_future());
  lock.unlock();
  if (is_new) task();
  return std::shared_future(known->second).get();
}

Json CompileCommand::ask(const Config& config) const {
  Json request{{"dims", as_json(config)}, {"problem", as_json(head_.problem)}, {"arch", head_.arch}};
  if (command_.is_the_caller()) {
    // It may have many compilations queued, so it alone knows when one is late.
    const auto gives_up = [&] { return shop_.cancelled.load(); };
    return shop_.caller({{"compile", request}}, gives_up).value_or(Json{{"error", "the caller gave no answer"}});
  }
  std::unique_ptr<RunningCommand>& running = shop_.commands.own();
  try {
    if (!running) running = std::make_unique<RunningCommand>(command_, socket_pair());
  } catch (const MachineError& error) {
    throw InputError("{}; the command runs without a shell, in the spec's folder", error.what());
  }
  request["folder"] = fs::absolute(running->scratch.path()).string();
  const std::string text = compact_json(request) + "\n";
  ::send(running->socket.get(), text.data(), text.size(), MSG_NOSIGNAL);  // A failure shows in the answer.
  std::optional<std::string> why_not;
  const std::string line = running->read_line(patience_, why_not);
  if (why_not) {
    running.reset();
    return {{"error", *why_not}};
  }
  if (!trimmed(line).starts_with('{')) {
    throw InputError("the command printed '{}' in place of a JSON object; print logs to standard error",
                     excerpt(trimmed(line)));
  }
  return parse_json(line, kAnswer);
}

/// Copies the files into the plan at once, so that the program may write the next configuration's over them.
void CompileCommand::keep_files(Candidate& candidate) const {
  for (Launch& launch : candidate.launches) {
    if (!launch.ptx.empty())
      launch.ptx = shop_.folder.store_code(read_code(command_.folder / launch.ptx, kMaxCodeBytes), ".ptx");
    if (launch.cubin.empty()) continue;
    launch.cubin = shop_.folder.store_code(read_file(command_.folder / launch.cubin, kMaxCodeBytes), ".cubin");
  }
  for (Buffer& buffer : candidate.buffers) {
    auto* file = std::get_if<FileInit>(&buffer.init);
    if (file == nullptr || file->loan) continue;
    const std::string bytes =
        read_elements(command_.folder / file->path, buffer.type, planned_array(file->path, file->key, buffer.name));
    *file = {shop_.folder.store_data(buffer.name + ".bin", bytes)};
  }
}

Recipe CompileCommand::with_answer(Recipe recipe, const Config& config, Json answer) const {
  bool is_gated = true;
  JsonNode(answer, kAnswer).read("error", recipe.compile_error);
  JsonNode(answer, kAnswer).read("gate", is_gated);
  JsonNode(answer, kAnswer).read("over_limit", recipe.over_limit);
  if (recipe.compile_error || recipe.over_limit) return recipe;
  answer.erase("error");
  answer.erase("gate");
  answer["dims"] = as_json(config);
  answer["id"] = config_id(head_.kernel, config);

  Candidate candidate = candidate_from_json(answer, kAnswer);
  keep_files(candidate);
  for (Buffer& buffer : recipe.candidate.buffers) {
    if (std::ranges::count(candidate.buffers, buffer.name, &Buffer::name) == 0)
      candidate.buffers.push_back(std::move(buffer));
  }
  if (candidate.work == Work{}) candidate.work = recipe.candidate.work;
  const fs::path& root = shop_.folder.root();
  check_candidate(head_, candidate, PlanFolder(root), kAnswer);
  for (const Launch& launch : candidate.launches) {
    recipe.unit_of_launch.push_back(recipe.units.size());
    recipe.units.push_back({.file = launch.ptx.empty() ? fs::path() : root / launch.ptx,
                            .is_ptx = true,
                            .cubin = launch.cubin.empty() ? fs::path() : root / launch.cubin,
                            .is_gated = is_gated});
  }
  recipe.candidate = std::move(candidate);
  return recipe;
}

}  // namespace ptxtune::planner
