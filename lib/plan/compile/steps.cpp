#include "compile/steps.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace ptxtune::compile {
namespace {

/// Changes when another program takes that name, or this one is upgraded.
std::string program_identity(const std::string& program, const std::string& search_path) {
  const bool is_path = program.find('/') != std::string::npos;
  for (const std::string& folder : is_path ? Arguments{""} : split(search_path, ":")) {
    std::error_code absent;
    const fs::path file = fs::canonical(fs::path(folder) / program, absent);
    if (absent || !fs::is_regular_file(file)) continue;
    return fmt::format("{} {} {}", file.string(), fs::file_size(file),
                       fs::last_write_time(file).time_since_epoch().count());
  }
  return "";
}

}  // namespace

bool Steps::debugs() const { return std::ranges::count(ptxas, "-g") > 0; }

bool Steps::is_relocatable() const { return std::ranges::count(ptxas, "--compile-only") > 0; }

Steps plain_steps(const Options& options, const std::string& arch) {
  Steps steps{.ptxas = {"-arch=" + arch, "-m64"}, .register_limit = options.register_limit};
  Arguments& ptxas = steps.ptxas;
  ptxas.insert(ptxas.end(), options.ptxas.begin(), options.ptxas.end());
  if (options.register_limit) ptxas.push_back(fmt::format("-maxrregcount={}", *options.register_limit));
  if (makes_debug_code(options.passed))
    ptxas.insert(ptxas.end(), {"-g", "--dont-merge-basicblocks", "--return-at-end"});
  for (std::size_t index = 0; index < options.passed.size(); ++index) {
    if (const auto fuses = option_value(options.passed, index, {"--fmad", "-fmad"}))
      ptxas.push_back("--fmad=" + *fuses);
  }
  return steps;
}

Steps steps_in_dry_run(std::string_view listing, std::string_view scratch, const Options& options) {
  constexpr std::string_view kPrompt = "#$ ";
  Steps steps;
  std::string search_path;
  std::string deciding;
  for (const std::string& line : split(listing, "\n")) {
    if (!line.starts_with(kPrompt)) continue;
    if (line.starts_with("#$ PATH=")) search_path = line.substr(line.find('=') + 1);
    Arguments words = shell_words(std::string_view(line).substr(kPrompt.size()));
    std::erase_if(words, [&](const std::string& word) {
      return word == "-o" || word.find(scratch) != word.npos || word.find("tmpxft_") != word.npos;
    });
    if (words.empty() || words[0].find('=') != std::string::npos) continue;
    if (fs::path(words[0]).filename() == "ptxas") {
      steps.ptxas.assign(words.begin() + 1, words.end());
    } else {
      deciding += fmt::format("{} {}\n", program_identity(words[0], search_path), fmt::join(words, " "));
    }
  }
  steps.digest = fingerprint(deciding);
  steps.register_limit = options.register_limit;
  for (const std::string& word : steps.ptxas) {
    if (word.starts_with("-maxrregcount=") && std::ranges::count(options.ptxas, word) == 0)
      steps.register_limit = register_limit_of(word.substr(word.find('=') + 1));
  }
  return steps;
}

}  // namespace ptxtune::compile
