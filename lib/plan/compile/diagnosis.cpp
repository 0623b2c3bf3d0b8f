#include "compile/diagnosis.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace ptxtune::compile {

Diagnosis::Diagnosis(std::string_view log) {
  for (const std::string& line : split(log, "\n")) {
    const auto says = [&](std::string_view words) { return line.find(words) != line.npos; };
    // The source is quoted with blanks before it.
    if (line.starts_with(' ') || !(says(" error: ") || says(" error #"))) continue;
    ++errors;
    assertions += says("static assertion failed") ? 1 : 0;
    if (says("open source file \"")) missing_file = split(line.substr(line.find('"')), "\"").front();
    if (says(": No such file")) missing_file = split(line.substr(0, line.find(": No such file")), " ").back();
    if (says("identifier \"") && line.ends_with("is undefined"))
      undefined.insert(split(line.substr(line.find('"')), "\"").front());
    error_directive |= says("#error");
    trouble_ |= (says("catastrophic") || says("fatal error")) && !says("#error");
  }
}

std::string shortened(std::string log) {
  constexpr std::size_t kMaxLog = 2000;
  if (log.size() > kMaxLog) log = log.substr(0, std::min(log.rfind('\n', kMaxLog), kMaxLog)) + "\n...";
  log.erase(log.find_last_not_of("\n ") + 1);
  return log;
}

}  // namespace ptxtune::compile
