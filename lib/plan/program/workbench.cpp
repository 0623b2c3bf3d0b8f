#include "program/workbench.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include <array>
#include <csignal>
#include <set>
#include <thread>
#include "base/files.hpp"
#include "base/gpu_turns.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "compile/knobs.hpp"
#include "compile/tool.hpp"
#include "compile/toolkit.hpp"
#include "planner/interrupts.hpp"
#include "program/neighbours.hpp"

namespace ptxtune::program {
namespace {

constexpr double kFirstRunLimitS = 600;

/// From the first line that speaks of an error, or else the last ones.
std::string telling_lines(const std::string& output) {
  constexpr std::ptrdiff_t kLines = 8;
  constexpr std::size_t kLongest = 300;
  std::vector<std::string> lines = split(output, "\r\n");
  auto first = std::ranges::find_if(lines, [](const std::string& line) { return line.find("error") != line.npos; });
  first = std::min(first, lines.end() - std::min(kLines, std::ssize(lines)));
  std::string text;
  for (auto line = first; line != lines.end() && line - first < kLines; ++line) text += "\n" + excerpt(*line, kLongest);
  return text;
}

std::string inherited(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

bool names_architecture(const std::string& option) {
  return option.starts_with("-arch") || option.starts_with("-gencode") || option.starts_with("--gpu-architecture") ||
         option.starts_with("--generate-code");
}

/// The flags that link the toolkit's libraries which these files call.
std::set<std::string> libraries_for(const std::vector<fs::path>& files) {
  constexpr std::array<std::pair<const char*, const char*>, 9> kByCall{{{"cuInit(", "-lcuda"},
                                                                        {"cuTensorMapEncodeTiled(", "-lcuda"},
                                                                        {"cublasCreate", "-lcublas"},
                                                                        {"cublasLtCreate", "-lcublasLt"},
                                                                        {"cufftExec", "-lcufft"},
                                                                        {"curandCreateGenerator", "-lcurand"},
                                                                        {"cusolverDnCreate", "-lcusolver"},
                                                                        {"cusparseCreate", "-lcusparse"},
                                                                        {"nvrtcCreateProgram", "-lnvrtc"}}};
  std::set<std::string> flags;
  for (const fs::path& file : files) {
    const std::string text = read_file(file);
    for (const auto& [call, flag] : kByCall) {
      if (text.find(call) != text.npos) flags.insert(flag);
    }
  }
  return flags;
}

/// What a program must have in CUDA_VISIBLE_DEVICES to see this device first.
std::string visible_as_first(std::uint32_t device) {
  const std::vector<std::string> visible = split(inherited("CUDA_VISIBLE_DEVICES"), ", ");
  return device < visible.size() ? visible[device] : std::to_string(device);
}

}  // namespace

Workbench::Workbench(const spec::ProgramSpec& program, Arch arch, std::uint32_t device)
    : program_(program),
      neighbours_(neighbours_of(program)),
      arch_(std::move(arch)),
      device_(device),
      nvcc_(program.build.empty() ? compile::find_nvcc({arch_.number()}).file : fs::path()),
      libraries_(program.build.empty() ? libraries_for(program.files) : std::set<std::string>()),
      build_limit_s_(compile::Patience::configured_timeout().count()),
      run_limit_s_(program.timeout_s > 0 ? program.timeout_s : kFirstRunLimitS) {}

void Workbench::expect_runs_of(Seconds usual) {
  if (program_.timeout_s == 0) run_limit_s_ = 10 + 5 * usual.count();
}

/// The project's own path, where a command spells it out, leads to the copy.
Command Workbench::command_in(const PrivateCopy& copy, std::vector<std::string> words, const Config& config) const {
  const std::string project = program_.folder;
  for (std::string& word : words) {
    for (std::size_t at = 0; project != "/" && (at = word.find(project, at)) != word.npos;
         at += copy.folder().native().size())
      word.replace(at, project.size(), copy.folder());
  }
  Command command{std::move(words), {{"PWD", copy.folder()}, {"TMPDIR", copy.scratch()}}, {}, copy.folder()};
  for (const auto& [name, value] : config) {
    if (!program_.build.empty() && std::ranges::count(program_.knobs, name, &Knob::name) == 0)
      command.environment[name] = to_string(value);
  }
  return command;
}

Command Workbench::build_command(const Config& config, const PrivateCopy& copy) const {
  Command command = command_in(copy, program_.build, config);
  command.niceness = compile::kNiceness;
  // The recorder's reader does not unpack code. This changes no instruction.
  command.environment["NVCC_APPEND_FLAGS"] = inherited("NVCC_APPEND_FLAGS") + " --no-compress";
  if (!command.argv.empty()) return command;

  command.argv = {nvcc_};
  for (const auto& [name, value] : config) {
    if (std::ranges::count(program_.knobs, name, &Knob::name) == 0)
      command.argv.push_back(fmt::format("-D{}={}", name, to_string(value)));
  }
  if (std::ranges::none_of(program_.options, names_architecture)) command.argv.push_back("-arch=" + arch_.name());
  const auto here = [&](const fs::path& path) {
    return path.is_absolute() ? path.lexically_relative(program_.folder) : path;
  };
  for (const std::string& source : program_.sources) command.argv.push_back(here(source));
  for (const std::string& option : program_.options) {
    const bool is_folder = option.starts_with("-I/") || command.argv.back() == "-I";
    command.argv.push_back(!is_folder                 ? option
                           : option.starts_with("-I") ? "-I" + here(option.substr(2)).string()
                                                      : here(option).string());
  }
  std::ranges::copy(libraries_, std::back_inserter(command.argv));
  return command;
}

std::shared_ptr<const Workbench::Built> Workbench::copy_for(const Config& config) {
  return builds_.get(config, [&]() -> std::shared_ptr<const Built> {
    const std::shared_ptr<Built> built(new Built{PrivateCopy(program_.folder, neighbours_)});
    const std::map<fs::path, std::string> changed = compile::overridden(program_.knobs, config);
    for (const fs::path& file : program_.files)
      built->copy.write(file, changed.contains(file) ? changed.at(file) : read_file(file));
    const Fd opened(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    std::vector<int> watches;
    watches.reserve(program_.knobs.size());
    for (const Knob& knob : program_.knobs)
      watches.push_back(
          ::inotify_add_watch(opened.get(), built->copy.place_of(knob.file).c_str(), IN_OPEN | IN_ONESHOT));
    if (Ending ending = execute(build_command(config, built->copy), build_limit_s_); ending.failure) {
      erase_all(ending.output, built->copy.place_of("/").parent_path().string());
      built->failure = "the build " + *ending.failure + telling_lines(ending.output);
    }
    std::set<int> seen{-1};  // A file that could not be watched counts as read.
    for (inotify_event event{}; ::read(opened.get(), &event, sizeof event) > 0;)
      seen.insert((event.mask & IN_OPEN) != 0 ? event.wd : -1);
    for (std::size_t i = 0; i < watches.size(); ++i) {
      if (seen.contains(watches[i])) built->knobs.push_back(program_.knobs[i]);
    }
    log::debug("built {}", config_text(config));
    return built;
  });
}

void Workbench::set_aside(const Config& config) {
  constexpr std::uint64_t kMostKept = std::uint64_t{2} << 30U;
  constexpr std::uint64_t kAboutWhatABuildAdds = std::uint64_t{8} << 20U;
  bytes_kept_ += copy_for(config)->copy.bytes() + kAboutWhatABuildAdds;
  if (bytes_kept_ > kMostKept) builds_.forget(config);
}

Workbench::Ending Workbench::execute(Command command, const std::atomic<double>& limit_s) const {
  constexpr off_t kMostOutput = off_t{1} << 30U;
  const Fd input = memory_file("stdin");
  const Fd output = memory_file("stdout");
  command.descriptors = {{STDIN_FILENO, input.get()}, {STDOUT_FILENO, output.get()}, {STDERR_FILENO, output.get()}};
  Ending ending;
  std::optional<Process> process;
  try {
    process.emplace(command);
  } catch (const MachineError& error) {
    return {fmt::format("failed: {}", error.what())};
  }
  const Clock::time_point began = Clock::now();
  std::optional<ExitStatus> status;
  while (!(status = process->wait_for(std::chrono::milliseconds(1))) && seconds_since(began) < limit_s &&
         ::lseek(output.get(), 0, SEEK_CUR) < kMostOutput) {
    planner::throw_if_interrupted();
    if (is_cancelled_) throw Error(ExitCode::kNo, "cancelled");
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  ::kill(-process->pid(), SIGKILL);  // What it has left in the background.
  process.reset();
  ending.wall = Clock::now() - began;
  if (!status) ending.failure = fmt::format("was stopped after {:.0f} s", seconds_since(began));
  if (status && status->code != 0) ending.failure = "ended with " + status->describe();
  ending.output = read_file(descriptor_path(output.get()));
  return ending;
}

Run Workbench::run_once(const PrivateCopy& copy, const Config& config, const capture::Request& request) {
  const fs::path folder = scratch_.path() / fmt::format("run{}", runs_++);
  Command command = command_in(copy, program_.run, config);
  command.environment.merge(capture::prepare_recording(request, folder));
  if (device_ != 0) command.environment["CUDA_VISIBLE_DEVICES"] = visible_as_first(device_);
  Ending ending;
  {
    const ProgramTurn turn;
    ending = execute(std::move(command), run_limit_s_);
  }
  std::vector<capture::Trace> traces = capture::read_traces(folder);
  // The recorder has ended it after the last scene, and what a script made of that does not matter.
  if (traces.size() == 1 && !request.scenes.empty() && traces.front().scenes.size() == request.scenes.size())
    ending.failure.reset();
  if (!ending.failure && traces.empty()) ending.failure = "launched no kernel";
  if (!ending.failure && traces.size() > 1)
    ending.failure = "launched kernels from several processes, and only one can be recorded";
  if (!ending.failure && !traces.front().obstacles.empty()) ending.failure = traces.front().obstacles.front();
  if (!ending.failure && traces.front().scenes.size() < request.scenes.size())
    ending.failure = "ended before it had made the launches that it makes as written";
  if (ending.failure) return {"the program " + *ending.failure + telling_lines(ending.output)};
  return {.output = std::move(ending.output), .trace = std::move(traces.front()), .wall = ending.wall};
}

Run Workbench::run(const Config& config, const capture::Request& request) {
  const std::shared_ptr<const Built> built = copy_for(config);
  if (built->failure) return {built->failure, true};
  if (!request.times) {
    const std::shared_lock with_others(gpu_);
    const std::uint64_t earlier = runs_;
    const bool has_company = running_++ > 0;
    Run run = run_once(built->copy, config, request);
    --running_;
    log::debug("ran {}", config_text(config));
    // The others may have taken the memory or the time that it needed.
    if (!run.failure || (!has_company && runs_ == earlier + 1)) return run;
  }
  const std::unique_lock alone(gpu_);
  return run_once(built->copy, config, request);
}

}  // namespace ptxtune::program
