module leafd.invalid/leafd.git/clients/go

go 1.19
