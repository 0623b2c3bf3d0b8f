#include "capture/code.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "ptx_reader/signature.hpp"
#include "recording/image.hpp"

namespace ptxtune::capture {
namespace {

using recording::ImagePart;

ModuleCode code_for(const Arch& gpu, std::string_view image) {
  ImagePart ptx;
  ImagePart cubin;
  bool is_compressed = false;
  for (const ImagePart& part : recording::parts_of(image)) {
    if (part.arch > gpu.number()) continue;
    const bool is_of_family = part.arch == 0 || part.arch / 10 == gpu.number() / 10;
    if (part.kind == ImagePart::Kind::kPtx && part.arch >= ptx.arch) ptx = part;
    if (part.kind == ImagePart::Kind::kCubin && part.arch >= cubin.arch && is_of_family) cubin = part;
    is_compressed = is_compressed || part.kind == ImagePart::Kind::kCompressed;
  }
  const bool needs_all = cubin.bytes.empty() && (is_compressed || ptx.bytes.empty());
  return {std::string(ptx.bytes), std::string(needs_all ? image : cubin.bytes)};
}

}  // namespace

const ModuleCode& KernelCode::module_of(std::uint32_t kernel) {
  const std::uint32_t module = trace_.kernels.at(kernel).module;
  if (module == 0)
    throw InputError("'{}' cannot be recorded: the program did not load its code through the driver's API",
                     trace_.stems[kernel]);
  if (!modules_.contains(module)) modules_.emplace(module, code_for(gpu_, trace_.image(module)));
  return modules_.at(module);
}

std::uint64_t KernelCode::digest_of(std::uint32_t kernel) {
  const recording::Kernel& own = trace_.kernels.at(kernel);
  if (own.module == 0) return hash64(own.name);
  const ModuleCode& code = module_of(kernel);
  if (const auto body = recording::body_of({ImagePart::Kind::kCubin, 0, code.cubin}, own.name); !body.empty())
    return hash64(body);
  const std::string_view body = recording::body_of({ImagePart::Kind::kPtx, 0, code.ptx}, own.name);
  return body.empty() || body.find("\tcall") != body.npos ? hash64(code.ptx + code.cubin + own.name) : hash64(body);
}

const std::vector<std::string>& KernelCode::parameter_types(std::uint32_t kernel) {
  const auto [known, is_new] = parameter_types_.try_emplace(kernel);
  if (const std::string& text = module_of(kernel).ptx; is_new && !text.empty()) {
    const ptx::Signatures signatures = ptx::read_signatures(text, "the program's PTX");
    if (const ptx::EntrySignature* entry = signatures.find(trace_.kernels[kernel].name))
      known->second = entry->parameter_types;
  }
  return known->second;
}

void KernelCode::require_recordable(std::uint32_t kernel) {
  const std::string_view body =
      recording::body_of({ImagePart::Kind::kPtx, 0, module_of(kernel).ptx}, trace_.kernels[kernel].name);
  for (const char* instruction : {"\ttex.", "\ttld4.", "\tsuld.", "\tsust.", "\tsured."}) {
    if (body.find(instruction) == body.npos) continue;
    throw InputError(
        "'{}' cannot be recorded: it uses a texture or a surface. A spec can describe textures, and "
        "`ptxtune init` drafts one",
        trace_.stems[kernel]);
  }
}

}  // namespace ptxtune::capture
