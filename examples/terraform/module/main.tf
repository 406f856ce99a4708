# The metadata that makes a VM, or every VM of a template, a slurmboot node.

variable "startup_script" {
  description = "The path of the script that `bundle --upload` wrote"
  type        = string
}

variable "cluster_name" {
  description = "The cluster file's name"
  type        = string
}

variable "role" {
  description = "controller, login or compute"
  type        = string

  validation {
    condition     = contains(["controller", "login", "compute"], var.role)
    error_message = "The role must be controller, login or compute."
  }
}

variable "metadata" {
  description = "Further attributes, such as slurm_login_group"
  type        = map(string)
  default     = {}
}

output "metadata" {
  value = merge(var.metadata, {
    startup-script      = file(var.startup_script)
    slurm_cluster_name  = var.cluster_name
    slurm_instance_role = var.role
  })
}
