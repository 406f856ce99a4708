"""Makes the named images, which takes the network: python3 -m lab.prepare bookworm trixie disk."""

import sys

from . import image, vm

for wanted in sys.argv[1:]:
    vm.disk_image() if wanted == "disk" else image.root_tree(wanted)
