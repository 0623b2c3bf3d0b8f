#include "driver/lone_pages.hpp"

namespace ptxtune::driver {

LonePages::LonePages(const Device& device, std::size_t least_bytes) {
  try {
    map(device, least_bytes);
  } catch (const CudaError&) {
    release();
    throw;
  }
}

void LonePages::map(const Device& device, std::size_t least_bytes) {
  constexpr std::size_t kPagesOfMargin = 32;
  constexpr const char* kDoing = "mapping pages of device memory";
  CUmemAllocationProp kind{};
  kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  kind.location.id = device.handle();
  std::size_t page = 0;
  check(call(api().cuMemGetAllocationGranularity, &page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM), kDoing);
  const std::size_t bytes = (least_bytes + page - 1) / page * page;
  const std::size_t margin = kPagesOfMargin * page;
  CUdeviceptr first = 0;
  check(call(api().cuMemAddressReserve, &first, bytes + 2 * margin, page, CUdeviceptr{0}, 0ULL), kDoing);
  reserved_ = {first, bytes + 2 * margin};

  CUmemGenericAllocationHandle pages = 0;
  check(call(api().cuMemCreate, &pages, bytes, &kind, 0ULL), kDoing);
  const CUresult result = call(api().cuMemMap, first + margin, bytes, std::size_t{0}, pages, 0ULL);
  call(api().cuMemRelease, pages);  // The mapping keeps them.
  check(result, kDoing);
  mapped_ = {first + margin, bytes};
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  check(call(api().cuMemSetAccess, mapped_.address, bytes, &access, std::size_t{1}), kDoing);
}

void LonePages::release() const {
  if (mapped_.bytes != 0) call(api().cuMemUnmap, mapped_.address, mapped_.bytes);
  if (reserved_.bytes != 0) call(api().cuMemAddressFree, reserved_.address, reserved_.bytes);
}

}  // namespace ptxtune::driver
