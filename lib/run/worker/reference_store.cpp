#include "worker/reference_store.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "formats/sweep.hpp"

namespace ptxtune::worker {

std::uint64_t ReferenceStore::table() const {
  std::uint64_t place = 0;
  if (::lseek(fd_, 0, SEEK_END) > 0)
    std::memcpy(&place, read_at(problem_ * sizeof place, sizeof place).data(), sizeof place);
  return place;
}

std::uint64_t ReferenceStore::place_of(Basis basis, std::size_t check) const {
  const std::size_t row = static_cast<std::size_t>(basis.against) * kInputSets + static_cast<std::size_t>(basis.inputs);
  return table() + (row * checks_ + check) * sizeof(Entry);
}

void ReferenceStore::free_values(const Entry& entry) const {
  // Where this fails, the memory is only held until the run ends.
  std::ignore = ::fallocate(fd_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(entry.offset),
                            static_cast<off_t>(entry.bytes));
}

std::uint64_t ReferenceStore::append(std::string_view bytes) const {
  const auto end = std::max<std::uint64_t>(::lseek(fd_, 0, SEEK_END), kMaxProblems * sizeof(std::uint64_t));
  write_at(end, bytes);
  return end;
}

void ReferenceStore::clear(Basis::Against against) const {
  if (table() == 0) {
    const std::uint64_t place = append(std::string(2 * kInputSets * checks_ * sizeof(Entry) + 1, '\0'));
    return write_at(problem_ * sizeof place, bytes_of(std::array{place}));
  }
  for (std::size_t inputs = 0; inputs < kInputSets; ++inputs) {
    const Basis basis{static_cast<InputSet>(inputs), against};
    for (std::size_t check = 0; check < checks_; ++check) {
      free_values(entry(basis, check));
      put(basis, check, {});
    }
  }
}

void ReferenceStore::put(Basis basis, std::size_t check, Entry entry, std::string_view values) const {
  if (!values.empty()) {
    entry.offset = append(values);
    entry.bytes = values.size();
  }
  write_at(place_of(basis, check), bytes_of(std::array{entry}));
}

ReferenceStore::Entry ReferenceStore::entry(Basis basis, std::size_t check) const {
  Entry found;
  std::memcpy(&found, read_at(place_of(basis, check), sizeof found).data(), sizeof found);
  return found;
}

std::string ReferenceStore::values(Basis basis, std::size_t check) const {
  const Entry found = entry(basis, check);
  return read_at(found.offset, found.bytes);
}

void ReferenceStore::write_at(std::uint64_t offset, std::string_view bytes) const {
  const int error = ::lseek(fd_, static_cast<off_t>(offset), SEEK_SET) < 0 ? errno : write_all(fd_, bytes);
  if (error != 0) throw MachineError("cannot keep the reference's outputs: {}", std::strerror(error));
}

std::string ReferenceStore::read_at(std::uint64_t offset, std::uint64_t count) const {
  std::string bytes(count, '\0');
  for (std::uint64_t done = 0; done < count;) {
    const ssize_t got = ::pread(fd_, bytes.data() + done, count - done, static_cast<off_t>(offset + done));
    if (got <= 0) throw MachineError("cannot read the reference's outputs back");
    done += static_cast<std::uint64_t>(got);
  }
  return bytes;
}

}  // namespace ptxtune::worker
