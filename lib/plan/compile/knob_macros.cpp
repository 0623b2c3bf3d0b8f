#include "compile/knob_macros.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compile/knobs.hpp"

namespace ptxtune::compile {
namespace {

/// Without its comments, and on one line.
std::string as_macro_text(std::string_view written) {
  std::string text;
  const char* end = written.data();
  for (const Token& token : tokens_of(written)) {
    text.append(token.text.data() == end ? "" : " ").append(token.text);
    end = token.text.data() + token.text.size();
  }
  return text;
}

}  // namespace

KnobMacros::KnobMacros(std::span<const Knob> knobs) {
  std::ranges::copy_if(knobs, std::back_inserter(knobs_), [&](const Knob& knob) {
    return std::ranges::any_of(knobs, [&](const Knob& other) {
      return other.name == knob.name && other.applies != Knob::Applies::kByDefault;
    });
  });
}

bool KnobMacros::has(std::string_view name) const {
  return std::ranges::find(knobs_, name, &Knob::name) != knobs_.end();
}

bool KnobMacros::always_defines(std::string_view name) const {
  return std::ranges::any_of(
      knobs_, [&](const Knob& knob) { return knob.name == name && knob.applies == Knob::Applies::kAlways; });
}

std::string KnobMacros::macro_of(const Knob& knob) const {
  return fmt::format("ptxtune_{}_{}", knob.name, &knob - knobs_.data());
}

std::string KnobMacros::put_into(const std::filesystem::path& file, std::string bytes) const {
  std::vector<KnobChange> changes;
  for (const Knob& knob : knobs_) {
    if (knob.file == file) changes.push_back({&knob, macro_of(knob)});
  }
  return with_changes(std::move(bytes), changes);
}

std::string KnobMacros::definitions(const Config& config) const {
  const std::vector<KnobChange> changes = changes_for(knobs_, config);
  std::string text;
  for (const Knob& knob : knobs_) {
    const auto change = std::ranges::find(changes, &knob, &KnobChange::knob);
    text += fmt::format("#define {} {}\n", macro_of(knob),
                        change != changes.end() ? change->text : as_macro_text(knob.text));
  }
  return text;
}

}  // namespace ptxtune::compile
