#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/sweep.hpp"

/// Turns results into something that a build, a program or another tool takes. Each format has a file in formats/.
namespace ptxtune::exporter {

struct Request {
  std::vector<std::filesystem::path> results;
  std::optional<std::filesystem::path> plan;  ///< In place of the one beside the results.
  std::optional<std::string> prefix;          ///< In place of the kernel's name.
  Selection selection;                        ///< If it limits anything, in place of the results' own.
};

struct Job;

struct Format {
  std::string name;
  std::string (*write)(Job& job) = nullptr;  ///< Gives the whole file, or throws.
  std::vector<std::string> extensions;       ///< Of the output files that imply it.
  bool joins_runs = false;                   ///< It takes more than one of Request::results.
  bool holds_code = false;                   ///< It holds the measured code, whichever compiler made it.
};

/// The first is the default.
const std::vector<Format>& formats();

/// Gives `deliver` the file in the format of this name, and then logs the cautions about its runs. Nothing is delivered
/// after an error.
void export_results(const Request& request, std::string_view format,
                    const std::function<void(const std::string&)>& deliver);

}  // namespace ptxtune::exporter
