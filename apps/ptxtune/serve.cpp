#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "arrays/poison.hpp"
#include "base/inputs.hpp"
#include "base/log.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "compile/tool.hpp"
#include "formats/serialize.hpp"
#include "input/json_node.hpp"
#include "protocol/needs.hpp"
#include "ptxtune/commands.hpp"
#include "ptxtune/tune_flags.hpp"

namespace ptxtune::app {
namespace {

void emit(const Json& event) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  std::fputs((compact_json(event) + "\n").c_str(), stdout);
  std::fflush(stdout);
}

void emit_ready() {
  constexpr double kSecondsToWrite = 5;
  const int poison = poison_byte(Poison::kFirst, ElementType::kF32);
  const int other_poison = poison_byte(Poison::kSecond, ElementType::kI32);
  emit({{"event", "ready"},
        {"version", version()},
        {"compile_timeout_s", compile::Patience::configured_timeout().count()},
        {"stop_timeout_s", needs::kLongestReapingS + kSecondsToWrite},
        {"gpu_bytes", needs::kFixedGpuBytes},
        {"gpu_copies", needs::kCopiesOnGpu},
        {"float_poison", poison},
        {"integer_poison", other_poison}});
}

void emit_message(log::Level level, std::string_view text) {
  const char* name = level == log::Level::kError ? "error" : level == log::Level::kWarning ? "warning" : "info";
  emit({{"event", "message"}, {"level", name}, {"text", text}});
}

void emit_verdict(const ProblemValues& problem, const Verdict& verdict) {
  Json metrics = Json::object();
  for (const std::string& name : metric_names(verdict)) metrics[name] = metric_of(verdict, name).value().value;
  emit({{"event", "verdict"},
        {"problem", as_json(problem)},
        {"id", verdict.id},
        {"dims", as_json(verdict.dims)},
        {"status", name_of(verdict.status)},
        {"metrics", metrics}});
}

/// The lines of standard input.
class Requests {
 public:
  /// Nothing at the end, or after a signal.
  std::optional<std::string> next() {
    for (std::array<char, 4096> chunk{}; caught_signal() == 0;) {
      if (const std::size_t end = unread_.find('\n'); end != std::string::npos)
        return std::exchange(unread_, unread_.substr(end + 1)).substr(0, end);
      pollfd readable{.fd = STDIN_FILENO, .events = POLLIN};
      if (::poll(&readable, 1, 200) <= 0) continue;
      const ssize_t count = TEMP_FAILURE_RETRY(::read(STDIN_FILENO, chunk.data(), chunk.size()));
      if (count <= 0) return unread_.empty() ? std::nullopt : std::optional(std::exchange(unread_, {}));
      unread_.append(chunk.data(), static_cast<std::size_t>(count));
    }
    return std::nullopt;
  }

 private:
  std::string unread_;
};

std::vector<std::string> arguments_in(const std::string& line, std::size_t number) {
  const std::string origin = fmt::format("request {}", number);
  const Json json = parse_json(line, origin);
  const JsonNode request(json, origin);
  request.allow_only({"tune"});
  std::vector<std::string> arguments;
  request.read("tune", arguments);
  return arguments;
}

Json answer(tune::Tuner& tuner, const std::string& line, std::size_t number) {
  try {
    forget_inputs();
    TuneFlags flags{.options = {.on_verdict = emit_verdict}};
    CLI::App command;
    command.set_help_flag();
    add_tune_flags(command, flags);
    parse_arguments(command, arguments_in(line, number));
    const auto [code, results] = run_job(tuner, flags);
    Json done{{"event", "done"}, {"exit_code", code}};
    if (results) done["results"] = results->string();
    return done;
  } catch (const std::exception&) {
    const Error error = current_error();
    return {{"event", "done"}, {"exit_code", error.code()}, {"error", error.what()}};
  }
}

ExitCode run_serve() {
  catch_interrupts();
  emit_ready();
  const log::Diversion to_events(emit_message, [](std::string_view text) {
    emit({{"event", "progress"}, {"text", text}});
  });
  tune::Tuner tuner;
  Requests requests;
  for (std::size_t number = 0; const std::optional<std::string> line = requests.next();) {
    if (!trimmed(*line).empty()) emit(answer(tuner, *line, ++number));
  }
  return caught_signal() != 0 ? interrupt_exit_code() : ExitCode::kDone;
}

}  // namespace

void add_serve_command(CLI::App& app, Action& action) {
  CLI::App& command = *app.add_subcommand("serve", "Tune one job after another for a program, in lines of JSON");
  command.add_option_function<pid_t>("--caller", end_with_parent)->group("");
  command.callback([&action] { action = run_serve; });
}

}  // namespace ptxtune::app
