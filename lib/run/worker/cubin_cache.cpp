#include "worker/cubin_cache.hpp"

#include <cstdlib>
#include <utility>

#include "base/arch.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/temporary_folder.hpp"
#include "driver/device.hpp"
#include "driver/ptx_compiler.hpp"
#include "ptx_reader/signature.hpp"

namespace ptxtune::worker {

namespace {

/// True for a target such as sm_90a, whose instructions only that very architecture has.
bool is_architecture_specific(const std::string& ptx) {
  try {
    return Arch(ptx::read_signatures(ptx, "PTX").target).is_specific();
  } catch (const InputError&) {
    return false;
  }
}

std::optional<std::string> run_ptxas(const std::string& ptx, const std::string& gpu) {
  const TemporaryFolder folder("ptxas");
  const fs::path source = folder.path() / "copy.ptx";
  const fs::path cubin = folder.path() / "copy.cubin";
  write_file(source, ptx);
  const char* const named = std::getenv("PTXTUNE_PTXAS");
  try {
    if (run_captured({.argv = {named != nullptr ? named : "ptxas", "-arch=" + gpu, source, "-o", cubin}}).status.code ==
        0)
      return read_file(cubin);
  } catch (const MachineError& error) {
    log::debug("{}", error.what());
  }
  return std::nullopt;
}

}  // namespace

CubinCache::CubinCache(fs::path folder, const DeviceInfo& device)
    : cache_(std::move(folder)),
      gpu_(Arch(device.compute_capability).name()),
      driver_(driver::Device::library_identity()) {}

std::optional<std::string> CubinCache::cached(const std::string& ptx, Assemble assemble) const {
  const std::string key = fingerprint(gpu_ + driver_ + fingerprint(ptx)) + ".cubin";
  if (std::optional<std::string> cubin = cache_.find(key)) return cubin;
  std::optional<std::string> cubin = assemble(ptx, is_architecture_specific(ptx) ? gpu_ + "a" : gpu_);
  if (cubin) cache_.store(key, *cubin);
  return cubin;
}

std::string CubinCache::image(const std::string& ptx) const { return cached(ptx, driver::compile_ptx).value_or(ptx); }

std::string CubinCache::image_of_copy(const std::string& ptx) const {
  const ptx::Signatures needs = ptx::read_signatures(ptx, "PTX");
  const std::uint32_t cuda = driver::Device::cuda_version();
  if (ptx::oldest_cuda(needs.version_major, needs.version_minor) <= cuda) return image(ptx);
  const std::string older = ptx::with_version(ptx, ptx::newest_version(cuda));
  if (std::optional<std::string> cubin = cached(older, driver::compile_ptx)) return std::move(*cubin);
  return cached(ptx, run_ptxas).value_or(older);
}

}  // namespace ptxtune::worker
