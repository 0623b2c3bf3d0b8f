#include "base/process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>

#include "base/error.hpp"
#include "base/files.hpp"

namespace ptxtune {
namespace {

std::vector<std::string> merged_environment(const std::map<std::string, std::string>& added) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!added.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : added) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// A copy of `fd` numbered above any that a child is given, so that placing one never overwrites another.
Fd lifted(int fd) { return Fd(::fcntl(fd, F_DUPFD_CLOEXEC, 32)); }

ExitStatus decode_status(int status) {
  return WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)} : ExitStatus{.code = WEXITSTATUS(status)};
}

}  // namespace

bool ExitStatus::killed_from_outside() const {
  constexpr std::array kCrashes{SIGSEGV, SIGABRT, SIGILL, SIGFPE, SIGTRAP};
  return signal != 0 && std::ranges::count(kCrashes, signal) == 0;
}

std::string ExitStatus::describe() const {
  if (signal == 0 && code < 0) return "an unknown status";
  return signal != 0 ? fmt::format("signal {} ({})", signal, strsignal(signal)) : fmt::format("exit code {}", code);
}

Process::Process(const Command& command) {
  const std::vector<std::string> environment = merged_environment(command.environment);
  const std::vector<char*> argv = pointers_to(command.argv);
  const std::vector<char*> envp = pointers_to(environment);
  std::vector<std::pair<int, Fd>> descriptors;
  descriptors.reserve(command.descriptors.size());
  for (const auto& [theirs, ours] : command.descriptors) descriptors.emplace_back(theirs, lifted(ours));
  auto [report_in, report_low] = socket_pair();
  Fd report_out = lifted(report_low.get());
  report_low.reset();

  // A parent that ignores SIGCHLD passes that on, and the system would then throw each child's status away.
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent = ::getpid();
  pid_ = ::fork();
  if (pid_ < 0) throw MachineError("cannot start {}: {}", command.argv[0], std::strerror(errno));
  if (pid_ == 0) {
    ::setpgid(0, 0);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) ::_exit(127);
    std::signal(SIGTTOU, SIG_IGN);  // Outside the terminal's foreground group, it may still log there.
    for (const auto& [theirs, ours] : descriptors) ::dup2(ours.get(), theirs);
    if (command.niceness != 0) ::setpriority(PRIO_PROCESS, 0, ::getpriority(PRIO_PROCESS, 0) + command.niceness);
    if (command.folder.empty() || ::chdir(command.folder.c_str()) == 0) ::execvpe(argv[0], argv.data(), envp.data());
    write_all(report_out.get(), bytes_of(std::array{errno}));
    ::_exit(127);
  }
  report_out.reset();
  int error = 0;
  if (TEMP_FAILURE_RETRY(::read(report_in.get(), &error, sizeof error)) > 0) {
    wait();
    throw MachineError("cannot start {}: {}", command.argv[0], std::strerror(error));
  }
}

Process::~Process() {
  signal(SIGKILL);
  wait();
}

void Process::signal(int number) const {
  if (!status_) ::kill(-pid_, number);
}

std::optional<ExitStatus> Process::wait_for(Seconds patience) {
  const auto deadline = Clock::now() + patience;
  while (!status_) {
    int status = 0;
    if (const pid_t ended = ::waitpid(pid_, &status, WNOHANG); ended != 0) {
      status_ = ended > 0 ? decode_status(status) : ExitStatus{};
    } else if (Clock::now() >= deadline) {
      break;
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(500));
    }
  }
  return status_;
}

ExitStatus Process::wait() {
  if (!status_) {
    int status = 0;
    status_ = TEMP_FAILURE_RETRY(::waitpid(pid_, &status, 0)) > 0 ? decode_status(status) : ExitStatus{};
  }
  return *status_;
}

bool Process::was_stopped() const {
  siginfo_t change{};
  return !status_ && ::waitid(P_PID, pid_, &change, WSTOPPED | WCONTINUED | WNOHANG) == 0 && change.si_pid != 0;
}

std::pair<Fd, Fd> socket_pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw MachineError("cannot create a socket pair: {}", std::strerror(errno));
  }
  return {Fd(ends[0]), Fd(ends[1])};
}

Fd memory_file(const char* name) {
  Fd file(::memfd_create(name, MFD_CLOEXEC));
  if (!file) throw MachineError("cannot create a file in memory: {}", std::strerror(errno));
  return file;
}

fs::path descriptor_path(int fd) { return fmt::format("/proc/self/fd/{}", fd); }

Captured run_captured(Command command) {
  const Fd in = memory_file("stdin");
  const Fd out = memory_file("stdout");
  const Fd err = memory_file("stderr");
  command.descriptors.insert({{STDIN_FILENO, in.get()}, {STDOUT_FILENO, out.get()}, {STDERR_FILENO, err.get()}});
  const ExitStatus status = Process(command).wait();
  return {status, read_file(descriptor_path(out.get())), read_file(descriptor_path(err.get()))};
}

unsigned core_count() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) return static_cast<unsigned>(CPU_COUNT(&allowed));
  return std::max(1U, std::thread::hardware_concurrency());
}

pid_t thread_id() { return static_cast<pid_t>(::syscall(SYS_gettid)); }

}  // namespace ptxtune
