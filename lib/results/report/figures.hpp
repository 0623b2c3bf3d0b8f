#pragma once

#include <string>
#include <vector>

#include "formats/verdicts.hpp"

/// Metrics as reports spell them.
namespace ptxtune::report {

/// Every metric that a candidate has, and the objective: the time, then the others by name.
std::vector<Metric> metrics_in(const std::vector<const Verdicts*>& runs);

/// Those have a table of their own.
std::vector<Metric> without_counters(std::vector<Metric> metrics);

/// Four significant digits and the unit: "587.1 µs", "12.50 mJ", "80.00%".
std::string figure_text(const Metric& metric, double value);
/// Empty where the verdict lacks the metric.
std::string figure_text(const Metric& metric, const Verdict& verdict);
/// "586.9 to 587.4 µs". Empty where the verdict lacks the metric, or its noise is not known.
std::string interval_text(const Metric& metric, const Verdict& verdict);

/// Its label, to start a line. A name that stands in for one keeps its case.
std::string capital_label(const Metric& metric);
/// The title of its column beside its interval: its label, or "median" for the time.
std::string estimate_title(const Metric& metric);

}  // namespace ptxtune::report
