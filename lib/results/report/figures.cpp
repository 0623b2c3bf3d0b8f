#include "report/figures.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cmath>
#include <set>
#include <utility>

namespace ptxtune::report {
namespace {

struct Scale {
  double factor = 1;
  std::string suffix;
};

/// Milliseconds, millijoules and bytes give way to the unit that suits the value.
Scale scale_for(const Metric& metric, double value) {
  const bool is_milli = metric.unit == "ms" || metric.unit == "mJ";
  if (is_milli && value < 0.99995) return {1e3, " µ" + metric.unit.substr(1)};
  if (is_milli && value >= 999.95) return {1e-3, " " + metric.unit.substr(1)};
  if (metric.unit == "B")
    return value < 999.95e3 ? Scale{1e-3, " kB"} : value < 999.95e6 ? Scale{1e-6, " MB"} : Scale{1e-9, " GB"};
  return {1, metric.unit.empty() || metric.unit == "%" ? metric.unit : " " + metric.unit};
}

std::string four_digits(double value) {
  const double size = std::abs(value);
  if (size > 0 && size < 0.1) return fmt::format("{:#.4g}", value);
  const int decimals = size < 9.9995 ? 3 : size < 99.995 ? 2 : size < 999.95 ? 1 : 0;
  return fmt::format("{:.{}f}", value, decimals);
}

}  // namespace

std::vector<Metric> metrics_in(const std::vector<const Verdicts*>& runs) {
  std::set<std::string> names;
  for (const Verdicts* run : runs) {
    names.insert(run->objective);
    for (const Verdict& verdict : run->candidates)
      for (std::string& name : metric_names(verdict)) names.insert(std::move(name));
  }
  std::vector metrics{describe_metric(kTimeMetric)};
  for (const std::string& name : names) {
    if (name != kTimeMetric) metrics.push_back(describe_metric(name));
  }
  return metrics;
}

std::vector<Metric> without_counters(std::vector<Metric> metrics) {
  std::erase_if(metrics, [](const Metric& metric) { return metric.is_counter; });
  return metrics;
}

std::string figure_text(const Metric& metric, double value) {
  const Scale scale = scale_for(metric, value);
  return four_digits(value * scale.factor) + scale.suffix;
}

std::string figure_text(const Metric& metric, const Verdict& verdict) {
  const auto estimate = metric_of(verdict, metric.name);
  return estimate ? figure_text(metric, estimate->value) : "";
}

std::string interval_text(const Metric& metric, const Verdict& verdict) {
  const auto estimate = metric_of(verdict, metric.name);
  if (!estimate || (metric.name == kTimeMetric ? verdict.summary.value().n <= 1 : estimate->lo == estimate->hi))
    return "";
  const Scale scale = scale_for(metric, estimate->lo);
  return fmt::format("{} to {}{}", four_digits(estimate->lo * scale.factor), four_digits(estimate->hi * scale.factor),
                     scale.suffix);
}

std::string capital_label(const Metric& metric) {
  std::string label = metric.label;
  if (label != metric.name) label.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(label.front())));
  return label;
}

std::string estimate_title(const Metric& metric) { return metric.name == kTimeMetric ? "median" : metric.label; }

}  // namespace ptxtune::report
