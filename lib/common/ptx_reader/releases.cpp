#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "ptx_reader/lexer.hpp"
#include "ptx_reader/signature.hpp"

namespace ptxtune::ptx {
namespace {

struct Release {
  std::pair<int, int> isa;
  std::uint32_t cuda;
  std::uint32_t driver;
};

constexpr Release kReleases[] = {
    {{6, 0}, 9000, 384},  {{6, 1}, 9010, 387},  {{6, 2}, 9020, 396},  {{6, 3}, 10000, 410}, {{6, 4}, 10010, 418},
    {{6, 5}, 10020, 440}, {{7, 0}, 11000, 450}, {{7, 1}, 11010, 455}, {{7, 2}, 11020, 460}, {{7, 3}, 11030, 465},
    {{7, 4}, 11040, 470}, {{7, 5}, 11050, 495}, {{7, 6}, 11060, 510}, {{7, 7}, 11070, 515}, {{7, 8}, 11080, 520},
    {{8, 0}, 12000, 525}, {{8, 1}, 12010, 530}, {{8, 2}, 12020, 535}, {{8, 3}, 12030, 545}, {{8, 4}, 12040, 550},
    {{8, 5}, 12050, 555}, {{8, 6}, 12070, 565}, {{8, 7}, 12080, 570}, {{8, 8}, 12090, 575}, {{9, 0}, 13000, 580},
    {{9, 1}, 13010, 590}, {{9, 2}, 13020, 595}, {{9, 3}, 13030, 610}, {{9, 4}, 13040, 615}, {{9, 5}, 13050, 620}};

/// Past the table the driver is not known, but since 9.0 PTX M.N has come with CUDA (M + 4).N.
Release release_of(std::pair<int, int> isa) {
  const auto* found = std::ranges::lower_bound(kReleases, isa, {}, &Release::isa);
  if (found != std::end(kReleases)) return *found;
  return {isa, 1000 * (static_cast<std::uint32_t>(isa.first) + 4) + 10 * static_cast<std::uint32_t>(isa.second), 0};
}

}  // namespace

std::uint32_t oldest_driver(int version_major, int version_minor) {
  return release_of({version_major, version_minor}).driver;
}

std::uint32_t oldest_cuda(int version_major, int version_minor) {
  return release_of({version_major, version_minor}).cuda;
}

std::string newest_version(std::uint32_t cuda) {
  const Release* newest = kReleases;
  for (const Release& release : kReleases) {
    if (release.cuda <= cuda) newest = &release;
  }
  return fmt::format("{}.{}", newest->isa.first, newest->isa.second);
}

std::string with_version(std::string text, std::string_view version) {
  Lexer lexer(text, "PTX");
  lexer.expect(".version");
  const std::string_view own = lexer.peek().text;
  text.replace(own.data() - text.data(), own.size(), version);
  return text;
}

std::string driver_needed(int version_major, int version_minor) {
  const Release release = release_of({version_major, version_minor});
  if (release.driver != 0) return fmt::format("driver {} or newer", release.driver);
  return fmt::format("a driver for CUDA {}.{}", release.cuda / 1000, release.cuda % 1000 / 10);
}

}  // namespace ptxtune::ptx
