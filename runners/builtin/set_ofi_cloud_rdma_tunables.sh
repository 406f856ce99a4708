#!/bin/bash
# Points libfabric and Intel MPI at Cloud RDMA in login shells. A user's own settings win.
set -euo pipefail

install -D -m 644 /dev/stdin /etc/profile.d/slurmboot-cloud-rdma.sh <<'END'
export FI_PROVIDER="${FI_PROVIDER-verbs;ofi_rxm}"
export FI_VERBS_INLINE_SIZE="${FI_VERBS_INLINE_SIZE-39}"
export FI_OFI_RXM_BUFFER_SIZE="${FI_OFI_RXM_BUFFER_SIZE-4096}"
export FI_OFI_RXM_SAR_LIMIT="${FI_OFI_RXM_SAR_LIMIT-2147483648}"
export I_MPI_FABRICS="${I_MPI_FABRICS-shm:ofi}"
END
