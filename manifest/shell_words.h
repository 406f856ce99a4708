#pragma once

#include "base/text.h"

namespace slurmboot {

/// Splits text into words by a POSIX shell's quoting rules, and expands nothing.
/// Throws InputError for a quote that is not closed.
Strings shell_words(std::string_view text);

}  // namespace slurmboot
