#include "program/printout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <map>
#include <set>

#include "base/text.hpp"

namespace ptxtune::program {
namespace {

using Lines = std::vector<std::string>;

Lines lines_of(const std::string& output) { return split(output, "\r\n"); }

std::string shown(const std::string& line) { return excerpt(line, 200); }

bool mentions(const std::string& text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.find(word) != text.npos; });
}

/// A line's words, with "#" for each that has digits.
struct Wording {
  explicit Wording(const std::string& line, bool keeps_zero = false) {
    for (const std::string& word : split(lower_case(line), " \t,:;=()[]")) {
      const bool has_digits = std::ranges::any_of(word, [](unsigned char c) { return std::isdigit(c) != 0; });
      text += (!has_digits || (keeps_zero && word == "0") ? word : "#") + " ";
      char* end = nullptr;
      if (const double value = std::strtod(word.c_str(), &end); *end == '\0' && word.find('.') != word.npos)
        reals.push_back(value);
    }
  }

  std::string text;
  std::vector<double> reals;
};

bool speaks_of_speed(const Wording& wording) {
  return mentions(wording.text,
                  {"time", "took",  "sec",     " ms ", " us ",    " ns ",    " s ",      "/s",    "flop", "speed",
                   "rate", "width", "through", "perf", "elapsed", "latency", "duration", "occup", " kb ", " mb "});
}

/// By what they say of success. Many programs end with exit code 0 when their own check fails. Of a count, only
/// whether it is 0 matters, and of a measured error nothing.
std::map<std::string, std::string> verdicts_among(const Lines& lines) {
  std::map<std::string, std::string> verdicts;
  for (const std::string& line : lines) {
    const std::string text = lower_case(line);
    const bool counts = mentions(text, {"pass", "fail", "match", "correct", "wrong", "success", "errors"});
    if (counts || mentions(text, {"error"})) verdicts.emplace(Wording(line, counts).text, line);
  }
  return verdicts;
}

/// The last line of each wording that has a float, and does not speak of speed or of a small difference.
std::map<std::string, std::string> answers_among(const Lines& lines) {
  std::map<std::string, std::string> answers;
  for (const std::string& line : lines) {
    const Wording wording(line);
    const bool has_words = std::ranges::any_of(wording.text, [](unsigned char c) { return std::isalpha(c) != 0; });
    if (wording.reals.empty() || !has_words || speaks_of_speed(wording) ||
        mentions(wording.text, {"err", "diff", "resid", "delta", "norm", "rms"}))
      continue;
    answers[wording.text] = line;
  }
  return answers;
}

bool are_near(const std::string& one, const std::string& other, double rtol) {
  constexpr double kLastDigits = 0.002;
  return std::ranges::equal(Wording(one).reals, Wording(other).reals, [&](double first, double second) {
    return std::abs(first - second) <= kLastDigits + rtol * std::abs(first);
  });
}

}  // namespace

Printout::Printout(const std::string& first, const std::string& second)
    : first_(lines_of(first)), second_(lines_of(second)) {}

bool Printout::is_steady() const {
  return std::ranges::equal(verdicts_among(first_), verdicts_among(second_),
                            [](const auto& one, const auto& other) { return one.first == other.first; });
}

std::optional<std::string> Printout::objection_to(const std::string& output, double rtol) const {
  const Lines lines = lines_of(output);
  const auto first = verdicts_among(first_);
  const auto second = verdicts_among(second_);
  const auto own = verdicts_among(lines);
  for (const auto& [verdict, line] : own) {
    if (!first.contains(verdict) && !second.contains(verdict)) return fmt::format("prints \"{}\"", shown(line));
  }
  for (const auto& [verdict, line] : first) {
    if (second.contains(verdict) && !own.contains(verdict)) return fmt::format("no longer prints \"{}\"", shown(line));
  }
  auto again = answers_among(second_);
  const auto answers = answers_among(lines);
  for (const auto& [wording, line] : answers_among(first_)) {
    if (again[wording] == line && answers.contains(wording) && !are_near(line, answers.at(wording), rtol))
      return fmt::format(R"(prints "{}" for "{}")", shown(answers.at(wording)), shown(line));
  }
  return std::nullopt;
}

std::optional<std::string> Printout::line_missing_in(const std::string& output) const {
  const Lines lines = lines_of(output);
  const std::set second(second_.begin(), second_.end());
  const std::set own(lines.begin(), lines.end());
  const auto missing = std::ranges::find_if(first_, [&](const std::string& line) {
    return second.contains(line) && !own.contains(line) && !speaks_of_speed(Wording(line));
  });
  return missing != first_.end() ? std::optional(shown(*missing)) : std::nullopt;
}

}  // namespace ptxtune::program
