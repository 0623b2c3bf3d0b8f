#include <minizip/unzip.h>

#include <array>
#include <memory>

#include "arrays/array_archive.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace ptxtune {
namespace {

constexpr std::string_view kMemberEnding = ".npy";

std::vector<std::string> array_names(unzFile zip, const std::string& origin) {
  std::vector<std::string> names;
  for (int step = unzGoToFirstFile(zip); step == UNZ_OK; step = unzGoToNextFile(zip)) {
    std::array<char, 1024> field{};
    unzGetCurrentFileInfo64(zip, nullptr, field.data(), field.size() - 1, nullptr, 0, nullptr, 0);
    const std::string name = field.data();
    if (name.ends_with("data.pkl")) {
      throw InputError("{}: this is a PyTorch file; save the tensor with numpy.save or safetensors", origin);
    }
    if (name.ends_with(kMemberEnding)) names.push_back(name.substr(0, name.size() - kMemberEnding.size()));
  }
  if (names.empty()) throw InputError("{}: this zip archive holds no .npy array; write it with numpy.savez", origin);
  return names;
}

}  // namespace

Array read_npz(const std::filesystem::path& path, const ChooseArray& choose) {
  const std::string origin = path.string();
  const auto damaged = [&] { return InputError("{}: the .npz (zip) archive is cut short or damaged", origin); };
  const std::unique_ptr<void, int (*)(unzFile)> zip(unzOpen64(path.c_str()), unzClose);
  if (!zip) throw damaged();
  const std::string name = choose(array_names(zip.get(), origin));
  const std::string member = name + std::string(kMemberEnding);
  if (unzLocateFile(zip.get(), member.c_str(), 1) != UNZ_OK || unzOpenCurrentFile(zip.get()) != UNZ_OK) throw damaged();

  // The length that the archive declares is not trusted with memory.
  std::string bytes;
  std::string piece(std::size_t{1} << 20U, '\0');
  int got = 0;
  while ((got = unzReadCurrentFile(zip.get(), piece.data(), static_cast<unsigned>(piece.size()))) > 0) {
    bytes.append(piece, 0, static_cast<std::size_t>(got));
  }
  if (got < 0 || unzCloseCurrentFile(zip.get()) != UNZ_OK) throw damaged();
  return parse_npy(std::move(bytes), fmt::format("{}: '{}'", origin, excerpt(name)));
}

}  // namespace ptxtune
