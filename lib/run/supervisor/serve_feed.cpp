#include "supervisor/serve_feed.hpp"

#include <chrono>
#include <utility>

#include "base/inputs.hpp"
#include "base/log.hpp"
#include "base/signals.hpp"
#include "supervisor/file_header.hpp"
#include "supervisor/intake.hpp"
#include "supervisor/station.hpp"
#include "supervisor/timekeeper.hpp"

namespace ptxtune::supervisor {
namespace {

feed::Closed closed_by_current_error() {
  const Error error = current_error();
  return {error.code(), error.what()};
}

feed::Closed run_job(Station& station, FeedLink& feed, feed::Open open, const ParseRequest& parse) {
  try {
    forget_inputs();
    forget_warnings();
    const Clock::time_point began = after(-open.spent_s);
    const RunRequest request = parse(open.arguments);
    Intake intake(request, std::move(open), feed);
    return {run_on(station, request, intake, began)};
  } catch (const std::exception&) {
    return closed_by_current_error();
  }
}

/// Returns what ends the runner.
feed::Closed take_jobs(Station& station, FeedLink& feed, const ParseRequest& parse) {
  const auto between_jobs = [&] {
    if (caught_signal() != 0 || feed.is_spent()) throw Stopped{};
  };
  station.tick = between_jobs;
  feed.send(feed::DeviceReady{station.pool.found().device});
  station.pool.ready();
  for (bool has_job_to_close = false;;) {
    std::optional<feed::ToRunner> message = feed.next(std::chrono::milliseconds(50));
    between_jobs();
    // Not sooner, since a tuner's last job is better ended by killing the workers.
    if (!message && std::exchange(has_job_to_close, false)) station.pool.close_job();
    if (!message) station.pool.idle();
    auto* open = message ? std::get_if<feed::Open>(&*message) : nullptr;
    if (open == nullptr) continue;
    if (std::exchange(has_job_to_close, true)) station.pool.close_job();
    const bool frees_at_once = open->frees_at_once;
    feed::Closed closed = run_job(station, feed, std::move(*open), parse);
    station.tick = between_jobs;
    if (closed.ends_runner()) return closed;
    if (frees_at_once && std::exchange(has_job_to_close, false)) station.pool.close_job();
    feed.send(closed);
  }
}

}  // namespace

ExitCode serve_feed(std::uint32_t device, bool alone, const ParseRequest& parse) {
  catch_interrupts();
  FeedLink feed;
  const log::Diversion to_tuner([&](log::Level level, std::string_view text) {
    feed.send(feed::Said{level, std::string(text)});
  });
  feed::Closed last;
  try {
    Station station(device, alone);
    last = take_jobs(station, feed, parse);
  } catch (const Stopped&) {
    last.code = interrupt_exit_code();
  } catch (const std::exception&) {
    last = closed_by_current_error();
  }
  feed.send(last);
  return last.code;
}

}  // namespace ptxtune::supervisor
