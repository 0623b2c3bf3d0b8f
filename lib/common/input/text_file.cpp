#include "input/text_file.hpp"

#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/inputs.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace ptxtune {
namespace {

constexpr std::string_view kGzipMagic = "\x1f\x8b";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
using Chunk = std::array<char, std::size_t{1} << 16U>;

std::string gunzip(std::string_view packed, std::string_view origin, std::uint64_t limit, CutShort cut) {
  const Fd memory = memory_file("gzip");  // zlib reads whole gzip files only from a descriptor.
  if (const int error = write_all(memory.get(), packed)) throw_file_error("unpack", origin, error);
  ::lseek(memory.get(), 0, SEEK_SET);
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzdopen(::dup(memory.get()), "rb"), gzclose);
  std::string text;
  Chunk chunk;
  while (const std::size_t got = gzfread(chunk.data(), 1, chunk.size(), file.get())) {
    if (text.size() + got > limit) throw InputError("{}: the text is larger than the limit of {} bytes", origin, limit);
    text.append(chunk.data(), got);
  }
  int status = Z_ERRNO;
  gzerror(file.get(), &status);
  if (status == Z_OK || (status == Z_BUF_ERROR && cut == CutShort::kAllowed)) return text;
  throw InputError("{}: the gzip data is {}; copy the file again", origin,
                   status == Z_BUF_ERROR ? "cut short" : "damaged");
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

[[noreturn]] void refuse(std::string_view origin, std::string_view before, std::string_view cause) {
  throw InputError("{}:{}: {}", origin, 1 + std::ranges::count(before, '\n'), cause);
}

std::string iconv_command(std::string_view encoding, std::string_view origin, bool packed) {
  const std::string file = shell_word(origin);
  const std::string convert = fmt::format("iconv -f {} -t UTF-8", encoding);
  return fmt::format("`{0} > {1}.new && mv {1}.new {1}`",
                     packed ? fmt::format("gzip -dc < {} | {} | gzip", file, convert) : convert + ' ' + file, file);
}

/// For the message only; null for 8-bit text. Without a mark, UTF-16 shows in the zero halves of its first characters.
const char* wide_encoding(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return "UTF-16";
  const std::size_t zero = bytes.substr(0, 2).find('\0');
  if (zero == bytes.npos || bytes.find('\0', zero + 1) != zero + 2) return nullptr;
  return zero == 1 ? "UTF-16LE" : "UTF-16BE";
}

/// Unpacked, and without a byte-order mark.
std::string narrow_text(std::string bytes, std::string_view origin, std::uint64_t limit, CutShort cut) {
  const bool packed = bytes.starts_with(kGzipMagic);
  if (packed) bytes = gunzip(bytes, origin, limit, cut);
  if (bytes.starts_with("PK\x03\x04"))
    throw InputError("{}: this is a zip archive or a workbook; unpack it, or save it as CSV", origin);
  if (const char* const wide = wide_encoding(bytes)) {
    refuse(origin, "",
           fmt::format("the text is {}, not UTF-8; convert it with {}", wide, iconv_command(wide, origin, packed)));
  }
  if (const std::size_t zero = bytes.find('\0'); zero != std::string::npos)
    refuse(origin, {bytes.data(), zero}, "a zero byte; this is not a text file, or it is damaged");
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
  return bytes;
}

struct Utf8Prefix {
  std::size_t size;
  bool ends_inside_a_character = false;
};

Utf8Prefix utf8_prefix(std::string& bytes) {
  if (std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; })) return {bytes.size()};
  const iconv_t opened = iconv_open("UTF-16LE", "UTF-8");
  if (reinterpret_cast<std::intptr_t>(opened) == -1) throw MachineError("the C library cannot read UTF-8");
  const std::unique_ptr<void, decltype(&iconv_close)> converter(opened, iconv_close);
  Chunk unused;
  char* in = bytes.data();
  for (std::size_t left = bytes.size();;) {
    char* out = unused.data();
    std::size_t room = unused.size();
    const int error = iconv(opened, &in, &left, &out, &room) == SIZE_MAX ? errno : 0;
    if (error != E2BIG) return {bytes.size() - left, error == EINVAL};
  }
}

}  // namespace

std::string decode_text(std::string bytes, std::string_view origin, std::uint64_t limit, CutShort cut) {
  const bool packed = bytes.starts_with(kGzipMagic);
  std::string text = narrow_text(std::move(bytes), origin, limit, cut);
  unify_line_ends(text);
  const Utf8Prefix valid = utf8_prefix(text);
  if (valid.ends_inside_a_character && cut == CutShort::kAllowed) text.resize(valid.size);
  if (valid.size < text.size()) {
    refuse(origin, {text.data(), valid.size},
           fmt::format("the byte 0x{:02X} is not UTF-8; if the file is Windows-1252 or Latin-1, convert it with {}",
                       static_cast<unsigned char>(text[valid.size]), iconv_command("WINDOWS-1252", origin, packed)));
  }
  // A table of symbols would take it for a row.
  if (text.ends_with('\x1A')) refuse(origin, text, "the last byte is the end mark of DOS, 0x1A; delete it");
  return text;
}

std::string read_text(const fs::path& path, std::uint64_t limit, CutShort cut) {
  note_input(path);
  return decode_text(read_file(path, limit), path.string(), limit, cut);
}

std::string as_code(std::string bytes, const fs::path& path, std::uint64_t limit) {
  std::string code = narrow_text(std::move(bytes), path.string(), limit, CutShort::kRefused);
  // NVRTC takes a file whose lines end in a bare carriage return for one line.
  if (code.find('\n') == code.npos) unify_line_ends(code);
  return code;
}

std::string read_code(const fs::path& path, std::uint64_t limit) {
  note_input(path);
  return as_code(read_file(path, limit), path, limit);
}

}  // namespace ptxtune
