#include "spec/compile_commands.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "compile/options.hpp"
#include "input/json_node.hpp"
#include "input/text_file.hpp"

namespace ptxtune::spec {
namespace {

using Arguments = std::vector<std::string>;

/// As a shell splits it, but nothing is expanded.
Arguments shell_words(std::string_view command) {
  Arguments words(1);
  char quote = 0;
  for (std::size_t at = 0; at < command.size(); ++at) {
    const char c = command[at];
    if (c == '\\' && quote != '\'' && at + 1 < command.size()) {
      words.back() += command[++at];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

/// CMake's makefiles keep the include paths in such files.
Arguments with_option_files(const Arguments& arguments, const fs::path& folder) {
  Arguments all;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    auto file = compile::option_value(arguments, index, {"--options-file", "-optf"});
    if (!file && arguments[index].starts_with('@')) file = arguments[index].substr(1);
    std::ranges::copy(file ? shell_words(read_text(folder / *file, kMaxSpecBytes)) : Arguments{arguments[index]},
                      std::back_inserter(all));
  }
  return all;
}

void add_architectures(std::string_view text, std::vector<Arch>& architectures) {
  for (const std::string& part : split(text, "=,[]\" ")) {
    if (part.starts_with("sm_") || part.starts_with("compute_")) architectures.emplace_back(part);
  }
}

/// `arguments` follow the compiler's name. Only nvcc's are all taken; another compiler's say where headers are, and
/// what is defined.
ProjectFlags flags_of(const Arguments& arguments, const fs::path& folder, const fs::path& file, bool is_nvcc) {
  constexpr std::array kWithValue{"-o", "--output-file", "-x",      "--x",      "-MT",   "-MF",
                                  "-t", "--threads",     "-Werror", "--Werror", "-odir", "--output-directory"};
  constexpr std::array kAlone{"-c",    "--compile", "-MD",     "-MMD",    "-MP",      "-ptx",
                              "--ptx", "-cubin",    "--cubin", "-fatbin", "--fatbin", "-dlto",
                              "-dw",   "--keep",    "-keep",   "-shared", "--shared"};
  ProjectFlags flags;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& argument = arguments[index];
    const auto value_of = [&](compile::Spellings spellings) {
      return compile::option_value(arguments, index, spellings);
    };
    if (std::ranges::count(kWithValue, argument.substr(0, argument.find('='))) > 0) {
      // Another compiler's -Werror has no value, and nor has the host compiler's.
      if (argument.find('=') == argument.npos && index + 1 < arguments.size() && !arguments[index + 1].starts_with('-'))
        ++index;
    } else if (const auto headers = value_of(compile::kIncludeFolder)) {
      flags.options.push_back("-I" + (folder / *headers).string());
    } else if (const auto header = value_of(compile::kPreInclude)) {
      flags.options.push_back("--pre-include=" +
                              (fs::exists(folder / *header) ? (folder / *header).string() : *header));
    } else if (const auto macro = value_of({"--define-macro", "-D"})) {
      flags.options.push_back("-D" + *macro);
    } else if (const auto arch = value_of({"--gpu-architecture", "-arch", "--generate-code", "-gencode", "--gpu-code",
                                           "-code", "--cuda-gpu-arch", "--offload-arch"})) {
      add_architectures(*arch, flags.architectures);
    } else if (argument == "-Xcompiler" || argument == "-Xptxas" || argument == "-Xcudafe") {
      if (++index < arguments.size() && is_nvcc) flags.options.push_back(argument + "=" + arguments[index]);
    } else if (argument == "-dc" || argument == "--device-c") {
      flags.options.emplace_back("-rdc=true");
    } else if (is_nvcc ? std::ranges::count(kAlone, argument) == 0 && fs::weakly_canonical(folder / argument) != file
                       : argument.starts_with("-std=c++")) {
      flags.options.push_back(argument);
    }
  }
  return flags;
}

std::size_t shared_depth(const fs::path& one, const fs::path& other) {
  return std::distance(one.begin(), std::mismatch(one.begin(), one.end(), other.begin(), other.end()).first);
}

}  // namespace

ProjectFlags read_compile_commands(fs::path database, const fs::path& source) {
  if (fs::is_directory(database)) database /= "compile_commands.json";
  const std::string origin = database.string();
  const Json json = parse_json(read_text(database, kMaxJsonBytes), origin);
  const JsonNode list(json, origin);
  const auto folder_of = [&](const JsonNode& entry) {
    return fs::absolute(database).parent_path() / entry.at("directory").as<std::string>();
  };
  const fs::path wanted = fs::weakly_canonical(fs::absolute(source));

  std::optional<std::size_t> nearest;
  fs::path file;
  for (std::size_t index = 0; index < list.elements().size() && file != wanted; ++index) {
    const JsonNode entry(list, json[index], index);
    const fs::path own = fs::weakly_canonical(folder_of(entry) / entry.at("file").as<std::string>());
    if (own != wanted &&
        (own.extension() != ".cu" || (nearest && shared_depth(own, wanted) <= shared_depth(file, wanted))))
      continue;
    nearest = index;
    file = own;
  }
  if (!nearest) {
    list.fail(fmt::format(
        "no command compiles {} or any .cu file; configure the project with CUDA, or give its flags in 'options'",
        source.string()));
  }
  if (file != wanted)
    log::info("{} has no command for {}, so it gets the flags of {}", origin, source.string(), file.string());

  const JsonNode entry(list, json[*nearest], *nearest);
  Arguments arguments;
  entry.read("arguments", arguments);
  if (arguments.empty()) arguments = shell_words(entry.at("command").as<std::string>());
  // A launcher such as ccache may come before the compiler.
  const auto first_option =
      std::ranges::find_if(arguments, [](const std::string& word) { return word.starts_with('-'); });
  const auto nvcc = std::find_if(arguments.begin(), first_option,
                                 [](const std::string& word) { return fs::path(word).filename() == "nvcc"; });
  const fs::path folder = folder_of(entry);
  return flags_of(with_option_files({first_option, arguments.end()}, folder), folder, file, nvcc != first_option);
}

}  // namespace ptxtune::spec
