#include "compile/tool.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/error.hpp"

namespace ptxtune::compile {

Seconds Patience::configured_timeout() {
  const char* text = std::getenv("PTXTUNE_COMPILE_TIMEOUT");
  if (text == nullptr || *text == '\0') return std::chrono::seconds(300);
  char* end = nullptr;
  const double seconds = std::strtod(text, &end);
  if (*end != '\0' || !(seconds > 0) || seconds > 1e9) {
    throw InputError("PTXTUNE_COMPILE_TIMEOUT takes a positive number of seconds, not '{}'", text);
  }
  return Seconds(seconds);
}

std::optional<std::string> Patience::ended(Clock::time_point began) const {
  if (cancelled != nullptr && *cancelled) return "the compilation was cancelled";
  if (Clock::now() <= began + timeout) return std::nullopt;
  return fmt::format("the compiler was stopped after {} s; PTXTUNE_COMPILE_TIMEOUT sets this limit", timeout.count());
}

Reply reply_of_death(const ExitStatus& status) {
  return {.outcome = status.killed_from_outside() ? Reply::Outcome::kKilled : Reply::Outcome::kDied,
          .log = fmt::format("the compiler ended with {}", status.describe())};
}

Reply run_tool(Command command, const Patience& patience) {
  const Clock::time_point began = Clock::now();
  const Fd no_input = memory_file("stdin");
  auto [ours, theirs] = socket_pair();
  command.descriptors = {{STDIN_FILENO, no_input.get()}, {STDOUT_FILENO, theirs.get()}, {STDERR_FILENO, theirs.get()}};
  command.environment["LC_ALL"] = "C";  // Diagnosis reads English.
  command.niceness = kNiceness;
  std::optional<Process> process;
  try {
    process.emplace(command);
  } catch (const MachineError& error) {
    return {.outcome = Reply::Outcome::kBroken, .log = error.what()};
  }
  theirs.reset();

  Reply reply;
  for (std::array<char, 16384> chunk{};;) {
    if (auto why = patience.ended(began)) return {.log = std::move(*why)};
    pollfd readable{.fd = ours.get(), .events = POLLIN};
    if (::poll(&readable, 1, 20) <= 0) continue;
    const ssize_t count = TEMP_FAILURE_RETRY(::read(ours.get(), chunk.data(), chunk.size()));
    if (count <= 0) break;
    reply.log.append(chunk.data(), static_cast<std::size_t>(count));
  }
  const ExitStatus status = process->wait();
  if (status.code < 0) return reply_of_death(status);
  reply.outcome = status.code == 0 ? Reply::Outcome::kCompiled : Reply::Outcome::kRejected;
  return reply;
}

}  // namespace ptxtune::compile
