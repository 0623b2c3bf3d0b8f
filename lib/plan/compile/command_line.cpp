#include "compile/command_line.hpp"

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "input/limits.hpp"
#include "input/text_file.hpp"

namespace ptxtune::compile {
namespace {

// clang-format off
const Spellings kOutputsWithValue{
    "-o", "--output-file", "-odir", "--output-directory", "-MF", "--dependency-output", "-MT", "-MQ",
    "--dependency-target-name", "-keep-dir", "--keep-dir", "-time", "--time", "-fdevice-time-trace",
    "--fdevice-time-trace", "-x", "--x", "-t", "--threads", "-Werror", "--Werror"};
const Spellings kOutputsAlone{
    "-c", "--compile", "-ptx", "--ptx", "-cubin", "--cubin", "-fatbin", "--fatbin", "-dw", "--device-w", "-shared",
    "--shared", "-dlto", "--dlink-time-opt", "-M", "--generate-dependencies", "-MM",
    "--generate-nonsystem-dependencies", "-MD", "--generate-dependencies-with-compile", "-MMD",
    "--generate-nonsystem-dependencies-with-compile", "-MP", "--generate-dependency-targets", "-keep", "--keep",
    "-save-temps", "--save-temps", "-objtemp", "--objdir-as-tempdir", "-clean", "--clean-targets", "-v", "--verbose"};
const Spellings kForOtherTools{
    "-Xcompiler", "--compiler-options", "-Xptxas", "--ptxas-options", "-Xlinker", "--linker-options", "-Xnvlink",
    "--nvlink-options", "-Xarchive", "--archive-options", "-Xcudafe", "-Xcicc", "-Xfatbin", "-Xclang"};
// clang-format on

bool is_among(std::string_view word, Spellings spellings) { return std::ranges::count(spellings, word) > 0; }

void add_deciding(const Arguments& written, const fs::path& base, int depth, Arguments& options) {
  constexpr int kMostDepth = 16;
  for (std::size_t index = 0; index < written.size(); ++index) {
    const std::string& word = written[index];
    const bool has_next = index + 1 < written.size();
    const auto files =
        word.starts_with('@') ? word.substr(1) : option_value(written, index, {"--options-file", "-optf"});
    if (files) {
      for (const std::string& name : paths_in(*files, base)) {
        if (depth == kMostDepth) throw InputError("{}: this file of options includes itself", (base / name).string());
        add_deciding(shell_words(read_text(base / name, kMaxSpecBytes)), base, depth + 1, options);
      }
    } else if (is_among(word, kForOtherTools) && has_next) {
      options.push_back(word + "=" + written[++index]);
    } else if (is_among(word.substr(0, word.find_first_of("= ")), kOutputsWithValue)) {
      // Another compiler's -Werror has no value.
      if (is_among(word, kOutputsWithValue) && has_next && !written[index + 1].starts_with('-')) ++index;
    } else if (word == "-dc" || word == "--device-c") {
      options.emplace_back("-rdc=true");
    } else if (!word.empty() && !is_among(word, kOutputsAlone)) {
      options.push_back(word);
    }
  }
}

std::optional<std::string> last_value(const Arguments& options, Spellings spellings) {
  std::optional<std::string> last;
  for (std::size_t index = 0; index < options.size(); ++index) {
    if (auto value = option_value(options, index, spellings)) last = std::move(value);
  }
  return last;
}

}  // namespace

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

std::optional<std::string> option_value(const Arguments& options, std::size_t& index, Spellings spellings) {
  for (const std::string_view form : spellings) {
    if (!options[index].starts_with(form)) continue;
    const std::string& option = options[index];
    const std::size_t start = option.find_first_not_of("= ", form.size());
    if (start != option.npos) return option.substr(start);
    if (index + 1 < options.size()) return options[++index];
  }
  return std::nullopt;
}

Arguments paths_in(const std::string& value, const fs::path& base) {
  std::error_code absent;
  return fs::exists(base / value, absent) ? Arguments{value} : split(value, ",");
}

Arguments deciding_options(const Arguments& written, const fs::path& base) {
  Arguments options;
  add_deciding(written, base, 0, options);
  return options;
}

bool makes_debug_code(const Arguments& options) {
  const auto debugs = [](const std::string& word) { return word == "-G" || word == "--device-debug"; };
  return std::ranges::any_of(options, debugs) && last_value(options, {"--dopt", "-dopt"}) != "on";
}

bool makes_relocatable_code(const Arguments& options) {
  return last_value(options, {"--relocatable-device-code", "-rdc"}) == "true";
}

}  // namespace ptxtune::compile
