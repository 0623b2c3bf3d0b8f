#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <memory>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/signals.hpp"
#include "base/temporary_folder.hpp"
#include "base/text.hpp"
#include "capture/listing.hpp"
#include "capture/spec_folder.hpp"
#include "driver/local_arch.hpp"
#include "ptxtune/commands.hpp"
#include "recording/names.hpp"

namespace ptxtune::app {
namespace {

struct CaptureFlags {
  std::vector<std::string> program;
  std::string entry;
  std::uint64_t launch = 1;
  std::string folder;
  std::optional<std::string> source;
};

/// Lends the terminal to a program, which may read from it.
class Terminal {
 public:
  explicit Terminal(const Process& process) : is_lent_(::tcgetpgrp(STDIN_FILENO) == ::getpgrp()) {
    if (!is_lent_) return;
    std::signal(SIGTTOU, SIG_IGN);
    ::tcsetpgrp(STDIN_FILENO, process.pid());
    process.signal(SIGCONT);
  }
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() {
    if (is_lent_) ::tcsetpgrp(STDIN_FILENO, ::getpgrp());
  }

 private:
  bool is_lent_;
};

/// An interrupt goes on to the program, so that what it has launched until then can be listed.
ExitStatus run_recorded(const CaptureFlags& flags, const fs::path& folder) {
  const bool lists = flags.entry.empty();
  Command command{flags.program, capture::prepare_recording({.times = lists,
                                                             .code = !lists,
                                                             .outputs = !lists,
                                                             .entry = flags.entry,
                                                             .launches_to_pass = flags.launch - 1},
                                                            folder)};
  // Each tensor is then an allocation of its own, and not part of a pool.
  if (const char* name = "PYTORCH_NO_CUDA_MEMORY_CACHING"; !lists && std::getenv(name) == nullptr)
    command.environment[name] = "1";
  std::optional<Process> process;
  try {
    process.emplace(command);
  } catch (const MachineError& error) {
    throw InputError("{}; a program in this folder is ./NAME", error.what());
  }
  const Terminal terminal(*process);
  while (caught_signal() == 0) {
    if (const std::optional<ExitStatus> status = process->wait_for(std::chrono::milliseconds(20))) return *status;
  }
  process->signal(caught_signal());
  return process->wait_for(std::chrono::seconds(3)).value_or(ExitStatus{.signal = SIGKILL});
}

[[noreturn]] void explain_missing_launch(const CaptureFlags& flags, const std::vector<capture::Trace>& traces,
                                         const ExitStatus& status) {
  std::vector<std::string> stems;
  std::uint64_t made = 0;
  for (const capture::Trace& trace : traces) {
    std::ranges::move(capture::stems_in(trace), std::back_inserter(stems));
    std::vector<bool> is_wanted;
    is_wanted.reserve(trace.kernels.size());
    for (const recording::Kernel& kernel : trace.kernels)
      is_wanted.push_back(recording::is_called(kernel.name, flags.entry));
    for (const recording::Launch& launch : trace.launches) made += is_wanted[launch.kernel] ? 1 : 0;
  }
  if (made > 0)
    throw InputError("the program ended with {} after {} launches of '{}', so launch {} was not recorded",
                     status.describe(), made, flags.entry, flags.launch);
  throw InputError("the program ended with {} and launched no '{}'{}", status.describe(), flags.entry,
                   advice(flags.entry, stems));
}

ExitCode run_capture(const CaptureFlags& flags) {
  if (!flags.entry.empty()) capture::require_room_for_spec(flags.folder);
  const std::optional<std::string> gpu = driver::local_arch();
  if (!gpu) throw MachineError("`capture` runs the program, and this machine has no GPU with an NVIDIA driver");
  capture::note_files_named_in(flags.program, ".");
  catch_interrupts();
  const TemporaryFolder scratch("capture");
  const ExitStatus status = run_recorded(flags, scratch.path() / "trace");
  const std::vector<capture::Trace> traces = capture::read_traces(scratch.path() / "trace");
  for (const capture::Trace& trace : traces) {
    for (const std::string& obstacle : trace.obstacles) log::warn("the program {}", obstacle);
  }
  if (traces.empty())
    throw InputError("{} launched no kernel, and ended with {}", flags.program.front(), status.describe());
  if (flags.entry.empty()) {
    fmt::print("{}", capture::kernel_listing(traces));
    if (status.code != 0) log::warn("the program ended with {}", status.describe());
    return status.code == 0 ? ExitCode::kDone : ExitCode::kNo;
  }
  const auto recorded = std::ranges::find_if(traces, [](const capture::Trace& trace) { return !trace.scenes.empty(); });
  if (recorded == traces.end()) explain_missing_launch(flags, traces, status);
  capture::write_spec_folder(*recorded, Arch(*gpu), flags.source, flags.folder);
  fmt::print("{}: launch {} of {}\n", (fs::path(flags.folder) / "spec.toml").string(), flags.launch, flags.entry);
  return ExitCode::kDone;
}

}  // namespace

void add_capture_command(CLI::App& app, Action& action) {
  const auto flags = std::make_shared<CaptureFlags>();
  CLI::App& command =
      *app.add_subcommand("capture", "Run a program, and list its kernels or save one launch as a spec");
  command.add_option("PROGRAM", flags->program, "The program and its arguments, after --")->required()->type_name("");
  CLI::Option* entry =
      command.add_option("--entry", flags->entry, "Save a launch of this kernel, and end the program there")
          ->type_name("NAME");
  CLI::Option* output = command.add_option("-o,--output", flags->folder, "The folder for spec.toml and its files")
                            ->type_name("DIR")
                            ->needs(entry);
  entry->needs(output);
  command.add_option("--launch", flags->launch, "Which of its launches (default 1)")
      ->check(CLI::Range(1, INT32_MAX).description(""))
      ->type_name("N")
      ->needs(entry);
  command
      .add_option("--source", flags->source, "The kernel's source, for the spec to name in place of the captured code")
      ->check(CLI::Validator(CLI::ExistingFile).description(""))
      ->type_name("FILE")
      ->needs(entry);
  command.callback([flags, &action] { action = [flags] { return run_capture(*flags); }; });
}

}  // namespace ptxtune::app
