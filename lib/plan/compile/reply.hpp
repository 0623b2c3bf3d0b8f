#pragma once

#include <string>
#include <tuple>
#include <vector>

namespace ptxtune::compile {

/// What one run of a compiler gives.
struct Reply {
  enum class Outcome { kCompiled, kRejected, kBadOption, kBroken, kDied, kKilled };  ///< The last is from outside.
  Outcome outcome = Outcome::kDied;
  std::string ptx;
  std::string log;
  std::vector<std::string> lowered;  ///< One for each name that was asked for.
  std::vector<std::string> files;    ///< The headers that it read; relative paths start from the source's folder.
  /// It stopped at a missing header whose arrival would change the source's digest.
  bool lacks_known_header = false;
  std::string cubin;  ///< Only where it was asked for.
  static auto members(auto& m) { return std::tie(m.outcome, m.ptx, m.log, m.lowered, m.files, m.cubin); }
};

}  // namespace ptxtune::compile
