#include "manifest/diagnostics.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace slurmboot {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

Origin Origin::at(const std::string& key) const {
  const auto found = keys.find(key);
  return {file, found == keys.end() ? position : found->second};
}

std::string Diagnostic::text() const {
  std::string place = origin.file;
  if (origin.position.line > 0) place += fmt::format(":{}", origin.position.line);
  if (origin.position.column > 0) place += fmt::format(":{}", origin.position.column);
  return fmt::format("{}{}{}; {}", place, place.empty() ? "" : ": ", message, remedy);
}

void Diagnostics::error(const Origin& origin, std::string message, std::string remedy) {
  add(errors_, {{origin.file, origin.position}, std::move(message), std::move(remedy)});
}

void Diagnostics::warn(const Origin& origin, std::string message, std::string remedy) {
  add(warnings_, {{origin.file, origin.position}, std::move(message), std::move(remedy)});
}

void Diagnostics::adopt(const Diagnostics& other,
                        const std::function<bool(const Diagnostic&)>& is_wanted) {
  for (const auto list : {&Diagnostics::errors_, &Diagnostics::warnings_}) {
    for (const Diagnostic& finding : other.*list) {
      if (!is_wanted || is_wanted(finding)) add(this->*list, finding);
    }
  }
}

void Diagnostics::add(std::vector<Diagnostic>& list, Diagnostic diagnostic) {
  // An alias, or a list that many nodesets inherit, is checked once for each use.
  if (seen_.insert(diagnostic.text()).second) list.push_back(std::move(diagnostic));
}

std::string suggest(std::string_view word, const Strings& known) {
  if (known.empty()) return "none is defined";
  const std::string typed = lower_case(word.substr(0, 100));
  const std::string& nearest = *std::ranges::min_element(
      known, {}, [&](const std::string& name) { return edit_distance(typed, name); });
  if (edit_distance(typed, nearest) <= std::max<size_t>(2, typed.size() / 3)) {
    return fmt::format("did you mean {}?", nearest);
  }
  constexpr size_t kMostListed = 24;
  Strings listed(known.begin(),
                 known.size() > kMostListed ? known.begin() + kMostListed : known.end());
  if (known.size() > kMostListed) listed.emplace_back("...");
  return "use one of " + join(listed, ", ");
}

}  // namespace slurmboot
