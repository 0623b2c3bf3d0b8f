#include "compile/knobs.hpp"

#include <algorithm>
#include <deque>
#include <functional>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/inputs.hpp"
#include "base/log.hpp"
#include "compile/branches.hpp"
#include "compile/command_line.hpp"
#include "compile/definitions.hpp"
#include "compile/source.hpp"

namespace ptxtune::compile {
namespace {

using Tokens = std::span<const Token>;
using Form = Definition::Form;

const char* end_of(const Token& token) { return token.text.data() + token.text.size(); }

struct Directive {
  std::string_view name;
  Tokens operands;
};

/// Its members point into one another.
struct ScannedFile {
  explicit ScannedFile(const fs::path& file) : path(file), bytes(read_file(file, kMaxSourceBytes)) {
    note_input(file);
    tokens = tokens_of(bytes, DirectiveNames::kKept);
    for (auto at = tokens.begin(); at != tokens.end();) {
      const Token& first = *at++;
      if (first.directive.empty()) {
        code.push_back(first);
        continue;
      }
      const auto is_later = [&](const Token& token) { return token.directive.data() != first.directive.data(); };
      directives.push_back({first.text, {at, std::find_if(at, tokens.end(), is_later)}});
      at += std::ssize(directives.back().operands);
    }
    definitions = constants_in(code);
    for (const auto& [name, operands] : directives) {
      if (name != "define" || operands.empty()) continue;
      macros.emplace(operands[0].text);
      if (*end_of(operands[0]) != '(') definitions.push_back({Form::kMacro, operands.data(), operands.subspan(1)});
    }
    std::ranges::sort(definitions, {}, [](const Definition& one) { return one.name->text.data(); });
  }
  ScannedFile(const ScannedFile&) = delete;
  ScannedFile& operator=(const ScannedFile&) = delete;

  [[nodiscard]] Knob knob(const Token& name, Tokens value) const {
    const std::string_view text(value.front().text.data(), end_of(value.back()));
    const std::string_view before(bytes.data(), text.data());
    return {.name = std::string(name.text),
            .file = path,
            .line = static_cast<std::uint32_t>(std::ranges::count(before, '\n') + 1),
            .column = static_cast<std::uint32_t>(before.size() - before.rfind('\n')),
            .text = std::string(text),
            .digest = digest_of_lines(bytes, before.size(), text.size())};
  }

  [[nodiscard]] bool has_directive_in(const Definition& definition) const {
    return definition.form != Form::kMacro && std::ranges::any_of(directives, [&](const Directive& directive) {
             return directive.name.data() > definition.name->text.data() &&
                    directive.name.data() < end_of(definition.value.back());
           });
  }

  fs::path path;
  std::string bytes;
  std::vector<Token> tokens;
  std::vector<Token> code;  ///< Outside directives.
  std::vector<Directive> directives;
  std::vector<Definition> definitions;  ///< In the file's order.
  Words macros;
};

class Surveyor {
 public:
  Surveyor(std::span<const fs::path> files, std::span<const std::string> names, std::span<const std::string> options)
      : names_(names.begin(), names.end()), macros_{.possible = names_} {
    const Arguments words(options.begin(), options.end());
    for (std::size_t index = 0; index < words.size(); ++index) {
      if (const auto macro = option_value(words, index, {"--define-macro", "-D"}))
        macros_.defined.insert(macro->substr(0, macro->find('=')));
    }
    for (const fs::path& path : files) {
      const ScannedFile& file = files_.emplace_back(path);
      macros_.possible.insert(file.macros.begin(), file.macros.end());
      add_template_parameters(file.code, template_parameters_);
      for (const Definition& one : file.definitions) {
        const auto is_number = [](const Token& token) { return !token.is_word(); };
        if (one.form != Form::kConst || std::ranges::all_of(one.value, is_number)) constants_.emplace(one.name->text);
      }
    }
  }

  KnobSurvey run() {
    for (const ScannedFile& file : files_) {
      Branches branches(macros_);
      auto next = file.directives.begin();
      for (const Definition& definition : file.definitions) {
        if (!names_.contains(definition.name->text)) continue;
        // Its own `#define` is not followed yet, so it cannot pass for an include guard.
        const char* const start =
            definition.form == Form::kMacro ? definition.name->directive.data() : definition.name->text.data();
        for (; next != file.directives.end() && next->name.data() < start; ++next)
          branches.follow(next->name, next->operands);
        take(file, definition, branches);
      }
    }
    return std::move(survey_);
  }

 private:
  /// Empty where it can be overridden.
  [[nodiscard]] std::string objection(const ScannedFile& file, const Definition& definition) const {
    const Tokens value = definition.value;
    if (value.empty()) return "has no value written beside it";
    if (file.has_directive_in(definition)) return "has a directive inside its value";
    if (definition.form == Form::kMacro) return "";
    for (std::size_t at = 0; at < value.size(); ++at) {
      const std::string_view word = value[at].text;
      if (!value[at].is_word()) continue;
      if (word == definition.name->text) return "is taken from another of that name";
      if (constants_.contains(word) || macros_.defined.contains(word)) continue;
      if (template_parameters_.contains(word)) return fmt::format("follows the template parameter {}", word);
      const bool is_scope = at + 1 < value.size() && value[at + 1] == "::";
      const bool is_keyword = word == "true" || word == "false" || word == "sizeof" || word == "static_cast";
      if (definition.form == Form::kConst && !is_scope && !is_keyword && !is_scalar_type(word))
        return fmt::format("depends on '{}', which may be known only at run time", word);
    }
    return "";
  }

  void take(const ScannedFile& file, const Definition& definition, const Branches& branches) {
    const Token& name = *definition.name;
    const Truth live = branches.is_live();
    if (const std::string why = objection(file, definition); !why.empty()) {
      if (live == Truth::kNo) return;
      const Knob at = file.knob(name, {&name, 1});
      survey_.obstacles.push_back({at.name, fmt::format("{}: {} {}", at.place(), at.name, why)});
      return;
    }
    Knob knob = file.knob(name, core_of(definition.value));
    const bool gives_way = branches.is_live_with(name.text) == Truth::kNo;
    knob.applies = branches.is_unconditional()          ? Knob::Applies::kAlways
                   : live == Truth::kMaybe && gives_way ? Knob::Applies::kByDefault
                                                        : Knob::Applies::kInBranch;
    (live == Truth::kNo ? survey_.dormant : survey_.knobs).push_back(std::move(knob));
  }

  Words names_;
  KnownMacros macros_;
  std::deque<ScannedFile> files_;
  Words constants_;  ///< What a value may mention and still be known when compiling.
  Words template_parameters_;
  KnobSurvey survey_;
};

bool defines(std::span<const Knob> knobs, const std::string& name) {
  return std::ranges::find(knobs, name, &Knob::name) != knobs.end();
}

}  // namespace

KnobSurvey survey_knobs(std::span<const fs::path> files, std::span<const std::string> names,
                        std::span<const std::string> options) {
  return Surveyor(files, names, options).run();
}

std::vector<Knob> find_knobs(std::span<const fs::path> files, std::span<const std::string> names,
                             std::span<const std::string> options) {
  const KnobSurvey survey = survey_knobs(files, names, options);
  std::vector<Knob> knobs = survey.knobs;
  std::ranges::copy_if(survey.dormant, std::back_inserter(knobs),
                       [&](const Knob& knob) { return !defines(survey.knobs, knob.name); });
  for (const auto& [name, reason] : survey.obstacles) {
    if (!defines(knobs, name)) {
      throw InputError("{}, so no dimension can override it; tune what it comes from, or give it a value of its own",
                       reason);
    }
    log::warn("{}, so it is left as it is", reason);
  }
  return knobs;
}

std::string with_changes(std::string bytes, std::span<const KnobChange> changes) {
  std::map<std::size_t, const KnobChange*, std::greater<>> last_first;
  for (const KnobChange& change : changes) {
    const std::optional<std::size_t> offset = change.knob->offset_in(bytes);
    if (!offset) throw InputError("{} changed during the run; start again", change.knob->place());
    last_first[*offset] = &change;
  }
  for (const auto& [offset, change] : last_first) {
    std::string text = change->text;
    for (const char c : change->knob->text) text += c == '\n' ? " \\\n" : "";
    bytes.replace(offset, change->knob->text.size(), text);
  }
  return bytes;
}

std::map<fs::path, std::string> overridden(std::span<const Knob> knobs, const Config& config) {
  std::map<fs::path, std::vector<KnobChange>> by_file;
  for (KnobChange& change : changes_for(knobs, config)) by_file[change.knob->file].push_back(std::move(change));
  std::map<fs::path, std::string> texts;
  for (const auto& [file, changes] : by_file) texts[file] = with_changes(read_file(file, kMaxSourceBytes), changes);
  return texts;
}

}  // namespace ptxtune::compile
