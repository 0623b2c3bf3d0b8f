#include "spec/compile_commands.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "input/json_node.hpp"
#include "input/text_file.hpp"

namespace ptxtune::spec {
namespace {

using compile::Arguments;

void add_architectures(std::string_view text, std::vector<Arch>& architectures) {
  for (const std::string& part : split(text, "=,[]\" ")) {
    if (part.starts_with("sm_") || part.starts_with("compute_")) architectures.emplace_back(part);
  }
}

/// `arguments` follow the compiler's name. Only nvcc's are all taken; another compiler's say where headers are, what
/// is defined, and in which language.
ProjectFlags flags_of(const Arguments& arguments, const fs::path& folder, const fs::path& file, bool is_nvcc) {
  ProjectFlags flags;
  const auto add_paths = [&](const char* option, const std::string& list, bool may_be_searched) {
    for (const std::string& path : compile::paths_in(list, folder))
      flags.options.push_back(option +
                              (may_be_searched && !fs::exists(folder / path) ? path : (folder / path).string()));
  };
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& argument = arguments[index];
    const auto value_of = [&](compile::Spellings spellings) {
      return compile::option_value(arguments, index, spellings);
    };
    if (const auto own = value_of(compile::kIncludeFolder)) {
      add_paths("-I", *own, false);
    } else if (const auto system = value_of(compile::kSystemFolder)) {
      add_paths("-isystem=", *system, false);
    } else if (const auto headers = value_of(compile::kPreInclude)) {
      add_paths("--pre-include=", *headers, true);
    } else if (const auto host = value_of({"--compiler-bindir", "-ccbin"})) {
      add_paths("-ccbin=", *host, true);
    } else if (const auto macro = value_of({"--define-macro", "-D"})) {
      flags.options.push_back("-D" + *macro);
    } else if (const auto undefined = value_of({"--undefine-macro", "-U"})) {
      flags.options.push_back("-U" + *undefined);
    } else if (const auto arch = value_of({"--gpu-architecture", "-arch", "--generate-code", "-gencode", "--gpu-code",
                                           "-code", "--cuda-gpu-arch", "--offload-arch"})) {
      add_architectures(*arch, flags.architectures);
    } else if (is_nvcc ? argument.starts_with('-') || fs::weakly_canonical(folder / argument) != file
                       : argument.starts_with("-std=") && argument.find("++") != argument.npos) {
      flags.options.push_back(argument);
    }
  }
  return flags;
}

/// Higher for a release than for a build that debugs or asserts.
auto optimisation_of(const ProjectFlags& flags) {
  const Arguments& options = flags.options;
  return std::tuple(!compile::makes_debug_code(options), std::ranges::count(options, "-DNDEBUG") > 0,
                    std::ranges::count(options, "-O3") > 0, std::ranges::count(options, "-O2") > 0);
}

std::size_t shared_depth(const fs::path& one, const fs::path& other) {
  return std::distance(one.begin(), std::mismatch(one.begin(), one.end(), other.begin(), other.end()).first);
}

class Database {
 public:
  explicit Database(const fs::path& path)
      : origin_(path.string()),
        folder_(fs::absolute(path).parent_path()),
        json_(parse_json(read_text(path, kMaxJsonBytes), origin_)) {
    for (std::size_t index = 0; index < list_.elements().size(); ++index) {
      const JsonNode entry(list_, json_[index], index);
      entries_[fs::weakly_canonical(folder_of(entry) / entry.at("file").as<std::string>())].push_back(index);
    }
  }

  [[nodiscard]] fs::path stand_in_for(const fs::path& source) const {
    fs::path wanted = fs::weakly_canonical(fs::absolute(source));
    if (entries_.contains(wanted)) return wanted;
    const auto nearest = std::ranges::max_element(entries_, {}, [&](const auto& one) {
      return std::tuple(one.first.extension() == ".cu", shared_depth(one.first, wanted), ~one.second.front());
    });
    if (nearest == entries_.end() || nearest->first.extension() != ".cu") {
      list_.fail(fmt::format(
          "no command compiles {} or any .cu file; configure the project with CUDA, or give its flags in 'options'",
          source.string()));
    }
    log::info("{} has no command for {}, so it gets the flags of {}", origin_, source.string(),
              nearest->first.string());
    return nearest->first;
  }

  [[nodiscard]] ProjectFlags flags_for(const fs::path& file) const {
    std::vector<ProjectFlags> builds;
    for (const std::size_t index : entries_.at(file)) builds.push_back(flags_in({list_, json_[index], index}, file));
    return *std::ranges::max_element(builds, {}, optimisation_of);
  }

  [[nodiscard]] std::vector<compile::LinkedFile> relocatable_besides(const fs::path& source) const {
    const fs::path own = fs::weakly_canonical(fs::absolute(source));
    std::vector<compile::LinkedFile> files;
    for (const auto& entry : entries_) {
      if (entry.first == own || entry.first.extension() != ".cu") continue;
      Arguments options = flags_for(entry.first).options;
      if (compile::makes_relocatable_code(options)) files.push_back({entry.first, std::move(options), folder_});
    }
    return files;
  }

 private:
  [[nodiscard]] fs::path folder_of(const JsonNode& entry) const {
    return folder_ / entry.at("directory").as<std::string>();
  }

  [[nodiscard]] ProjectFlags flags_in(const JsonNode& entry, const fs::path& file) const {
    Arguments words;
    entry.read("arguments", words);
    if (words.empty()) words = compile::shell_words(entry.at("command").as<std::string>());
    // A launcher such as ccache may come before the compiler.
    const auto first_option = std::ranges::find_if(
        words, [](const std::string& word) { return word.starts_with('-') || word.starts_with('@'); });
    const bool is_nvcc = std::any_of(words.begin(), first_option,
                                     [](const std::string& word) { return fs::path(word).filename() == "nvcc"; });
    const fs::path folder = folder_of(entry);
    return flags_of(compile::deciding_options({first_option, words.end()}, folder), folder, file, is_nvcc);
  }

  std::string origin_;
  fs::path folder_;
  Json json_;
  JsonNode list_{json_, origin_};
  std::map<fs::path, std::vector<std::size_t>> entries_;  ///< By file.
};

}  // namespace

ProjectFlags read_compile_commands(fs::path database, const fs::path& source) {
  if (fs::is_directory(database)) database /= "compile_commands.json";
  const Database commands(database);
  ProjectFlags flags = commands.flags_for(commands.stand_in_for(source));
  if (compile::makes_relocatable_code(flags.options))
    flags.linked = std::make_shared<const std::vector<compile::LinkedFile>>(commands.relocatable_besides(source));
  return flags;
}

}  // namespace ptxtune::spec
