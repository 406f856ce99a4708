#include "base/host_list.h"

#include <map>
#include <ranges>
#include <set>

#include "base/error.h"

namespace slurmboot {
namespace {

constexpr size_t kLongestName = 255;
constexpr size_t kMostDigits = 9;

[[noreturn]] void refuse(std::string_view item) {
  throw InputError("{} is not a host list of at most {} names; write it like hpc-gpu-[0-3,7]",
                   item.substr(0, 100), kMaxHosts);
}

void expand_item(std::string_view item, Strings& names) {
  const size_t open = item.find('[');
  const size_t close = item.find(']');
  const std::string_view prefix = item.substr(0, open);
  const std::string_view suffix = close == item.npos ? "" : item.substr(close + 1);
  if ((open == item.npos) != (close == item.npos) || close < open || close == open + 1 ||
      suffix.find_first_of("[]") != suffix.npos || prefix.size() + suffix.size() > kLongestName ||
      names.size() == kMaxHosts) {
    refuse(item);
  }
  if (open == item.npos) return names.push_back(std::string(item));
  for (const std::string& range : split(item.substr(open + 1, close - open - 1), ",")) {
    const std::string low = range.substr(0, range.find('-'));
    const auto first = parse_number<uint32_t>(low);
    const auto last = parse_number<uint32_t>(range.substr(range.find('-') + 1));
    if (!first || !last || *last < *first || low.size() > kMostDigits ||
        *last - *first >= kMaxHosts - names.size()) {
      refuse(item);
    }
    for (uint64_t number = *first; number <= *last; ++number) {
      names.push_back(fmt::format("{}{:0{}}{}", prefix, number, low.size(), suffix));
    }
  }
}

}  // namespace

Strings expand_hosts(std::string_view list) {
  Strings names;
  bool is_in_brackets = false;
  for (size_t start = 0, at = 0; at <= list.size(); ++at) {
    if (at < list.size()) {
      if (list[at] == '[' || list[at] == ']') is_in_brackets = list[at] == '[';
      if (is_in_brackets || !std::string_view(", \n").contains(list[at])) continue;
    }
    if (at > start) expand_item(list.substr(start, at - start), names);
    start = at + 1;
  }
  return names;
}

std::string compress_hosts(const Strings& names) {
  // By prefix and, for numbers with leading zeros, their width.
  std::map<std::pair<std::string, size_t>, std::set<uint32_t>> groups;
  std::set<std::string> items;
  for (const std::string& name : names) {
    const size_t start = name.find_last_not_of("0123456789") + 1;
    const size_t digits = name.size() - start;
    if (digits == 0 || digits > kMostDigits) {
      items.insert(name);
    } else {
      groups[{name.substr(0, start), name[start] == '0' ? digits : 1}].insert(
          *parse_number<uint32_t>(name.substr(start)));
    }
  }
  for (const auto& [form, numbers] : groups) {
    Strings ranges;
    const auto are_neighbours = [](uint32_t one, uint32_t next) { return next == one + 1; };
    for (const auto run : numbers | std::views::chunk_by(are_neighbours)) {
      const uint32_t first = run.front();
      const uint32_t last = run.back();
      ranges.push_back(fmt::format("{:0{}}", first, form.second));
      if (last > first) ranges.back() += fmt::format("-{:0{}}", last, form.second);
    }
    items.insert(form.first + (numbers.size() == 1 ? ranges[0] : "[" + join(ranges, ",") + "]"));
  }
  return join({std::from_range, items}, ",");
}

std::string range_of(const std::string& prefix, int first, int count) {
  return count == 1 ? fmt::format("{}{}", prefix, first)
                    : fmt::format("{}[{}-{}]", prefix, first, first + count - 1);
}

}  // namespace slurmboot
