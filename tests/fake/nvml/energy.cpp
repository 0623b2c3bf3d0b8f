#include "fake/nvml/energy.hpp"

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>

#include "fake/script/onlookers.hpp"
#include "fake/script/settings.hpp"

namespace ptxtune::fake {
namespace {

constexpr double kUsualWatts = 300;
std::atomic<double> present_watts = kUsualWatts;

std::map<std::string, double, std::less<>> scripted_watts() {
  std::map<std::string, double, std::less<>> watts;
  for (const std::string& one : split_commas(setting_text("WATTS")))
    watts[one.substr(0, one.find('='))] = std::stod(one.substr(one.find('=') + 1));
  return watts;
}

void draw_power(const char* kernel, double /*ns*/) {
  static const auto& watts = *new std::map(scripted_watts());
  const auto found = watts.find(std::string_view(kernel));
  present_watts = found != watts.end() ? found->second : kUsualWatts;
}

}  // namespace

std::uint64_t used_millijoules() {
  using std::chrono::steady_clock;
  static std::once_flag looking;
  std::call_once(looking, look_on, draw_power);
  static steady_clock::time_point stepped = steady_clock::now();
  static double used = 0;
  const steady_clock::time_point now = steady_clock::now();
  if (const std::chrono::duration<double, std::milli> passed = now - stepped; passed.count() >= 20) {
    used += present_watts * passed.count();
    stepped = now;
  }
  return static_cast<std::uint64_t>(used);
}

}  // namespace ptxtune::fake
