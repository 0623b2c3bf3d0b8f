#include "fake/driver/image.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstdio>
#include <mutex>
#include <unordered_map>

#include "base/error.hpp"
#include "fake/instructions/instructions.hpp"
#include "fake/machine/fault.hpp"
#include "ptx_reader/signature.hpp"

namespace ptxtune::fake {
namespace {

constexpr std::string_view kCubinTag = "\177ELF fake cubin ";
constexpr std::string_view kFatbinTag = "\x50\xed\x55\xba";
constexpr std::size_t kFatbinHeaderBytes = 16;
constexpr std::uint32_t kMostStaticShared = 48 * 1024;
constexpr std::size_t kMostCachedImages = 256;

std::uint64_t digest_of(std::string_view text) { return std::hash<std::string_view>{}(text); }

void check_target(const ptx::Module& module, const DeviceModel& device) {
  if (static_cast<int>(ptx::oldest_cuda(module.version_major, module.version_minor)) > settings().cuda_version) {
    throw Fault(CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
                fmt::format("fatal   : Unsupported .version {}.{}", module.version_major, module.version_minor));
  }
  int target = 0;
  const std::string_view digits = module.target.substr(module.target.find('_') + 1);
  std::from_chars(digits.data(), digits.data() + digits.size(), target);
  const bool of_other_family = module.target.ends_with('f') && target / 10 != device.capability / 10;
  if (target > device.capability || of_other_family || (module.target.ends_with('a') && target != device.capability)) {
    throw Fault(CUDA_ERROR_INVALID_PTX,
                fmt::format("fatal   : .target {} cannot be compiled for sm_{}", module.target, device.capability));
  }
}

std::shared_ptr<const Image> decode_image(std::string_view text) {
  auto image = std::make_shared<Image>();
  image->digest = digest_of(text);
  image->keeps_lines = text.find("L2::evict_last") != text.npos;
  try {
    image->module = ptx::parse_module(std::string(text), "application ptx input");
  } catch (const InputError& error) {
    throw Fault(CUDA_ERROR_INVALID_PTX, fmt::format("fatal   : Parsing error: {}", error.what()));
  }
  for (std::uint32_t index = 0; index < image->module.functions.size(); ++index) {
    const ptx::Function& function = image->module.functions[index];
    if (!function.is_entry || !function.has_body) continue;
    try {
      image->kernels.push_back(decode_kernel(image->module, index));
    } catch (const Fault& fault) {
      // Said aloud because it may be valid PTX that the interpreter lacks.
      fmt::print(stderr, "fake driver: in {}, {}\n", function.name, fault.what());
      throw;
    }
    if (image->kernels.back().shared_bytes > kMostStaticShared) {
      throw Fault(CUDA_ERROR_INVALID_PTX,
                  fmt::format("error   : Entry function '{}' uses too much shared data", function.name));
    }
  }
  return image;
}

}  // namespace

std::shared_ptr<const Image> compile_image(std::string_view text, const DeviceModel& device) {
  static std::mutex mutex;
  static auto& cache = *new std::unordered_map<std::string_view, std::shared_ptr<const Image>>;
  std::unique_lock lock(mutex);
  const auto found = cache.find(text);
  std::shared_ptr<const Image> image = found != cache.end() ? found->second : nullptr;
  if (image == nullptr) {
    lock.unlock();
    image = decode_image(text);
    lock.lock();
    if (cache.size() >= kMostCachedImages) cache.clear();
    cache.emplace(*image->module.text, image);
  }
  check_target(image->module, device);
  return image;
}

std::string make_cubin(std::string_view text, const DeviceModel& device) {
  return fmt::format("{}sm_{} {:016x}\n{}{}", kCubinTag, device.capability, digest_of(text), text, '\0');
}

std::string_view ptx_in(const char* image, const DeviceModel& device) {
  const std::string_view bytes = std::string_view(image).starts_with(kFatbinTag) ? image + kFatbinHeaderBytes : image;
  if (!bytes.starts_with("\177ELF")) return bytes;
  require(bytes.starts_with(kCubinTag), CUDA_ERROR_INVALID_IMAGE, "a real cubin");
  const std::string_view header = bytes.substr(0, bytes.find('\n') + 1);
  const std::string_view text = bytes.substr(header.size());
  require(header.ends_with(fmt::format("{:016x}\n", digest_of(text))), CUDA_ERROR_INVALID_IMAGE, "a damaged cubin");
  require(header.substr(kCubinTag.size()).starts_with(fmt::format("sm_{} ", device.capability)),
          CUDA_ERROR_NO_BINARY_FOR_GPU);
  return text;
}

}  // namespace ptxtune::fake
