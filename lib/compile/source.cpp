#include "compile/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "compile/standard_headers.hpp"
#include "input/text_file.hpp"

namespace ptxtune::compile {
namespace {

constexpr std::uint64_t kMaxSourceBytes = std::uint64_t{64} << 20U;

std::optional<fs::path> find_in(const std::vector<fs::path>& folders, const std::string& name) {
  for (const fs::path& folder : folders) {
    if (std::error_code missing; fs::is_regular_file(folder / name, missing)) return folder / name;
  }
  return std::nullopt;
}

/// Follows includes through the user's files, the stand-ins and the toolkit.
class Scanner {
 public:
  Scanner(Source& source, std::vector<fs::path> user_folders, const Toolkit& toolkit)
      : source_(source), user_folders_(std::move(user_folders)), toolkit_(toolkit) {}

  void scan_user(std::string_view text, const fs::path& folder) {
    add_words(text, source_.words);
    source_.pastes_tokens |= text.find("##") != text.npos;
    for (const Include& include : find_includes(text)) {
      if (include.name.empty()) {
        source_.open_ended = true;
      } else if (!follow_user(include, folder)) {
        follow_system(include.name, true);
      }
    }
  }

  void follow_system(const std::string& name, bool from_user) {
    if (const auto stand_in = standard_headers().find(name); stand_in != standard_headers().end()) {
      if (source_.system_headers.insert(*stand_in).second) scan_system(stand_in->second, {});
    } else if (from_user || system_names_.insert(name).second) {
      const std::optional<fs::path> file = find_in(toolkit_.include_folders, name);
      if (!file) return;
      source_.uses_toolkit = true;
      if (from_user && name.find("..") == name.npos)
        source_.system_headers.emplace(name, fmt::format("#include \"{}\"\n", file->string()));
      read_system(*file);
    }
  }

  [[nodiscard]] std::string digest() const { return fingerprint(record_); }

 private:
  bool follow_user(const Include& include, const fs::path& folder) {
    std::optional<fs::path> file = include.quoted ? find_in({folder}, include.name) : std::nullopt;
    if (!file) file = find_in(user_folders_, include.name);
    if (!file) return false;
    const fs::path real = fs::canonical(*file);
    if (source_.user_headers.emplace(real, fs::last_write_time(real)).second) {
      std::string text = read_file(real, kMaxSourceBytes);
      record_ += fmt::format("{} {}\n", include.name, fingerprint(text));
      if (needs_decoding(text)) {
        text = source_.decoded_headers[include.name] = decode_text(std::move(text), real.string(), kMaxSourceBytes);
        // Handed over as text, it no longer finds the headers beside it.
        source_.options.push_back("-I" + real.parent_path().lexically_proximate(source_.folder).string());
      }
      scan_user(text, file->parent_path());
    }
    return true;
  }

  void read_system(const fs::path& file) {
    if (!system_files_.insert(file.lexically_normal().string()).second) return;
    const std::string text = read_file(file, kMaxSourceBytes);
    record_ += fmt::format("{} {}\n", file.string(), fingerprint(text));
    scan_system(text, file.parent_path());
  }

  /// What the toolkit includes through macros is taken to change only with its other files.
  void scan_system(std::string_view text, const fs::path& folder) {
    for (const Include& include : find_includes(text)) {
      if (include.name.empty()) continue;
      const auto beside = include.quoted && !folder.empty() ? find_in({folder}, include.name) : std::nullopt;
      if (beside) {
        read_system(*beside);
      } else if (!follow_user({include.name}, folder)) {
        follow_system(include.name, false);
      }
    }
  }

  Source& source_;
  std::vector<fs::path> user_folders_;
  const Toolkit& toolkit_;
  std::set<std::string> system_names_;
  std::set<std::string> system_files_;
  std::string record_;
};

/// The value of the option at `index` if it has one of these spellings; a value that stands apart moves `index` on.
std::optional<std::string> option_value(const std::vector<std::string>& options, std::size_t& index,
                                        std::string_view long_form, std::string_view short_form) {
  for (const std::string_view form : {long_form, short_form}) {
    if (!options[index].starts_with(form)) continue;
    const std::string& option = options[index];
    const std::size_t start = option.find_first_not_of("= ", form.size());
    if (start != option.npos) return option.substr(start);
    if (index + 1 < options.size()) return options[++index];
  }
  return std::nullopt;
}

std::uint32_t register_count(const std::string& text, const Source& source) {
  std::uint32_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count == 0) {
    throw InputError("{}: the option --maxrregcount takes a number of registers, not '{}'", source.name, excerpt(text));
  }
  return count;
}

/// Sets the source's options, and returns the folders that they name. The toolkit's own are searched anyway.
std::vector<fs::path> take_options(Source& source, const std::vector<std::string>& options, const fs::path& base,
                                   const Toolkit& toolkit) {
  std::vector<fs::path> folders;
  for (std::size_t index = 0; index < options.size(); ++index) {
    if (const auto value = option_value(options, index, "--include-path", "-I")) {
      const fs::path folder = fs::weakly_canonical(fs::absolute(base / *value));
      if (std::ranges::find(toolkit.include_folders, folder) != toolkit.include_folders.end()) continue;
      source.options.push_back("-I" + folder.lexically_proximate(source.folder).string());
      folders.push_back(folder);
    } else if (const auto registers = option_value(options, index, "--maxrregcount", "-maxrregcount")) {
      source.register_limit = register_count(*registers, source);
    } else if (const auto arch = option_value(options, index, "--gpu-architecture", "-arch")) {
      log::warn("{}: ignoring the architecture {} among the options; --arch or the spec's `arch` sets it", source.name,
                excerpt(*arch));
    } else if (const auto flags = option_value(options, index, "--ptxas-options", "-Xptxas")) {
      log::warn("{}: ignoring the ptxas options '{}', because a plan holds only PTX", source.name, excerpt(*flags));
    } else {
      source.open_ended |= options[index].starts_with("-include") || options[index].starts_with("--pre-include");
      source.options.push_back(options[index]);
      add_words(options[index], source.words);
    }
  }
  return folders;
}

}  // namespace

bool Source::may_use(std::string_view word) const { return open_ended || pastes_tokens || words.contains(word); }

bool Source::keeps_line_info() const {
  return std::ranges::any_of(options, [](const std::string& option) {
    return option == "-lineinfo" || option == "--generate-line-info" || option == "-G" || option == "--device-debug";
  });
}

bool Source::changed() const {
  return std::ranges::any_of(user_headers, [](const auto& header) {
    std::error_code gone;
    return fs::last_write_time(header.first, gone) != header.second;
  });
}

Source read_source(const fs::path& file, const std::vector<std::string>& options, const fs::path& options_folder,
                   std::string_view preamble, const Toolkit& toolkit) {
  Source source{.name = file.filename().string(), .text = read_code(file, kMaxSourceBytes)};
  source.folder = fs::canonical(fs::absolute(file).parent_path());
  Scanner scanner(source, take_options(source, options, options_folder.empty() ? "." : options_folder, toolkit),
                  toolkit);
  scanner.scan_user(preamble, source.folder);
  scanner.scan_user(source.text, source.folder);
  if (source.open_ended) source.system_headers.insert(standard_headers().begin(), standard_headers().end());
  source.digest = scanner.digest();
  return source;
}

}  // namespace ptxtune::compile
