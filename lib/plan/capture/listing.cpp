#include "capture/listing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "ptx_reader/signature.hpp"
#include "recording/names.hpp"

namespace ptxtune::capture {
namespace {

struct Row {
  std::string stem;
  std::string kernel;
  double ms = 0;
  std::uint64_t launches = 0;
};

/// The stem, which is what --entry takes, and as much of the template arguments as fits on a line.
std::string label_of(const Row& row) {
  constexpr std::size_t kMostArguments = 70;
  const std::string whole = ptx::demangled(row.kernel);
  const std::string last = row.stem.substr(row.stem.rfind(':') + 1);
  const std::size_t start = whole.find(last + "<");
  if (start == whole.npos) return row.stem;
  const std::string arguments = whole.substr(start + last.size(), whole.rfind(">(") + 1 - start - last.size());
  return row.stem + excerpt(arguments, kMostArguments);
}

}  // namespace

std::string kernel_listing(const std::vector<Trace>& traces) {
  std::map<std::string, Row> by_name;
  double total_ms = 0;
  for (const Trace& trace : traces) {
    for (const recording::Time& time : trace.times) {
      Row& row = by_name.try_emplace(time.kernel, Row{recording::stem_of(time.kernel), time.kernel}).first->second;
      row.ms += time.ms;
      row.launches += time.launches;
      total_ms += time.ms;
    }
  }
  std::vector<Row> rows;
  rows.reserve(by_name.size());
  for (auto& [name, row] : by_name) rows.push_back(std::move(row));
  std::ranges::stable_sort(rows, std::greater(), &Row::ms);
  std::string text = fmt::format("{:>6}  {:>10}  {:>8}  {:>9}  kernel\n", "share", "total ms", "launches", "mean µs");
  for (const Row& row : rows) {
    text += fmt::format("{:5.1f}%  {:10.3f}  {:8}  {:9.1f}  {}\n", total_ms > 0 ? 100 * row.ms / total_ms : 0, row.ms,
                        row.launches, 1000 * row.ms / static_cast<double>(row.launches), label_of(row));
  }
  return text;
}

std::vector<std::string> stems_in(const Trace& trace) {
  std::vector<std::string> stems;
  for (const std::string& stem : trace.stems) {
    if (std::ranges::count(stems, stem) == 0) stems.push_back(stem);
  }
  return stems;
}

}  // namespace ptxtune::capture
