#include "formats/saved_outputs.hpp"

#include <algorithm>
#include <functional>

#include "arrays/npy.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/inputs.hpp"
#include "formats/plan_files.hpp"

namespace ptxtune {
namespace {

/// `is_own` is asked only about a file that exists.
void require_replaceable(const fs::path& file, const std::function<bool()>& is_own) {
  if (is_input(file))
    throw InputError("{}: --save-outputs would replace this input of the run; name another folder", file.string());
  if (std::error_code unreadable; fs::is_regular_file(file, unreadable) && !is_own()) {
    throw InputError("{}: --save-outputs did not write this file, and leaves it; remove it, or name another folder",
                     file.string());
  }
}

std::string saved_fingerprints(const fs::path& folder) {
  std::error_code unreadable;
  return fs::is_regular_file(folder / kSavedTextsFile, unreadable) ? read_file(folder / kSavedTextsFile) : "";
}

fs::path saved_text_file(const fs::path& folder, const OutputText& text) {
  fs::path file = folder / text.file;
  require_replaceable(file, [&] {
    return read_start(file, 1).empty() || saved_fingerprints(folder).find(fingerprint_file(file)) != std::string::npos;
  });
  return file;
}

}  // namespace

std::vector<Output> outputs_of(const Plan& plan, const Candidate& candidate) {
  if (!plan.outputs.empty()) return plan.outputs;
  std::vector<Output> outputs;
  for (const Buffer& buffer : buffers_of(plan, candidate)) {
    if (buffer.role == Role::kOut || buffer.role == Role::kInout) outputs.push_back({buffer.name, {buffer.name}});
  }
  return outputs;
}

bool has_array_file(const Output& output) {
  return std::ranges::all_of(output.codings, &std::string::empty, &Coding::names);
}

fs::path saved_output_file(const fs::path& folder, const Output& output) {
  if (output.name.find('/') != std::string::npos)
    throw InputError("cannot save output '{}': its name must not contain '/'", output.name);
  fs::path file = folder / (output.name + ".npy");
  require_replaceable(file, [&] { return has_own_npy_header(read_start(file, kMaxNpyHeaderBytes)); });
  return file;
}

void save_text(const fs::path& folder, const OutputText& text, std::string_view bytes) {
  const fs::path file = saved_text_file(folder, text);
  const std::string known = saved_fingerprints(folder);
  if (const std::string own = fingerprint(bytes); known.find(own) == std::string::npos)
    write_file(folder / kSavedTextsFile, known + own + '\n');
  write_file(file, bytes);
}

void require_room_for_outputs(const Plan& plan, const fs::path& folder) {
  for (const Output& output : outputs_of(plan)) {
    if (has_array_file(output)) saved_output_file(folder, output);
    for (const OutputText& text : output.texts) saved_text_file(folder, text);
  }
}

}  // namespace ptxtune
