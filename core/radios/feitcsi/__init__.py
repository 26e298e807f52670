"""The Intel AX200 and AX210 with FeitCSI, from files. Start at `radio`."""
