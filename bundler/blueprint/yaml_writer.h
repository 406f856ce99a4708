#pragma once

#include "manifest/yaml_reader.h"

namespace slurmboot {

/// A mapping as tidy block YAML that reads back the same, with scripts as literal blocks.
/// yaml-cpp's emitter drops the quotes that keep 0644 a text, and changes a block's last newline.
std::string write_yaml(const Yaml& map);

}  // namespace slurmboot
