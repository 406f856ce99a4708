#pragma once

#include <functional>
#include <map>
#include <set>

#include "base/text.h"

namespace slurmboot {

/// Lines and columns count from one; zero means unknown.
struct Position {
  int line = 0;
  int column = 0;
};

/// Where the user wrote something: a place in a file, or a command-line option.
struct Origin {
  std::string file;
  Position position;
  /// For a mapping, where each of its keys is.
  std::map<std::string, Position> keys;

  /// The place of `key`, or this place if the key was not written.
  Origin at(const std::string& key) const;
};

struct Diagnostic {
  Origin origin;
  std::string message;
  std::string remedy;

  /// "FILE:LINE:COLUMN: MESSAGE; REMEDY".
  std::string text() const;
};

/// Collects every mistake in the input, so that the user sees them all at once.
class Diagnostics {
 public:
  void error(const Origin& origin, std::string message, std::string remedy);
  void warn(const Origin& origin, std::string message, std::string remedy);

  /// Adds those of another's findings that `is_wanted` accepts.
  void adopt(const Diagnostics& other,
             const std::function<bool(const Diagnostic&)>& is_wanted = {});

  const std::vector<Diagnostic>& errors() const { return errors_; }
  const std::vector<Diagnostic>& warnings() const { return warnings_; }

 private:
  void add(std::vector<Diagnostic>& list, Diagnostic diagnostic);

  std::vector<Diagnostic> errors_;
  std::vector<Diagnostic> warnings_;
  std::set<std::string> seen_;
};

/// A remedy for a word that is not among `known`: the one that was meant, or the choices.
std::string suggest(std::string_view word, const Strings& known);

}  // namespace slurmboot
