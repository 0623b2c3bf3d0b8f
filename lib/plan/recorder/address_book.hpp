#pragma once

#include <cuda.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "recorder/trace_file.hpp"

namespace ptxtune::recorder {

struct Region {
  CUdeviceptr start = 0;
  recording::Memory memory;
  bool was_written = false;  ///< Of a variable: by the host, or perhaps by a kernel.
};

/// The program's memory and tensor maps, by which addresses are told from other bytes.
class AddressBook {
 public:
  explicit AddressBook(TraceFile& trace) : trace_(trace) {}

  /// Gives it its ID.
  void add(CUdeviceptr start, recording::Memory memory);
  /// Pages that are mapped side by side make one region.
  void add_pages(CUdeviceptr start, std::uint64_t bytes);
  /// All regions that start in so many bytes. The pages before them stay.
  void remove(CUdeviceptr start, std::uint64_t bytes);
  void add_tensor_map(const CUtensorMap& map, CUdeviceptr address, recording::TiledMap tiled);

  /// The region that holds this address, or else ends there; null for none.
  Region* find(CUdeviceptr address);
  Region* find(recording::MemoryId id);
  [[nodiscard]] std::vector<Region*> variables_of(std::uint32_t module);
  /// Every aligned word that is an address, and every tensor map.
  std::vector<recording::Pointer> pointers_in(std::string_view bytes);

 private:
  struct KnownMap {
    CUdeviceptr address = 0;
    recording::TiledMap tiled;
  };

  TraceFile& trace_;
  std::map<CUdeviceptr, Region> regions_;
  std::map<recording::MemoryId, CUdeviceptr> starts_;
  std::map<std::string, KnownMap> maps_;
  std::set<std::uint64_t> first_words_;  ///< Of the maps.
  std::set<CUdeviceptr> paged_;          ///< The starts of the regions that are made of pages.
  std::uint64_t allocations_ = 0;
  std::uint64_t variables_ = recording::kFirstVariable;
};

}  // namespace ptxtune::recorder
