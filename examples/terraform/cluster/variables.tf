terraform {
  required_providers {
    google = { source = "hashicorp/google", version = ">= 6.0" }
    random = { source = "hashicorp/random" }
  }
}

provider "google" {
  project = var.project
  region  = local.region
  zone    = var.zone
}

variable "project" {
  type = string
}

variable "image" {
  description = "An image with Slurm, munge, NFS and, for one controller, MariaDB"
  type        = string
}

variable "name" {
  type    = string
  default = "hpc"
}

variable "zone" {
  type    = string
  default = "us-central1-a"
}

variable "backup_zone" {
  description = "If set, there is a second controller there, with Filestore and Cloud SQL"
  type        = string
  default     = null
}

variable "nodesets" {
  description = "By name. Each gets an instance template and a partition."
  type        = map(object({ machine_type = string, count = number }))
  default     = { cpu = { machine_type = "c2-standard-8", count = 10 } }
}

variable "create_vms" {
  description = "Set it once `bundle --upload` has written startup-script.sh here"
  type        = bool
  default     = false
}

locals {
  region  = replace(var.zone, "/-[a-z]+$/", "")
  is_pair = var.backup_zone != null
  subnet  = "10.80.0.0/20"

  controllers = local.is_pair ? {
    "${var.name}-controller-0" = { zone = var.zone, address = cidrhost(local.subnet, 10) }
    "${var.name}-controller-1" = { zone = var.backup_zone, address = cidrhost(local.subnet, 11) }
    } : {
    "${var.name}-controller" = { zone = var.zone, address = cidrhost(local.subnet, 10) }
  }
}
