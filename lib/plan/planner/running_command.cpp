#include "planner/running_command.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <chrono>

namespace ptxtune::planner {

RunningCommand::RunningCommand(const spec::CommandSpec& command, std::pair<Fd, Fd> ends)
    : socket(std::move(ends.first)),
      process({.argv = command.arguments,
               .descriptors = {{STDIN_FILENO, ends.second.get()}, {STDOUT_FILENO, ends.second.get()}},
               .folder = command.folder,
               .niceness = compile::kNiceness}) {}

std::string RunningCommand::read_line(const compile::Patience& patience, std::optional<std::string>& why_not) {
  const Clock::time_point began = Clock::now();
  std::string line;
  for (std::array<char, 16384> chunk{}; !line.ends_with('\n') && !(why_not = patience.ended(began));) {
    pollfd readable{.fd = socket.get(), .events = POLLIN};
    if (::poll(&readable, 1, 20) <= 0) continue;
    if (const ssize_t count = TEMP_FAILURE_RETRY(::read(socket.get(), chunk.data(), chunk.size())); count > 0) {
      line.append(chunk.data(), static_cast<std::size_t>(count));
    } else if (const std::optional<ExitStatus> status = process.wait_for(std::chrono::milliseconds(20))) {
      why_not = fmt::format("the compiler ended with {}", status->describe());
      break;
    }
  }
  return line;
}

}  // namespace ptxtune::planner
