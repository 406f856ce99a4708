#include "agent/slurm/accounting.h"

#include "agent/daemon.h"
#include "agent/slurm/auth.h"
#include "agent/slurm/config.h"
#include "agent/slurm/hosts.h"
#include "agent/slurm/settings.h"
#include "agent/step_log.h"
#include "agent/systemd.h"
#include "base/accounts.h"
#include "base/bytes.h"
#include "base/json.h"
#include "base/log.h"
#include "cloud/secrets.h"

namespace slurmboot {
namespace {

constexpr const char* kDbdPort = "6819";

/// Slurm's schema upgrades and large queries need more than the defaults.
constexpr const char* kMariadbSettings =
    "# Written by slurmboot.\n[mysqld]\nbind-address=127.0.0.1\ninnodb_lock_wait_timeout=900\n"
    "innodb_buffer_pool_size=1G\ninnodb_log_file_size=64M\nmax_allowed_packet=16M\n";

fs::path password_file(const Context& context) {
  return context.paths.state() / "database-password";
}

std::string mysql_client() { return find_program("mariadb") ? "mariadb" : "mysql"; }

Daemon mariadb(const Context& context) {
  const fs::path settings = fs::exists("/etc/mysql/conf.d") ? "/etc/mysql/conf.d" : "/etc/my.cnf.d";
  const auto create_user = [&context] {
    const Database database{
        .password = create_once(password_file(context), to_hex(random_bytes(24)), {0400})};
    log::hide(database.password);
    const ExitStatus status =
        run({.argv = {mysql_client(), "--user=root"},
             .input = fmt::format("CREATE USER IF NOT EXISTS {0}@localhost; ALTER USER "
                                  "{0}@localhost IDENTIFIED BY '{1}';"
                                  "GRANT ALL ON {2}.* TO {0}@localhost;",
                                  database.user, database.password, database.name)});
    if (!status.ok()) throw TransientError("{} {}", mysql_client(), status.describe());
  };
  // Named to be read first, so that the site's own settings win.
  return {.unit = "mariadb",
          .files = {{settings / "00-slurmboot.cnf", kMariadbSettings}},
          .probe = create_user,
          .patience = Seconds(300)};
}

/// Nothing while Secret Manager cannot be reached.
std::optional<Database> find_database(Slurm& slurm, bool has_fallback) {
  const Context& context = slurm.context();
  const std::string& secret = slurm.controller().cloudsql_secret;
  if (secret.empty())
    return Database{.password = read_file_if_present(password_file(context)).value_or("")};
  GoogleApi api(context.credentials, has_fallback ? Seconds(10) : context.options.fetch_timeout,
                {});
  try {
    return Database::from_secret(read_secret(api, context.node.instance.project, secret), secret);
  } catch (const TransientError& error) {
    if (!has_fallback) throw;
    log::warn("{}; keeping the database settings that slurmdbd has", error.what());
    return std::nullopt;
  }
}

Daemon slurmdbd(Slurm& slurm) {
  const fs::path path = slurm.installation().config_directory / "slurmdbd.conf";
  const auto present = slurm.context().journal.value("slurm", "slurmdbd").empty()
                           ? std::nullopt
                           : read_file_if_present(path);
  const auto database = find_database(slurm, present.has_value());
  if (database) log::hide(database->password);
  const Account owner = find_account("slurm");
  const std::string storage = database ? database->host + ":" + database->port : "its database";
  const auto probe = [&slurm, storage] {
    // On the backup this is the primary's slurmdbd, or its own once that has taken over.
    const ExitStatus status = slurm.control().call({"sacctmgr", "--noheader", "list", "cluster"});
    if (!status.ok()) throw TransientError("waiting for slurmdbd, which needs {}", storage);
  };
  return {.unit = "slurmdbd",
          .files = {{path,
                     database ? slurmdbd_conf(slurm.controller(), slurm.context().node.cluster,
                                              slurm.installation(), database)
                              : present.value_or(""),
                     {0600, owner.user, owner.group}},
                    {drop_in("slurmdbd"), "[Service]\nRuntimeDirectory=slurmdbd\n"}},
          .inputs = slurm_key_mark(slurm),
          .probe = probe,
          .log_file = fs::path(kSlurmLogDirectory) / "slurmdbd.log",
          .patience = Seconds(300)};
}

}  // namespace

Database Database::from_secret(const std::string& json, const std::string& secret) {
  const Json document = Json::parse(json, nullptr, false);
  const auto field = [&](const char* key) {
    std::string value = document.contains(key) && document[key].is_string() ? document[key] : "";
    if (value.empty() || has_control_character(value) || value.contains('"')) {
      throw Error(
          "the secret {} has no usable {}; it must be JSON with server_ip, user, password and "
          "db_name, none of them holding a \" or a line break, which slurmdbd.conf cannot take",
          secret, key);
    }
    return value;
  };
  Database database{field("server_ip"), "3306", field("user"), field("password"), field("db_name")};
  if (const Strings parts = split(database.host, ":"); parts.size() == 2) {
    database.host = parts[0];
    database.port = parts[1];
  }
  return database;
}

std::string slurmdbd_conf(const Controller& controller, const std::string& cluster,
                          const Installation& installation,
                          const std::optional<Database>& database) {
  const std::vector<ControllerHost> hosts = controller_hosts(controller, cluster);
  Settings settings{
      {"AuthType", controller.enable_slurm_auth ? "auth/slurm" : "auth/munge"},
      {"DbdHost", hosts.front().name},
      {"DbdAddr", address_of(hosts.front())},
      {"DbdPort", find_setting(controller.slurm_conf, "AccountingStoragePort").value_or(kDbdPort)},
      {"SlurmUser", "slurm"},
      {"PidFile", "/run/slurmdbd/slurmdbd.pid"},
      {"LogFile", fmt::format("{}/slurmdbd.log", kSlurmLogDirectory)},
      {"StorageType", "accounting_storage/mysql"}};
  if (hosts.size() > 1) {
    settings["DbdBackupHost"] = hosts.back().name;
    // The backup notices a dead primary only by TCP keepalive, which by default takes two minutes.
    settings["CommunicationParameters"] = "keepalivetime=10,keepaliveinterval=5,keepaliveprobes=3";
  }
  if (installation.has_jwt) settings.merge(jwt_settings());
  if (database) {
    settings.insert({{"StorageHost", database->host},
                     {"StoragePort", database->port},
                     {"StorageUser", database->user},
                     {"StoragePass", database->password},
                     {"StorageLoc", database->name}});
  }
  return "# Written by slurmboot, which undoes edits.\n" +
         assignments(overridden(settings, controller.slurmdbd_conf), "", "\n");
}

void add_accounting_steps(Slurm& slurm, Plan& plan) {
  const Context& context = slurm.context();
  if (slurm.controller().cloudsql_secret.empty()) {
    plan.then(daemon_step(context, "slurm:mariadb", [&context] { return mariadb(context); }));
  }
  plan.then(daemon_step(context, "slurm:slurmdbd", [&slurm] { return slurmdbd(slurm); }));
}

}  // namespace slurmboot
