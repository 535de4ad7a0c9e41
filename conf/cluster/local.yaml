# A private Ray on this machine, which listens on loopback only.
cpus: null # all that this process may use
shards: auto # actors per run
