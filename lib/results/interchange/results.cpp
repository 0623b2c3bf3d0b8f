#include "interchange/results.hpp"

#include "base/error.hpp"
#include "formats/serialize.hpp"
#include "input/json.hpp"
#include "input/text_file.hpp"
#include "interchange/file_kind.hpp"
#include "interchange/kernel_tuner_cache.hpp"
#include "interchange/launchbound_results.hpp"
#include "interchange/t4.hpp"

namespace ptxtune::interchange {

std::string read_results_text(const std::filesystem::path& path) {
  return read_text(path, kMaxJsonBytes, CutShort::kAllowed);
}

Verdicts read_results(const std::filesystem::path& path) {
  const std::filesystem::path file = std::filesystem::is_directory(path) ? path / "verdicts.json" : path;
  return parse_results(read_results_text(file), file.string());
}

Verdicts parse_results(std::string_view text, std::string_view origin) {
  switch (kind_of(text)) {
    case FileKind::kVerdicts:
      return parse_verdicts(text, origin);
    case FileKind::kLaunchboundResults:
      return parse_launchbound_results(text, origin);
    case FileKind::kT4:
      return parse_t4(text, origin);
    case FileKind::kKernelTunerCache:
      return parse_kernel_tuner_cache(text, origin);
    case FileKind::kPlan:
      throw InputError("{0}: this is a plan, which has no times; measure it with 'ptxtune-runner {0} -o verdicts.json'",
                       origin);
    case FileKind::kSweepPlan:
      throw InputError(
          "{0}: this is a sweep's plan, which has no times; measure it with 'ptxtune-runner {0} -o sweep.json'",
          origin);
    case FileKind::kSweep:
      throw InputError(
          "{}: this is a sweep, and a single run is needed here; name one of the verdict files that it lists", origin);
    case FileKind::kUnknown:
      break;
  }
  const bool ktt = parse_json(text, origin).contains("Results");
  throw InputError("{}: expected ptxtune verdicts, T4 results, a Kernel Tuner cache or launchbound's results.v1{}",
                   origin, ktt ? "; KTT's own JSON format is none of these" : "");
}

}  // namespace ptxtune::interchange
