#pragma once

#include <nlohmann/json_fwd.hpp>

#include "manifest/yaml_reader.h"

namespace slurmboot {

/// A scalar that was not quoted becomes a boolean or a whole number if it reads back the same.
nlohmann::json json_of(const Yaml& value);

}  // namespace slurmboot
