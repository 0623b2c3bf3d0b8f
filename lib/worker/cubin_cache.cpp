#include "worker/cubin_cache.hpp"

#include <utility>

#include "base/arch.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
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

}  // namespace

CubinCache::CubinCache(fs::path folder, const DeviceInfo& device)
    : folder_(std::move(folder)),
      gpu_(Arch(device.compute_capability).name()),
      driver_(driver::Device::library_identity()) {}

std::string CubinCache::image(const std::string& ptx) const {
  // An entry is the cubin and then its fingerprint: the driver trusts whatever bytes it is given.
  constexpr std::size_t kSealBytes = 32;
  const fs::path file = folder_ / (fingerprint(gpu_ + driver_ + fingerprint(ptx)) + ".cubin");
  try {
    std::string entry = fs::exists(file) ? read_file(file) : "";
    if (entry.size() > kSealBytes) {
      const std::string seal = entry.substr(entry.size() - kSealBytes);
      entry.resize(entry.size() - kSealBytes);
      if (fingerprint(entry) == seal) return entry;
    }
  } catch (const std::runtime_error& error) {
    log::debug("cubin cache: {}", error.what());
  }
  std::optional<std::string> cubin = driver::compile_ptx(ptx, is_architecture_specific(ptx) ? gpu_ + "a" : gpu_);
  if (!cubin) return ptx;
  try {
    write_file(file, *cubin + fingerprint(*cubin));
  } catch (const Error& error) {
    log::debug("cubin cache: {}", error.what());
  }
  return std::move(*cubin);
}

}  // namespace ptxtune::worker
