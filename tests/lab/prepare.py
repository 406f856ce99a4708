"""Makes the named images, which takes the network: python3 -m lab.prepare bookworm disk."""

import sys

from . import image, vm

OTHERS = {
    "disk": vm.disk_image,
    "ansible": image.ansible_repository,
    "discovery": image.discovery_documents,
    "opentofu": image.opentofu,
    "glibc": image.old_glibc,
    "oslogin": image.os_login_module,
}

for wanted in sys.argv[1:]:
    OTHERS[wanted]() if wanted in OTHERS else image.root_tree(wanted)
