#include "arrays/array_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "arrays/array_archive.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/inputs.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace ptxtune {
namespace {

using namespace std::string_view_literals;

enum class ArrayFormat { kRaw, kNpy, kNpz, kSafetensors };

struct FileStart {
  std::string origin;
  std::string extension;
  std::string bytes;
  std::uint64_t file_size = 0;
};

FileStart start_of(const fs::path& path) {
  std::error_code failure;
  const std::uint64_t size = fs::file_size(path, failure);
  if (failure) throw_file_error("read", path, failure.value());
  note_input(path);
  return {path.string(), lower_case(path.extension().string()), read_start(path, kMaxNpyHeaderBytes), size};
}

ArrayFormat apparent_format(const FileStart& file) {
  if (file.bytes.starts_with(kNpyMagic) || file.extension == ".npy") return ArrayFormat::kNpy;
  if (file.bytes.starts_with("PK\3\4") || file.extension == ".npz") return ArrayFormat::kNpz;
  // A header's length, far below 2^32, and then the header.
  const bool has_header = file.bytes.size() > 10 && file.bytes.compare(4, 6, "\0\0\0\0{\""sv) == 0;
  return has_header || file.extension == ".safetensors" ? ArrayFormat::kSafetensors : ArrayFormat::kRaw;
}

/// Numbers in text, as elements hardly ever look: printable throughout, with digits and a separator.
bool is_numeric_text(std::string_view bytes) {
  const bool wide = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  bytes.remove_prefix(wide ? 2 : bytes.starts_with("\xef\xbb\xbf") ? 3 : 0);
  const auto is_control = [&](unsigned char c) { return c < ' ' && std::isspace(c) == 0 && (c != 0 || !wide); };
  // A title or a header may have letters of any encoding.
  const auto foreign = std::ranges::count_if(bytes, [](unsigned char c) { return c > '~'; });
  const auto digits = std::ranges::count_if(bytes, [](unsigned char c) { return std::isdigit(c) != 0; });
  return std::ranges::none_of(bytes, is_control) && foreign <= std::ssize(bytes) / 8 && digits > foreign &&
         bytes.find_first_of("\n\r\t ,;") != bytes.npos;
}

/// Completes "this is ..."; empty for what may be raw elements.
std::string_view foreign_format(const FileStart& file) {
  constexpr std::string_view kPyTorch = "a PyTorch file";
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kMarks{{
      {"\x80\x02\x8a\x0a", kPyTorch},
      {"\x89HDF", "an HDF5 file"},
      {"\x89PNG", "a PNG image"},
      {"\x1f\x8b\x08", "a gzip file"},
      {"GGUF", "a GGUF file"},
      {"PAR1", "a Parquet file"},
      {"MATLAB", "a MATLAB file"},
  }};
  for (const auto& [mark, name] : kMarks) {
    if (file.bytes.starts_with(mark)) return name;
  }
  if (file.extension == ".pt" || file.extension == ".pth") return kPyTorch;
  if (file.extension == ".pkl" || file.extension == ".pickle") return "a Python pickle";
  if (!is_numeric_text(file.bytes)) return "";
  return file.extension == ".csv" || file.bytes.find_first_of(",;") != std::string::npos ? "CSV text" : "text";
}

ArrayFormat format_of(const FileStart& file, ElementType type, const ArrayChoice& choice) {
  const ArrayFormat format = apparent_format(file);
  const bool is_archive = format == ArrayFormat::kNpz || format == ArrayFormat::kSafetensors;
  if (!choice.key.empty() && !is_archive) {
    throw InputError("{}: a key names an array in a .npz or safetensors file, and this is neither", file.origin);
  }
  if (format == ArrayFormat::kNpy || !choice.key.empty()) return format;
  if (choice.is_raw) return ArrayFormat::kRaw;
  if (type == ElementType::kU8 || type == ElementType::kI8) {
    if (is_archive)
      log::warn("{}: a buffer of bytes takes the whole file; to read one array, give its 'key'", file.origin);
    return ArrayFormat::kRaw;
  }
  if (const std::string_view name = foreign_format(file); !name.empty()) {
    throw InputError(
        "{}: this is {}, not raw {} elements; save the array with numpy.save or safetensors, or give "
        "the buffer the type u8 to pass the file's bytes",
        file.origin, name, name_of(type));
  }
  return format;
}

void require_type(ElementType held, ElementType wanted, std::string_view origin) {
  if (stored_alike(held, wanted)) return;
  throw InputError("{}: holds {} where {} is expected; convert it with astype(), or change the buffer's type", origin,
                   name_of(held), name_of(wanted));
}

std::string chosen_name(const std::vector<std::string>& names, const ArrayChoice& choice, std::string_view origin) {
  if (choice.key.empty() && names.size() == 1) return names.front();
  const std::string& wanted = choice.key.empty() ? choice.buffer : choice.key;
  if (std::ranges::find(names, wanted) != names.end()) return wanted;
  const std::string listed = excerpt(fmt::format("{}", fmt::join(names, ", ")), 300);
  if (choice.key.empty()) {
    throw InputError("{}: it holds {} arrays ({}); choose one with a key, as in {{ file = \"...\", key = \"{}\" }}",
                     origin, names.size(), listed, excerpt(names.front()));
  }
  throw InputError("{}: it holds {}, but no array '{}'{}", origin, listed, excerpt(wanted), suggestion(wanted, names));
}

std::string read_archived(const fs::path& path, ArrayFormat format, ElementType type, const ArrayChoice& choice) {
  const ChooseArray choose = [&](const auto& names) { return chosen_name(names, choice, path.string()); };
  Array array = format == ArrayFormat::kNpz ? read_npz(path, choose) : read_safetensors(path, choose);
  if (!array.lacking_type.empty() && type != ElementType::kU8) {
    throw InputError("{}: holds {} where {} is expected; convert it, or give the buffer the type u8 to pass its bytes",
                     path.string(), excerpt(array.lacking_type), name_of(type));
  }
  require_type(array.type, type, path.string());
  return std::move(array.bytes);
}

/// For a `.npy` or raw file.
std::uint64_t count_unarchived(const FileStart& file, ArrayFormat format, ElementType type) {
  if (format == ArrayFormat::kRaw) {
    if (file.file_size % size_of(type) == 0) return file.file_size / size_of(type);
    throw InputError("{}: {} bytes are not a whole number of {} elements", file.origin, file.file_size, name_of(type));
  }
  const NpyLayout layout = read_npy_layout(file.bytes, file.file_size, file.origin);
  require_type(layout.type, type, file.origin);
  return (file.file_size - layout.data_offset) / size_of(type);
}

}  // namespace

ArrayChoice planned_array(const std::string& path, std::string key, std::string buffer) {
  return {std::move(key), std::move(buffer), path.ends_with(".bin")};
}

std::uint64_t count_elements(const fs::path& path, ElementType type, const ArrayChoice& choice) {
  const FileStart file = start_of(path);
  const ArrayFormat format = format_of(file, type, choice);
  if (format == ArrayFormat::kRaw || format == ArrayFormat::kNpy) return count_unarchived(file, format, type);
  return read_archived(path, format, type, choice).size() / size_of(type);
}

std::string read_elements(const fs::path& path, ElementType type, const ArrayChoice& choice) {
  const FileStart file = start_of(path);
  const ArrayFormat format = format_of(file, type, choice);
  if (format != ArrayFormat::kRaw && format != ArrayFormat::kNpy) return read_archived(path, format, type, choice);
  count_unarchived(file, format, type);  // Refuses the wrong type before a large file is read.
  return format == ArrayFormat::kRaw ? read_file(path) : read_npy(path).bytes;
}

}  // namespace ptxtune
