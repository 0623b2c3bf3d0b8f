#include "export/load_code.hpp"

#include <fmt/format.h>

#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "export/templates.hpp"
#include "formats/machine_code.hpp"
#include "input/limits.hpp"
#include "input/text_file.hpp"
#include "report/escape.hpp"

namespace ptxtune::exporter {
namespace {

/// In words, which compile much faster than bytes and are aligned as the driver wants. Zeros follow.
std::string words_of_code(const fs::path& file, Code code) {
  const std::string bytes = code == Code::kPtx ? read_code(file, kMaxJsonBytes) : read_file(file, kMaxJsonBytes);
  if (code == Code::kCubin && !is_machine_code(bytes))
    throw InputError("{} is not a cubin; delete it and measure again, which resumes", file.string());
  std::vector<std::uint64_t> words(bytes.size() / sizeof(std::uint64_t) + 1);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  std::string text;
  for (std::size_t at = 0; at < words.size(); ++at) text += fmt::format("{}{:#x},", at % 6 == 0 ? "\n" : "", words[at]);
  return text;
}

/// -1 where it depends on the problem.
std::int64_t fixed_number(const formulas::Term& term) {
  return term.names().empty() ? term.integer(expr::Lookup()) : -1;
}

bool may_have_large_clusters(const formulas::Launch& launch) {
  constexpr double kPortableBlocks = 8;
  if (!launch.cluster) return false;
  double blocks = 1;
  for (const formulas::Term& axis : *launch.cluster) {
    if (fixed_number(axis) < 0) return true;
    blocks *= static_cast<double>(fixed_number(axis));
  }
  return blocks > kPortableBlocks;
}

}  // namespace

void LoadCode::begin_target(Code code) {
  code_ = code;
  most_modules_ = modules();
  most_functions_ = functions();
  most_variables_ = variables();
  modules_.clear();
  functions_ = variables_ = 0;
  statements_.clear();
}

std::size_t LoadCode::add_module(const LaunchCode& code, std::optional<std::size_t> owner) {
  const fs::path& file = code_ == Code::kPtx ? code.ptx : code.cubin;
  const auto [image, is_new_image] = images_.emplace(file, images_.size());
  if (is_new_image)
    arrays_ += fill_in("machine_code", {{"image", image->second}, {"words", words_of_code(file, code_)}});
  const auto [module, is_new] = modules_.emplace(std::pair(image->second, owner), modules_.size());
  if (is_new)
    statements_ +=
        fill_in(code_ == Code::kPtx ? "load_ptx" : "load_code", {{"module", module->second}, {"image", image->second}});
  return module->second;
}

std::size_t LoadCode::add_function(std::size_t module, const std::string& entry, const formulas::Launch& launch) {
  statements_ += fill_in("load_function", {{"function", functions_},
                                           {"module", module},
                                           {"entry", report::c_string(entry)},
                                           {"shared_bytes", fixed_number(launch.shared_bytes)},
                                           {"large_clusters", may_have_large_clusters(launch)}});
  return functions_++;
}

std::size_t LoadCode::add_variable(std::size_t module, const std::string& name,
                                   const std::optional<std::string>& bytes) {
  statements_ +=
      fill_in("load_variable", {{"variable", variables_}, {"module", module}, {"name", report::c_string(name)}});
  if (bytes) {
    statements_ += fill_in("load_value",
                           {{"variable", variables_}, {"bytes", report::c_string(*bytes)}, {"count", bytes->size()}});
  }
  return variables_++;
}

}  // namespace ptxtune::exporter
