#pragma once

#include "formats/results.hpp"
#include "report/text_report.hpp"

namespace ptxtune::report {

inline Document sweep_document(const SweepResults& results, std::size_t top) { return report_document(results, top); }

inline std::string text_report(const Verdicts& verdicts, const TextOptions& options) {
  return text_report(results_of(verdicts), options);
}

}  // namespace ptxtune::report
