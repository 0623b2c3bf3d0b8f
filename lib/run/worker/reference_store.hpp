#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "protocol/worker_messages.hpp"

namespace ptxtune::worker {

/// What the reference gave for each check on each basis, in a file that the supervisor holds, so that it outlives the
/// worker. The file begins with the place of each problem's table of entries; tables and values are appended.
class ReferenceStore {
 public:
  struct Entry {
    std::uint64_t count = 0;  ///< Elements or rows.
    std::uint64_t sum = 0;    ///< A digest or a checksum.
    double noise = 0;         ///< The most that an element was seen to differ between runs.
    Magnitudes magnitudes;
    bool is_on_device_only = false;  ///< Its values are not here.
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
  };

  ReferenceStore(int fd, std::size_t problem, std::size_t checks) : fd_(fd), problem_(problem), checks_(checks) {}

  /// Makes the entries of these bases zeros, and frees their values. Comes before the first put().
  void clear(Basis::Against against) const;
  /// Where there are `values`, they set the entry's `offset` and `bytes`.
  void put(Basis basis, std::size_t check, Entry entry, std::string_view values = {}) const;
  [[nodiscard]] Entry entry(Basis basis, std::size_t check) const;
  [[nodiscard]] std::string values(Basis basis, std::size_t check) const;

 private:
  /// 0 until the first clear().
  [[nodiscard]] std::uint64_t table() const;
  void free_values(const Entry& entry) const;
  [[nodiscard]] std::uint64_t place_of(Basis basis, std::size_t check) const;
  /// Returns their place.
  [[nodiscard]] std::uint64_t append(std::string_view bytes) const;
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  [[nodiscard]] std::string read_at(std::uint64_t offset, std::uint64_t count) const;

  int fd_;
  std::size_t problem_;
  std::size_t checks_;
};

}  // namespace ptxtune::worker
