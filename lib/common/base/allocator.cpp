#include "base/allocator.hpp"

#include <malloc.h>

#include <cstdlib>

namespace ptxtune {

void keep_freed_memory() {
  constexpr int kMebibyte = 1 << 20;
  ::mallopt(M_TRIM_THRESHOLD, 512 * kMebibyte);
  ::mallopt(M_MMAP_THRESHOLD, 32 * kMebibyte);
  ::mallopt(M_TOP_PAD, 8 * kMebibyte);
}

std::map<std::string, std::string> with_huge_pages(std::map<std::string, std::string> environment) {
  if (std::getenv("GLIBC_TUNABLES") == nullptr) environment.emplace("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
  return environment;
}

}  // namespace ptxtune
