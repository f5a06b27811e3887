module caller

go 1.19

require leafd.invalid/leafd.git/clients/go v0.0.0

replace leafd.invalid/leafd.git/clients/go => ../../../../clients/go
