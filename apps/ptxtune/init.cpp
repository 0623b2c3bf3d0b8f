#include <memory>

#include "draft/draft.hpp"
#include "ptxtune/commands.hpp"

namespace ptxtune::app {

void add_init_command(CLI::App& app, Action& action) {
  const auto request = std::make_shared<draft::Request>();
  CLI::App& command = *app.add_subcommand("init", "Print a draft spec for a kernel, from its signature");
  command.add_option("FILE", request->source, "A CUDA file; it may be a whole program")->required()->type_name("");
  command.add_option("--entry", request->entry, "Which kernel, where there are several")->type_name("NAME");
  const auto add_compiler_option = [&](const char* flag, const char* prefix, const char* help, const char* type) {
    const auto take = [request, prefix](const std::vector<std::string>& values) {
      for (const std::string& value : values) request->options.push_back(prefix + value);
    };
    command.add_option_function<std::vector<std::string>>(flag, take, help)->type_name(type)->allow_extra_args(false);
  };
  add_compiler_option("-I,--include-path", "-I", "A folder of headers; may be repeated", "DIR");
  add_compiler_option("-D,--define", "-D", "A macro that the source needs; may be repeated", "NAME[=VALUE]");
  command
      .add_option("--compile-commands", request->compile_commands,
                  "Take the project's flags from its compile_commands.json")
      ->type_name("PATH");
  command.callback([request, &action] {
    action = [request] {
      fmt::print("{}", draft::draft_spec(*request));
      return ExitCode::kDone;
    };
  });
}

}  // namespace ptxtune::app
