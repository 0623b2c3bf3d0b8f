#include <functional>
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
#include "ptxtune/conversation.hpp"
#include "ptxtune/tune_flags.hpp"

namespace ptxtune::app {
namespace {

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

Json answer(tune::Tuner& tuner, Conversation& conversation, const std::string& line, std::size_t number) {
  try {
    const std::string origin = fmt::format("request {}", number);
    const Json json = parse_json(line, origin);
    const JsonNode request(json, origin);
    request.allow_only({"tune", "prepare"});
    if (const auto device = request.find("prepare")) {
      tuner.prepare({.device = device->as<std::uint32_t>()});
      return {{"event", "done"}, {"exit_code", ExitCode::kDone}};
    }
    std::vector<std::string> arguments;
    request.read("tune", arguments);
    forget_inputs();
    TuneFlags flags{.options = {.on_verdict = emit_verdict}};
    CLI::App command;
    command.set_help_flag();
    add_tune_flags(command, flags);
    keep_mark_of_arguments(arguments);
    parse_arguments(command, arguments);
    flags.spec.planner.caller = std::bind_front(&Conversation::ask, &conversation);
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
  Conversation conversation;
  tune::Tuner tuner;
  for (std::size_t number = 0; const std::optional<std::string> line = conversation.next_request();) {
    if (!trimmed(*line).empty()) emit(answer(tuner, conversation, *line, ++number));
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
