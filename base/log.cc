#include "base/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <mutex>
#include <set>

#include "base/text.h"

#ifdef SLURMBOOT_PORTABLE
// The out-of-line parts of fmt, for the files that include only fmt/core.h.
#include <fmt/format-inl.h>
namespace fmt::detail {
template dragonbox::decimal_fp<float> dragonbox::to_decimal(float) noexcept;
template dragonbox::decimal_fp<double> dragonbox::to_decimal(double) noexcept;
template thousands_sep_result<char> thousands_sep_impl<char>(locale_ref);
template char decimal_point_impl<char>(locale_ref);
template std::locale locale_ref::get<std::locale>() const;
template void vformat_to(buffer<char>&, string_view, format_args, locale_ref);
}  // namespace fmt::detail
#endif

namespace slurmboot::log {
namespace {

struct Log {
  Log() {
    logger.set_pattern("%v");
    plain.set_pattern("%v");
  }

  spdlog::logger logger{"", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  spdlog::logger plain{"", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  std::mutex mutex;
  std::set<std::string> secrets;
};

Log& instance() {
  static Log log;
  return log;
}

}  // namespace

void write(Level level, std::string_view message) {
  const char* prefix = level == Level::kError     ? "error: "
                       : level == Level::kWarning ? "warning: "
                                                  : "";
  instance().logger.log(spdlog::level::info, prefix + redact(std::string(message)));
}

void relay(std::string_view lines) { instance().plain.log(spdlog::level::info, lines); }

void show_time(Stamp stamp) {
  instance().logger.set_pattern(stamp == Stamp::kTime ? "%T.%e %v" : "%Y-%m-%d %T.%e %v");
}

void hide(const std::string& secret) {
  const std::scoped_lock lock(instance().mutex);
  if (!secret.empty()) instance().secrets.insert(secret);
}

std::string redact(std::string text) {
  const std::scoped_lock lock(instance().mutex);
  for (const std::string& secret : instance().secrets) {
    if (text.contains(secret)) text = replace_all(std::move(text), secret, "***");
  }
  return text;
}

}  // namespace slurmboot::log
