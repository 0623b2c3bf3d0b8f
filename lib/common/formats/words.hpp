#pragma once

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/verdicts.hpp"
#include "input/json_node.hpp"

/// Each enumeration's words in files, in the order of its values.
namespace ptxtune::wire {

template <typename... Text>
constexpr auto word_list(Text... words) {
  return std::array{std::string_view(words)...};
}

constexpr auto words_of(Status /*tag*/) {
  return word_list("ok", "wrong_result", "timeout", "fault", "launch_error", "compile_error", "over_limit", "not_run");
}
constexpr auto words_of(StopReason /*tag*/) {
  return word_list("none", "fixed", "dropped", "screened", "stable", "max_repeats", "time_limit", "replayed");
}
constexpr auto words_of(Caution /*tag*/) {
  return word_list("zeros_pass", "negative_inputs", "agrees_with_most", "failed_as_reference", "unaudited",
                   "cubin_unfit", "keeps_lines", "own_fault", "partial_sums", "atomic_order", "random_stream",
                   "rounded_integers", "changes_symbols");
}
constexpr auto words_of(InputSet /*tag*/) {
  return word_list("planned", "second", "signed", "bytes", "sloped", "spiky", "filled", "stirred", "halved");
}
constexpr auto words_of(Probe /*tag*/) {
  return word_list("guard_contents", "guard_pages", "shared_poison", "stagger");
}
constexpr auto words_of(Doubt::Kind /*tag*/) { return word_list("disagreement", "blank_outputs"); }
constexpr auto words_of(ClockReason /*tag*/) {
  return word_list("idle", "application_clocks", "power_cap", "hardware_slowdown", "sync_boost", "software_thermal",
                   "hardware_thermal", "power_brake", "display_clocks");
}
constexpr auto words_of(Cause /*tag*/) { return word_list("kernel", "machine"); }
constexpr auto words_of(Flush /*tag*/) { return word_list("write", "read"); }
constexpr auto words_of(Stopping /*tag*/) { return word_list("race", "fixed"); }
constexpr auto words_of(CacheMode /*tag*/) { return word_list("warm", "cold"); }
constexpr auto words_of(Objective /*tag*/) { return word_list("time", "energy"); }
constexpr auto words_of(GateVerdict /*tag*/) { return word_list("clean", "caveat", "refused"); }
constexpr auto words_of(Exclusion /*tag*/) {
  return word_list("refused", "compile_error", "over_limit", "program_error");
}
constexpr auto words_of(Role /*tag*/) { return word_list("in", "out", "inout", "scratch"); }
constexpr auto words_of(Reference::Kind /*tag*/) { return word_list("configuration", "kernel", "first", "plain"); }
constexpr auto words_of(Observation::Kind /*tag*/) {
  return word_list("elapsed_nanos", "kernel_launches", "host_write_ops", "event_pairs", "timing_syncs");
}
constexpr auto words_of(Code /*tag*/) { return word_list("ptx", "cubin", "mixed"); }
constexpr auto words_of(TensorMap::Fill /*tag*/) { return TensorMap::kFillNames; }
constexpr auto words_of(Texture::Filter /*tag*/) { return Texture::kFilterNames; }
constexpr auto words_of(Texture::Addressing /*tag*/) { return Texture::kAddressingNames; }
constexpr auto words_of(ElementType /*tag*/) { return kTypeNames; }

template <typename Enum>
std::string_view word_for(Enum value) {
  return words_of(value).at(static_cast<std::size_t>(value));
}

template <typename Enum>
Enum read_word(const JsonNode& node) {
  static constexpr auto kWords = words_of(Enum{});
  return static_cast<Enum>(node.one_of(kWords));
}

/// Passes over the words of later releases, as readers do with unknown fields.
template <typename Enum>
std::set<Enum> read_known_words(const JsonNode& object, const char* key) {
  constexpr auto kKnown = words_of(Enum{});
  std::vector<std::string> words;
  object.read(key, words);
  std::set<Enum> known;
  for (std::size_t i = 0; i < kKnown.size(); ++i) {
    if (std::ranges::find(words, kKnown[i]) != words.end()) known.insert(static_cast<Enum>(i));
  }
  return known;
}

}  // namespace ptxtune::wire
