#include "input/text_file.hpp"

#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/inputs.hpp"
#include "base/process.hpp"

namespace ptxtune {
namespace {

constexpr std::string_view kGzipMagic = "\x1f\x8b";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
using Chunk = std::array<char, std::size_t{1} << 16U>;

void check_size(std::size_t size, std::string_view origin, std::uint64_t limit) {
  if (size > limit) throw InputError("{}: the text is larger than the limit of {} bytes", origin, limit);
}

std::string gunzip(std::string_view packed, std::string_view origin, std::uint64_t limit, CutShort cut) {
  const Fd memory = memory_file("gzip");  // zlib reads whole gzip files only from a descriptor.
  if (const int error = write_all(memory.get(), packed)) throw_file_error("unpack", origin, error);
  ::lseek(memory.get(), 0, SEEK_SET);
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzdopen(::dup(memory.get()), "rb"), gzclose);
  std::string text;
  Chunk chunk;
  while (const std::size_t got = gzfread(chunk.data(), 1, chunk.size(), file.get())) {
    check_size(text.size() + got, origin, limit);
    text.append(chunk.data(), got);
  }
  int status = Z_ERRNO;
  gzerror(file.get(), &status);
  if (status == Z_OK || (status == Z_BUF_ERROR && cut == CutShort::kAllowed)) return text;
  throw InputError("{}: the gzip data is {}; copy the file again", origin,
                   status == Z_BUF_ERROR ? "cut short" : "damaged");
}

/// Empty when the bytes are not in the encoding `from`.
std::optional<std::string> converted(std::string& bytes, const char* from, const char* to) {
  const iconv_t opened = iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    throw MachineError("the C library cannot convert {} to {}", from, to);
  const std::unique_ptr<void, decltype(&iconv_close)> converter(opened, iconv_close);
  std::string text;
  Chunk chunk;
  char* in = bytes.data();
  for (std::size_t left = bytes.size(); left > 0;) {
    const std::size_t before = left;
    char* out = chunk.data();
    std::size_t room = chunk.size();
    iconv(opened, &in, &left, &out, &room);
    if (left == before) return std::nullopt;
    text.append(chunk.data(), out);
  }
  return text;
}

/// Null for any other encoding. Without a mark, UTF-16 shows in the zero halves of its first two characters.
const char* utf16_name(std::string_view bytes) {
  const auto zeros_from = [&](std::size_t first) {
    return bytes.size() >= 4 && bytes[first] == 0 && bytes[first + 2] == 0 && bytes[1 - first] != 0 &&
           bytes[3 - first] != 0;
  };
  if (bytes.starts_with("\xFF\xFE") || zeros_from(1)) return "UTF-16LE";
  return bytes.starts_with("\xFE\xFF") || zeros_from(0) ? "UTF-16BE" : nullptr;
}

std::string to_utf8(std::string bytes, std::string_view origin) {
  const char* const utf16 = utf16_name(bytes);
  if (utf16 != nullptr) {
    std::optional<std::string> text = converted(bytes, utf16, "UTF-8");
    if (!text) throw InputError("{}: the UTF-16 text is damaged; save it as UTF-8", origin);
    bytes = std::move(*text);
  }
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
  if (utf16 != nullptr) return bytes;
  const bool ascii = std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; });
  if (ascii || converted(bytes, "UTF-8", "UTF-16LE")) return bytes;
  return converted(bytes, "WINDOWS-1252", "UTF-8//IGNORE").value();  // Five of its bytes stand for nothing.
}

void unify_line_ends(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t at = kept; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\r' && at + 1 < text.size() && text[at + 1] == '\n') continue;
    text[kept++] = c == '\r' ? '\n' : c;
  }
  text.resize(kept);
}

std::string without_zero_byte(std::string text, std::string_view origin) {
  const std::size_t zero = text.find('\0');
  if (zero == std::string::npos) return text;
  const auto line = 1 + std::count(text.data(), text.data() + zero, '\n');
  throw InputError("{}:{}: a zero byte; this is not a text file, or it is damaged", origin, line);
}

}  // namespace

std::string decode_text(std::string bytes, std::string_view origin, std::uint64_t limit, CutShort cut) {
  if (bytes.starts_with(kGzipMagic)) bytes = gunzip(bytes, origin, limit, cut);
  if (bytes.starts_with("PK\x03\x04")) {
    throw InputError("{}: this is a zip archive or a workbook; unpack it, or save it as CSV", origin);
  }
  std::string text = to_utf8(std::move(bytes), origin);
  check_size(text.size(), origin, limit);
  if (text.ends_with('\x1A')) text.pop_back();  // The end-of-file mark of DOS tools.
  unify_line_ends(text);
  return without_zero_byte(std::move(text), origin);
}

std::string read_text(const fs::path& path, std::uint64_t limit, CutShort cut) {
  note_input(path);
  return decode_text(read_file(path, limit), path.string(), limit, cut);
}

std::string as_code(std::string bytes, const fs::path& path, std::uint64_t limit) {
  if (bytes.starts_with(kGzipMagic) || bytes.starts_with(kByteOrderMark) || utf16_name(bytes) != nullptr) {
    return decode_text(std::move(bytes), path.string(), limit);
  }
  // NVRTC takes a file whose lines end in a bare carriage return for one line.
  if (bytes.find('\n') == bytes.npos) unify_line_ends(bytes);
  return without_zero_byte(std::move(bytes), path.string());
}

std::string read_code(const fs::path& path, std::uint64_t limit) {
  note_input(path);
  return as_code(read_file(path, limit), path, limit);
}

}  // namespace ptxtune
