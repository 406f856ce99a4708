# The controller gives each VM that it creates its startup script and its role.
resource "google_compute_instance_template" "nodesets" {
  for_each     = var.nodesets
  name_prefix  = "${var.name}-${each.key}-"
  machine_type = each.value.machine_type
  metadata     = { enable-oslogin = "TRUE" }

  disk { source_image = var.image }
  network_interface { subnetwork = google_compute_subnetwork.cluster.id }
  scheduling { on_host_maintenance = "TERMINATE" }

  service_account {
    email  = google_service_account.vms["node"].email
    scopes = ["cloud-platform"]
  }

  lifecycle { create_before_destroy = true }
}

locals {
  vms = var.create_vms ? merge(
    { for name, host in local.controllers : name => merge(host, { role = "controller" }) },
    { "${var.name}-login-001" = { zone = var.zone, address = cidrhost(local.subnet, 12), role = "login" } },
  ) : {}
}

module "slurmboot" {
  for_each       = local.vms
  source         = "../module"
  startup_script = "${path.root}/startup-script.sh"
  cluster_name   = var.name
  role           = each.value.role
  metadata       = { enable-oslogin = "TRUE" }
}

resource "google_compute_instance" "vms" {
  for_each     = local.vms
  name         = each.key
  zone         = each.value.zone
  machine_type = "n2-standard-4"
  metadata     = module.slurmboot[each.key].metadata
  tags         = ["${var.name}-${each.value.role}"]

  boot_disk {
    # A lone controller's disk holds /home, the job queue and the accounts.
    auto_delete = each.value.role == "login" || local.is_pair
    initialize_params { image = var.image }
  }

  network_interface {
    subnetwork = google_compute_subnetwork.cluster.id
    network_ip = each.value.address
  }

  service_account {
    email  = google_service_account.vms[each.value.role == "controller" ? "controller" : "node"].email
    scopes = ["cloud-platform"]
  }

  # A newer image must not replace a running controller.
  lifecycle { ignore_changes = [boot_disk] }
}
