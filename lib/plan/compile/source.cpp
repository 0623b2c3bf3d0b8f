#include "compile/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/inputs.hpp"
#include "compile/directives.hpp"
#include "compile/standard_headers.hpp"
#include "input/text_file.hpp"

namespace ptxtune::compile {
namespace {

std::optional<fs::path> find_in(const std::vector<fs::path>& folders, const std::string& name) {
  for (const fs::path& folder : folders) {
    if (std::error_code missing; fs::is_regular_file(folder / name, missing)) return folder / name;
  }
  return std::nullopt;
}

/// `real` names the file as compilers will, and `shown` as the user did. A pipe can be read only once, so it has one
/// version.
std::string read_pinned(const Source& source, const fs::path& real, const fs::path& shown) {
  note_input(shown);
  std::string bytes = read_file(shown, kMaxSourceBytes);
  if (fs::is_regular_file(real)) source.pinned->require_version(real, bytes);
  return bytes;
}

/// Follows includes through the user's files, the stand-ins and the toolkit.
class Scanner {
 public:
  Scanner(Source& source, const Toolkit& toolkit) : source_(source), toolkit_(toolkit) {}

  void scan_user(std::string_view text, const fs::path& folder) {
    add_words(text, source_.words);
    source_.uses.add(text);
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
      if (!file) {
        source_.missing_headers.insert(name);
        return;
      }
      source_.uses_toolkit = true;
      if (from_user && name.find("..") == name.npos)
        source_.system_headers.emplace(name, fmt::format("#include \"{}\"\n", file->string()));
      read_system(*file);
    }
  }

  /// A file's text as it is compiled.
  std::string code_of(const fs::path& file, std::string bytes, const fs::path& shown) {
    if (source_.knobs.knobs().empty()) return as_code(std::move(bytes), shown, kMaxSourceBytes);
    const fs::path real = fs::canonical(file);
    const std::string with_macros = source_.knobs.put_into(real, bytes);
    has_knobs_ |= with_macros != bytes;
    routes_.insert(file);
    return texts_[real] = as_code(with_macros, shown, kMaxSourceBytes);
  }

  [[nodiscard]] std::unique_ptr<PrivateCopy> private_copy() const {
    if (!has_knobs_) return nullptr;
    auto copy = std::make_unique<PrivateCopy>();
    for (const fs::path& file : routes_) copy->add_route(file);
    for (const auto& [file, text] : texts_) copy->add_file(file, text);
    std::set<fs::path> folders(source_.options.include_folders.begin(), source_.options.include_folders.end());
    folders.insert(source_.options.system_folders.begin(), source_.options.system_folders.end());
    copy->complete(folders);
    return copy;
  }

  [[nodiscard]] std::string digest() const { return fingerprint(record_); }

 private:
  [[nodiscard]] bool is_toolkits_own(const std::string& name) const {
    return !source_.options.system_folders.empty() && !toolkit_.include_folders.empty() &&
           find_in({toolkit_.include_folders.front()}, name);
  }

  bool follow_user(const Include& include, const fs::path& folder) {
    std::optional<fs::path> file = include.quoted ? find_in({folder}, include.name) : std::nullopt;
    if (!file) file = find_in(source_.options.include_folders, include.name);
    if (!file && !is_toolkits_own(include.name)) file = find_in(source_.options.system_folders, include.name);
    if (!file) return false;
    const fs::path real = fs::canonical(*file);
    if (!source_.knobs.knobs().empty()) routes_.insert(*file);
    if (user_files_.insert(real).second) {
      source_.user_headers.push_back(real);
      const std::string text = code_of(real, read_pinned(source_, real, real), real);
      record_ += fmt::format("{} {}\n", include.name, fingerprint(text));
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
  const Toolkit& toolkit_;
  std::set<fs::path> user_files_;
  std::set<std::string> system_names_;
  std::set<std::string> system_files_;
  std::string record_;
  bool has_knobs_ = false;
  std::set<fs::path> routes_;              ///< Every path by which one of the user's files is reached.
  std::map<fs::path, std::string> texts_;  ///< Kept only where there may be knobs.
};

}  // namespace

bool Source::may_use(std::string_view word) const { return open_ended || pastes_tokens || words.contains(word); }

std::vector<std::string> Source::system_folders() const {
  std::vector<std::string> relative;
  relative.reserve(options.system_folders.size());
  for (const fs::path& one : options.system_folders) relative.push_back(one.lexically_proximate(folder).string());
  return relative;
}

std::optional<std::string> Source::digest_of(const std::vector<std::string>& files) const {
  std::string fingerprints;
  for (const std::string& file : files) {
    if (std::error_code gone; !fs::is_regular_file(folder / file, gone)) return std::nullopt;
    fingerprints += pinned->fingerprint(folder / file);
  }
  return fingerprint(fingerprints);
}

Source read_source(const fs::path& file, const std::vector<std::string>& options, const fs::path& options_folder,
                   std::string_view preamble, const Toolkit& toolkit, std::shared_ptr<PinnedFiles> pinned,
                   std::span<const Knob> knobs) {
  Source source{.name = file.filename().string(), .knobs = KnobMacros(knobs), .pinned = std::move(pinned)};
  const std::string bytes =
      read_pinned(source, fs::weakly_canonical(fs::absolute(file).parent_path()) / source.name, file);
  source.folder = fs::canonical(fs::absolute(file).parent_path());
  Scanner scanner(source, toolkit);
  source.text = scanner.code_of(source.folder / source.name, bytes, file);
  try {
    source.options = sort_options(options, options_folder.empty() ? "." : options_folder, source.folder, toolkit);
  } catch (const InputError& error) {
    throw InputError("{}: {}", source.name, error.what());
  }

  std::string opening;
  for (const std::string& option : source.options.passed) add_words(option, source.words);
  for (const std::string& name : source.options.pre_includes) opening += fmt::format("#include \"{}\"\n", name);
  scanner.scan_user(opening.append(preamble), source.folder);
  scanner.scan_user(source.text, source.folder);
  source.copy = scanner.private_copy();
  source.was_decoded = !source.copy && source.text != bytes;
  if (source.open_ended) source.system_headers.insert(standard_headers().begin(), standard_headers().end());
  source.digest = fingerprint(fmt::format("{}\n{}\n{}\n{}\n{}", source.name, fingerprint(source.text),
                                          fmt::join(source.options.passed, "\n"),
                                          fmt::join(source.system_folders(), "\n"), scanner.digest()));
  return source;
}

}  // namespace ptxtune::compile
