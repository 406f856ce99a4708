resource "google_compute_network" "cluster" {
  name                    = var.name
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "cluster" {
  name                     = var.name
  network                  = google_compute_network.cluster.id
  ip_cidr_range            = local.subnet
  private_ip_google_access = true
}

resource "google_compute_firewall" "internal" {
  name          = "${var.name}-internal"
  network       = google_compute_network.cluster.id
  source_ranges = [local.subnet]
  allow { protocol = "all" }
}

# From Identity-Aware Proxy only, and not to the controllers, whose token can create VMs.
resource "google_compute_firewall" "ssh" {
  name          = "${var.name}-ssh"
  network       = google_compute_network.cluster.id
  source_ranges = ["35.235.240.0/20"]
  target_tags   = ["${var.name}-login"]
  allow {
    protocol = "tcp"
    ports    = ["22"]
  }
}

resource "google_compute_router" "cluster" {
  name    = var.name
  network = google_compute_network.cluster.id
}

resource "google_compute_router_nat" "cluster" {
  name                               = var.name
  router                             = google_compute_router.cluster.name
  nat_ip_allocate_option             = "AUTO_ONLY"
  source_subnetwork_ip_ranges_to_nat = "ALL_SUBNETWORKS_ALL_IP_RANGES"
}
