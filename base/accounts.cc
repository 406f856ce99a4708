#include "base/accounts.h"

#include "base/error.h"
#include "base/process.h"

namespace slurmboot {
namespace {

/// Field `index` of the entry, counted from the name.
uid_t id_field(const std::string& entry, size_t index) {
  const Strings fields = split(replace_all(entry, ":", " :"), ":");
  const auto id = parse_number<uid_t>(index < fields.size() ? trim(fields[index]) : "");
  if (!id) throw Error("cannot understand getent's answer: {}", trim(entry));
  return *id;
}

std::string look_up(const std::string& database, const char* kind, const std::string& name) {
  ExitStatus status = run({.argv = {"getent", database, "--", name}});
  if (!status.ok()) throw Error("there is no {} named {} on this machine", kind, name);
  return std::move(status.output);
}

}  // namespace

Account find_account(const std::string& name) {
  const std::string entry = look_up("passwd", "user", name);
  return {id_field(entry, 2), id_field(entry, 3)};
}

uid_t find_user(const std::string& name) {
  const auto number = name == "root" ? 0 : parse_number<uid_t>(name);
  return number ? *number : find_account(name).user;
}

gid_t find_group(const std::string& name) {
  const auto number = name == "root" ? 0 : parse_number<gid_t>(name);
  return number ? *number : id_field(look_up("group", "group", name), 2);
}

}  // namespace slurmboot
