#include "formats/saved_outputs.hpp"

#include "arrays/npy.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/inputs.hpp"
#include "formats/plan_files.hpp"

namespace ptxtune {

std::vector<Output> outputs_of(const Plan& plan, const Candidate& candidate) {
  if (!plan.outputs.empty()) return plan.outputs;
  std::vector<Output> outputs;
  for (const Buffer& buffer : buffers_of(plan, candidate)) {
    if (buffer.role == Role::kOut || buffer.role == Role::kInout) outputs.push_back({buffer.name, {buffer.name}});
  }
  return outputs;
}

fs::path saved_output_file(const fs::path& folder, const Output& output) {
  if (output.name.find('/') != std::string::npos)
    throw InputError("cannot save output '{}': its name must not contain '/'", output.name);
  fs::path file = folder / (output.name + ".npy");
  if (is_input(file))
    throw InputError("{}: --save-outputs would replace this input of the run; name another folder", file.string());
  std::error_code unreadable;
  if (fs::is_regular_file(file, unreadable) && !has_own_npy_header(read_start(file, kMaxNpyHeaderBytes))) {
    throw InputError("{}: --save-outputs did not write this file, and leaves it; remove it, or name another folder",
                     file.string());
  }
  return file;
}

void require_room_for_outputs(const Plan& plan, const fs::path& folder) {
  for (const Output& output : outputs_of(plan)) saved_output_file(folder, output);
}

}  // namespace ptxtune
