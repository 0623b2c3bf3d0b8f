#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "arrays/npy.hpp"

/// Files that hold several arrays by name. Only the chosen array is read. Faults are InputErrors that name the file.
namespace ptxtune {

/// Picks one of an archive's names, or throws.
using ChooseArray = std::function<std::string(const std::vector<std::string>& names)>;

/// From `numpy.savez` or `numpy.savez_compressed`. Any other zip file is refused by what it is.
Array read_npz(const std::filesystem::path& path, const ChooseArray& choose);

Array read_safetensors(const std::filesystem::path& path, const ChooseArray& choose);

}  // namespace ptxtune
